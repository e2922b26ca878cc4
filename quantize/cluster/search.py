"""The best of several fits, under any distance, for as much work as an effort allows."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random
from typing import TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Floats, Labels
from quantize.cluster.directions import cluster_directions, nearest_direction, seed_axes
from quantize.cluster.distances import DIRECTIONAL, Distance
from quantize.cluster.engine import Start, cluster
from quantize.cluster.hartigan import polish
from quantize.cluster.lloyd import Clustering, Lloyd
from quantize.cluster.points import Points, collapse, nearest, pooled
from quantize.cluster.rounding import MOST_COLUMNS
from quantize.cluster.seeding import split_cells
from quantize.cluster.wide import rough_centres
from quantize.errors import ArgumentError
from quantize.options.values import Effort, check_choice, check_number

Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"

# Splitting costs columns squared a point, so on wider tables k-means++ is quicker.
MOST_SPLIT_COLUMNS = 8
# A summary pays when it is this much smaller than the points, and is faithful only in few dimensions.
SUMMARY_SAVING = 2
MOST_SUMMARY_COLUMNS = 4
LEAST_SUMMARY_CELLS = 1024  # fewer would save nothing beside the cost of a call
GRID_CELLS = 8  # for each cell of the summary, which on a far longer table is cut from a grid
GRID_SETTLING = 6  # times the tolerance: after a run on the grid, passes over every point gain little
LEAST_ROUNDED_WORK = 100_000  # points x columns x centres
LEAST_CHARGED_CENTRES = 8  # a pass with fewer is hardly quicker


@dataclass(frozen=True)
class Budget:
    """What one step of `effort` spends."""

    restart_work: int  # restarts go on until this many points x columns x centres are spent
    most_restarts: int
    swaps: int
    most_swaps: int  # for each restart, where there is work to spare
    cells_per_centre: int  # in the summary that stands for a long table until the last run
    settled_rows: int  # tables up to this long are run until no label changes
    tolerance: float  # for longer ones


BUDGETS: dict[Effort, Budget] = {
    "fast": Budget(0, 1, swaps=1, most_swaps=1, cells_per_centre=8, settled_rows=0, tolerance=3e-3),
    "default": Budget(
        40_000, 2, swaps=3, most_swaps=6, cells_per_centre=16, settled_rows=5000, tolerance=5e-4
    ),
    "best": Budget(
        1_000_000, 16, swaps=40, most_swaps=40, cells_per_centre=256, settled_rows=5000, tolerance=2e-5
    ),
}


@dataclass(frozen=True, eq=False)
class Plan:
    """How to search. `None` leaves a value to `effort`."""

    metric: Distance = "euclidean"
    effort: Effort = "default"
    seed: int = 0
    start: Start | Floats | None = None
    restarts: int | None = None
    max_passes: int = 300
    tolerance: float | None = None
    history: bool = False
    threads: int = 1

    def __post_init__(self) -> None:
        check_choice("metric", self.metric, get_args(Distance))
        check_choice("effort", self.effort, get_args(Effort))


def as_seed(random_state: Seed) -> int:
    """Return the number that a scikit-learn `random_state` stands for. None is 0: fits always repeat."""
    if random_state is None:
        return 0
    if hasattr(random_state, "bytes"):
        return int.from_bytes(random_state.bytes(4))
    check_number("random_state", random_state, 0, whole=True)
    return int(random_state)


def distinct_points(
    rows: Floats, weights: Floats, metric: Distance
) -> tuple[Points, NDArray[np.intp] | None]:
    """Merge the embedded rows that can pull a centre. If all can, also return each one's point."""
    pulls = weights > 0
    if metric in DIRECTIONAL:
        pulls &= rows.any(axis=1)
        if not pulls.any():
            kind = "zero" if metric in ("cosine", "eisen") else "constant"
            raise ArgumentError(f"every row is {kind}, so none has a direction for the {metric} distance")
    if metric == "eisen":  # a row and its negative are the same point
        rows = rows * np.sign(rows[np.arange(len(rows)), np.argmax(rows != 0, axis=1)])[:, None]
    return collapse(rows, weights) if pulls.all() else (collapse(rows[pulls], weights[pulls])[0], None)


def assign(rows: Floats, centres: Floats, metric: Distance, threads: int = 1) -> tuple[Labels, Floats]:
    """Return each embedded row's nearest centre, and what the row adds to the inertia."""
    if metric in DIRECTIONAL:
        return nearest_direction(rows, centres, metric, threads)
    return nearest(rows, centres, metric == "manhattan", threads)


