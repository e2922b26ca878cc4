"""Lloyd's iteration: assign each point to its nearest centre, move each centre, repeat."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from quantize import _core
from quantize.arrays import Floats, Labels
from quantize.cluster.points import Points

# Moving a centre past its mean about halves the passes needed. Under 2, the error still cannot rise.
OVERSHOOT = 1.7


@dataclass(frozen=True, eq=False)
class Clustering:
    centres: Floats  # (k, d)
    labels: Labels  # each point's nearest centre
    distances: Floats  # each point's squared L2 distance to it, or its L1
    inertia: float  # the weighted sum of those
    passes: int
    history: tuple[tuple[Floats, float], ...] = ()  # centres and inertia, at the start and after each pass

    def continued(self, rest: Clustering) -> Clustering:
        """Return `rest`, with the passes and the history of both."""
        return replace(rest, passes=self.passes + rest.passes, history=self.history + rest.history[1:])


@dataclass(frozen=True)
class Lloyd:
    """The rules of one run. The first `locked` centres never move."""

    manhattan: bool = False
    locked: int = 0
    max_passes: int = 100
    tolerance: float = 1e-4  # stop when a pass removes no more than this share of the inertia
    history: bool = False
    threads: int = 1
    settling: bool = False  # the centres are nearly in place, so none overshoots

    def run(self, points: Points, centres: Floats) -> Clustering:
        if self.manhattan or self.history or not points.is_quick(centres):
            return self.run_by_passes(points, centres)
        moved, labels, distances = centres.copy(), np.empty(len(points), np.int32), np.empty(len(points))
        rules = self.locked, self.max_passes, self.tolerance, OVERSHOOT, self.settling
        inertia, passes = points.iterate(rules, moved, labels, distances)
        return Clustering(moved, labels, distances, inertia, passes)

    def run_by_passes(self, points: Points, centres: Floats) -> Clustering:
        """Iterate with a native call for each pass, which may use threads and can be interrupted."""
        labels, distances, inertia = self._assign(points, centres)
        trail = [(centres, inertia)]
        settling, passes = self.settling or self.manhattan, 0
        while passes < self.max_passes:
            passes += 1
            plain = settling or passes == self.max_passes
            centres = self._move(points, centres, labels, distances, 1 if plain else OVERSHOOT)
            before, earlier_labels = inertia, labels
            labels, distances, inertia = self._assign(points, centres)
            if self.history:
                trail.append((centres, inertia))
            stalled = before - inertia <= self.tolerance * inertia or np.array_equal(labels, earlier_labels)
            if stalled and plain:
                break
            settling = settling or stalled
        return Clustering(centres, labels, distances, inertia, passes, tuple(trail) if self.history else ())

    def _assign(self, points: Points, centres: Floats) -> tuple[Labels, Floats, float]:
        labels, distances = points.nearest(centres, self.manhattan, self.threads)
        return labels, distances, _core.weighted_sum(distances, points.weights)

    def _move(
        self, points: Points, centres: Floats, labels: Labels, distances: Floats, step: float
    ) -> Floats:
        moved, weights = points.means(labels, len(centres))
        if self.manhattan:
            moved = _medians(points, labels, weights)
        elif step != 1:
            moved = centres + step * (moved - centres)
        moved[: self.locked] = centres[: self.locked]
        empty = self.locked + np.flatnonzero(weights[self.locked :] == 0)
        if len(empty):
            worst = np.argsort(-distances * points.weights, kind="stable")
            moved[empty] = points.values[np.resize(worst, len(empty))]
        return moved


def _medians(points: Points, labels: Labels, weights: Floats) -> Floats:
    """Each cluster's weighted median, column by column; the midpoint where half the weight ends exactly."""
    halves = np.cumsum(weights) - weights / 2
    last = np.maximum(np.cumsum(np.bincount(labels, minlength=len(weights))) - 1, 0)
    short_labels = labels.astype(np.min_scalar_type(len(weights)))  # NumPy sorts these by radix
    medians = np.empty((len(weights), points.values.shape[1]))
    for column, values in enumerate(points.values.T):
        by_value = points.column_orders[column]
        order = by_value[np.argsort(short_labels[by_value], kind="stable")]
        running = np.cumsum(points.weights[order])
        low, high = (np.minimum(np.searchsorted(running, halves, side), last) for side in ("left", "right"))
        medians[:, column] = (values[order[low]] + values[order[high]]) / 2
    return medians
