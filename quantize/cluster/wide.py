"""k-means on a table of many columns, where no summary is faithful: the search runs on rounded rows."""

from __future__ import annotations

from random import Random

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Floats, Labels
from quantize.cluster.engine import Start, cluster
from quantize.cluster.lloyd import Clustering, Lloyd
from quantize.cluster.points import Points, Rules
from quantize.cluster.rounding import CENTRE_REACH, WORK_PER_THREAD
from quantize.cluster.swaps import swap_centres

# Rounding adds a twelfth of a squared step for each column. A fit is trusted if its error is this many
# squared steps, which a few far outliers can prevent.
LEAST_ERROR_STEPS = 8
OVERSHOOT = 1.8  # as in Lloyd's passes; 1 took half as long again, for a worse fit
PATIENCE = 3  # passes over which the gain is averaged, since overshooting makes it uneven


class RoundedPoints(Points):
    """Points whose Euclidean distances and means are those of their rounded rows."""

    def __init__(self, points: Points) -> None:
        super().__init__(points.values, points.weights)
        self.table = points.rounded
        self._labels, self._sums = np.empty(0, np.int32), np.empty((0, 0))

    def nearest(self, centres: Floats, manhattan: bool, threads: int = 1) -> tuple[Labels, Floats]:
        return self.table.nearest(np.ascontiguousarray(centres), threads)

    def is_quick(self, centres: Floats) -> bool:
        return len(self) * centres.size <= WORK_PER_THREAD

    def iterate(self, rules: Rules, centres: Floats, labels: Labels, distances: Floats) -> tuple[float, int]:
        origin, step = self.table.origin, self.table.step
        steps = (centres - origin) / step
        inertia, passes = _core.run_lloyd_rounded(
            *self.table.rows, self.weights, CENTRE_REACH, rules, steps, labels, distances
        )
        centres[:] = origin + steps * step
        distances *= step**2
        return inertia * step**2, passes

    def add_seeds(self, marks: Floats, distances: Floats, manhattan: bool) -> NDArray[np.int64]:
        chosen, steps = np.empty(len(marks), np.int64), np.rint(distances / self.table.step**2)
        _core.add_seeds_rounded(*self.table.rows, self.weights, marks, steps, chosen)
        np.multiply(steps, self.table.step**2, out=distances)
        return chosen

    def means(self, labels: Labels, k: int) -> tuple[Floats, Floats]:
        """Return each cluster's mean and weight. The sums are kept, so only relabelled rows are read."""
        if len(self._sums) != k or 2 * np.count_nonzero(labels != self._labels) > len(self):
            self._labels = np.full(len(self), -1, np.int32)
            self._sums = np.zeros((k, self.values.shape[1] + 1))
        _core.move_rounded(self.table.rows.values, self.weights, self._labels, labels, self._sums)
        self._labels = labels
        weights = np.bincount(labels, self.weights, k).astype(np.float64)
        steps = self.table.step / np.where(weights > 0, weights, np.inf)
        return self.table.origin + self._sums[:, :-1] * steps[:, None], weights

    def resolves(self, fit: Clustering) -> bool:
        """Whether the rounding is too fine to have misled a fit."""
        least = LEAST_ERROR_STEPS * self.table.step**2 * self.values.shape[1]
        return bool(fit.inertia > least * self.weights.sum())


def rough_centres(points: Points, k: int, start: Start, rules: Lloyd, swaps: int, seed: int) -> Floats | None:
    """Return centres that are all but settled, or None if rounding hides too much of the table."""
    rounded = RoundedPoints(points)
    fit = cluster(
        rounded,
        k,
        start=start,
        max_passes=rules.max_passes,
        tolerance=rules.tolerance,
        seed=seed,
        threads=rules.threads,
    )
    fit = swap_centres(rounded, fit, rules, swaps, Random(seed + 1), until_apart=True)
    return _refine(rounded, fit, rules) if rounded.resolves(fit) else None


def _refine(points: RoundedPoints, fit: Clustering, rules: Lloyd) -> Floats:
    """Return the centres after passes of Hartigan's rule.

    In many dimensions a row's pull on its own centre is enough to hold it there, so Lloyd's iteration
    crawls and stops early. This rule discounts that pull.
    """
    total, k, labels = points.weights.sum(), len(fit.centres), fit.labels
    shares = points.weights / total
    # The more columns, the less of the inertia any centres can remove.
    least_gain = rules.tolerance * fit.inertia / (2 * points.values.shape[1])

    def between(means: Floats, sizes: Floats) -> float:
        """The scatter of the means, which rises by as much as the inertia falls."""
        return float((np.square(means - points.table.origin).sum(axis=1) * sizes).sum())

    best, sizes = points.means(labels, k)
    if not sizes.all():
        return fit.centres
    centres, most, gains = best, between(best, sizes), []
    for _ in range(rules.max_passes):
        before = labels
        labels = points.table.reassigned(before, centres, shares, sizes / total, rules.threads)
        if np.array_equal(before, labels) and centres is best:
            break
        means, sizes = points.means(labels, k)
        if not sizes.all():
            break
        gains.append(max(between(means, sizes) - most, 0))
        if gains[-1]:
            best, most = means, most + gains[-1]
        if len(gains) >= PATIENCE and sum(gains[-PATIENCE:]) <= PATIENCE * least_gain:
            break
        centres = centres + OVERSHOOT * (means - centres)
    return best