def search(points: Points, k: int, plan: Plan) -> Clustering:
    """Return the fit with the least inertia. Its passes and history are those of its last run."""
    budget = BUDGETS[plan.effort]
    tolerance = plan.tolerance
    if tolerance is None:
        tolerance = 0 if len(points) <= budget.settled_rows else budget.tolerance
    if isinstance(plan.start, np.ndarray):
        return _fit(points, k, plan, plan.start, tolerance)
    cells = max(budget.cells_per_centre * k, LEAST_SUMMARY_CELLS)
    narrow = points.values.shape[1] <= MOST_SUMMARY_COLUMNS and plan.metric not in DIRECTIONAL
    if narrow and len(points) >= SUMMARY_SAVING * cells:
        grid = (
            pooled(points, GRID_CELLS * cells)
            if len(points) >= SUMMARY_SAVING * GRID_CELLS * cells
            else points
        )
        rough = _best_of_restarts(split_cells(grid, cells), k, plan, plan.start, tolerance, len(points))
        if grid is points or plan.metric == "manhattan":
            return _fit(points, k, plan, rough.centres, tolerance)
        centres = _fit(grid, k, plan, rough.centres, tolerance).centres
        return _settle(points, centres, plan, plan.tolerance or GRID_SETTLING * tolerance)
    return _best_of_restarts(points, k, plan, plan.start, tolerance, len(points))


def _best_of_restarts(
    points: Points, k: int, plan: Plan, start: Start | None, tolerance: float, rows: int
) -> Clustering:
    """Return the best of several runs. Splitting always gives the same start, so later ones use k-means++."""
    budget, columns = BUDGETS[plan.effort], points.values.shape[1]
    affordable = max(budget.restart_work // (rows * columns * max(k, LEAST_CHARGED_CENTRES)), 1)
    restarts = min(affordable, budget.most_restarts)
    swaps = min(budget.swaps * affordable // restarts, budget.most_swaps)
    first: Start = start or ("split" if columns <= MOST_SPLIT_COLUMNS else "k-means++")
    later: Start = "k-means++" if first == "split" else first
    random = Random(plan.seed)
    fits = (
        _fit(points, k, plan, later if run else first, tolerance, swaps, random.getrandbits(32))
        for run in range(1 if k == 1 and plan.metric != "eisen" else plan.restarts or restarts)
    )
    return min(fits, key=lambda fit: fit.inertia)


def _fit(
    points: Points, k: int, plan: Plan, start: Start | Floats, tolerance: float, swaps: int = 0, seed: int = 0
) -> Clustering:
    if plan.metric == "eisen" and isinstance(start, str):
        start = seed_axes(points, k, Random(seed))
    if plan.metric not in DIRECTIONAL or isinstance(start, str):
        fit = _straight_fit(points, k, plan, start, tolerance, swaps, seed)
        if plan.metric not in DIRECTIONAL:
            return fit
        start = fit.centres  # a straight-line fit of unit vectors ends close to the spherical one
    return cluster_directions(points, start, plan.metric, plan.max_passes, tolerance, plan.threads)


def _straight_fit(
    points: Points, k: int, plan: Plan, start: Start | Floats, tolerance: float, swaps: int, seed: int
) -> Clustering:
    manhattan, columns = plan.metric == "manhattan", points.values.shape[1]
    is_large = MOST_SUMMARY_COLUMNS < columns <= MOST_COLUMNS and points.values.size * k >= LEAST_ROUNDED_WORK
    if is_large and k > 1 and isinstance(start, str) and not manhattan:
        loose = BUDGETS[plan.effort].tolerance if plan.tolerance is None else plan.tolerance
        rules = Lloyd(max_passes=plan.max_passes, tolerance=loose, threads=plan.threads)
        if (centres := rough_centres(points, k, start, rules, swaps, seed)) is not None:
            return _settle(points, centres, plan, tolerance)
    fit = cluster(
        points,
        k,
        start=start,
        manhattan=manhattan,
        max_passes=plan.max_passes,
        tolerance=tolerance,
        swaps=swaps,
        until_apart=not manhattan,
        seed=seed,
        history=plan.history,
        threads=plan.threads,
    )
    if manhattan or tolerance or not isinstance(start, str):
        return fit
    return polish(points, fit, Lloyd(False, 0, plan.max_passes, tolerance, plan.history, plan.threads))


def _settle(points: Points, centres: Floats, plan: Plan, tolerance: float) -> Clustering:
    rules = Lloyd(False, 0, plan.max_passes, tolerance, plan.history, plan.threads, settling=True)
    return rules.run(points, centres)
