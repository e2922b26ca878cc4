"""One k-means fit: seed, iterate, and on request move centres out of local minima."""

from __future__ import annotations

from dataclasses import replace
from random import Random
from typing import Literal

import numpy as np

from quantize.arrays import Floats
from quantize.cluster.lloyd import Clustering, Lloyd
from quantize.cluster.points import Points, nearest
from quantize.cluster.seeding import add_centres, random_centres, split_cells
from quantize.cluster.swaps import TRIAL_PASSES, swap_centres

Start = Literal["split", "k-means++", "random"]


def cluster(
    points: Points,
    k: int,
    *,
    start: Start | Floats = "split",
    locked: Floats | None = None,
    manhattan: bool = False,
    max_passes: int = 100,
    tolerance: float = 1e-4,
    swaps: int = 0,
    until_apart: bool = False,
    seed: int = 0,
    history: bool = False,
    threads: int = 1,
) -> Clustering:
    """Find k centres, of which the first are `locked`. With fewer points than k, some are repeats.

    With `until_apart`, the swaps end once the clusters are plainly separate.
    """
    random = Random(int(seed))
    fixed = points.values[:0] if locked is None else locked
    lloyd = Lloyd(manhattan, len(fixed), max_passes, tolerance, history, threads)
    centres = _with_locked(_seed(points, k, start, manhattan, random), fixed, k)
    first = lloyd.run(points, add_centres(points, centres, k, manhattan, random))
    if k <= max(1, len(fixed)) or first.inertia == 0:
        return first
    best = swap_centres(points, first, lloyd, swaps, random, until_apart)
    if best is first or best.passes < TRIAL_PASSES:
        return best
    # The winning trial was cut short, so it goes on as one run.
    return best.continued(replace(lloyd, max_passes=max_passes - best.passes).run(points, best.centres))


def _seed(points: Points, k: int, start: Start | Floats, manhattan: bool, random: Random) -> Floats:
    if not isinstance(start, str):
        return start
    if start == "split":
        return split_cells(points, k).values
    if start == "random":
        return random_centres(points, k, random)
    return add_centres(points, points.values[:0], k, manhattan, random)


def _with_locked(centres: Floats, locked: Floats, k: int) -> Floats:
    """Put the locked centres first, each in place of the seed nearest to it."""
    for centre in locked[: max(0, len(centres) + len(locked) - k)]:
        centres = np.delete(centres, nearest(centre[None], centres)[0][0], axis=0)
    return np.concatenate([locked, centres])
