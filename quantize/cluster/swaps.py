"""Leaving a local minimum: add centres where the error is, then merge the pairs that cost least.

This is the idea of Fritzke's breathing k-means, with Ward's criterion choosing what goes.
"""

from __future__ import annotations

from dataclasses import replace
from random import Random

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Floats
from quantize.cluster.distances import pairwise
from quantize.cluster.lloyd import Clustering, Lloyd
from quantize.cluster.points import Points
from quantize.cluster.seeding import draw
from quantize.support.parallel import spans

# Measured on photos at k = 16 to 256; the results vary little around these.
MOVED_SHARE = 0.25  # of the centres, in the first swap
SHRINK = 0.8  # after a swap that fails, the next moves this much fewer
GROWN_PASSES = 4  # for the added centres to find their place
TRIAL_PASSES = 10  # enough to tell whether a swap helps
LEAST_GAIN = 1e-9  # less is the same clustering, added up in another order
CENTRES_AT_ONCE = 512  # bounds the table of merge costs


def swap_centres(
    points: Points, start: Clustering, rules: Lloyd, swaps: int, random: Random, until_apart: bool = False
) -> Clustering:
    """Return the best of `start` and of `swaps` short runs, each begun from the best so far."""
    best, k = start, len(start.centres)
    growing = replace(rules, max_passes=GROWN_PASSES, history=False)
    trying = replace(rules, max_passes=min(TRIAL_PASSES, rules.max_passes))
    moved = MOVED_SHARE * (k - rules.locked)
    for _ in range(swaps):
        if until_apart and are_apart(points, best):
            break
        added = points.values[draw(best.distances * points.weights, max(2, round(moved)), random)]
        grown = growing.run(points, np.vstack([best.centres, added]))
        weights = points.means(grown.labels, len(grown.centres))[1]
        trial = trying.run(points, _merge(grown.centres, weights, k, rules.locked))
        if trial.inertia < best.inertia * (1 - LEAST_GAIN):
            best = trial
        else:
            moved *= SHRINK
    return best


def are_apart(points: Points, fit: Clustering) -> bool:
    """Whether any merge costs more than the whole error of the worst cluster, so that no swap helps."""
    k, total = len(fit.centres), points.weights.sum()
    shares = np.maximum(np.bincount(fit.labels, points.weights, k) / total, np.finfo(float).eps)
    worst = np.bincount(fit.labels, fit.distances * points.weights).max() / total
    return bool(_cheapest_partners(fit.centres, 1 / shares, 0)[1].min() > worst)


def _merge(centres: Floats, weights: Floats, k: int, locked: int) -> Floats:
    """Merge the cheapest pairs, each centre once a round, until k are left. Locked ones only absorb."""
    centres = centres.copy()
    # Ward's cost is the squared distance over the sum of these, and a locked centre is infinitely heavy.
    lightness = 1 / np.maximum(weights / weights.sum(), np.finfo(float).eps)
    lightness[:locked] = 0
    while len(centres) > k:
        partners, costs = _cheapest_partners(centres, lightness, locked)
        merged: set[int] = set()
        gone: list[int] = []
        for index in np.argsort(costs, kind="stable")[: 2 * (len(centres) - k)].tolist():
            leaving, staying = locked + index, int(partners[index])
            if len(centres) - len(gone) > k and merged.isdisjoint((leaving, staying)):
                pull = lightness[staying] / (lightness[staying] + lightness[leaving])
                centres[staying] += pull * (centres[leaving] - centres[staying])
                lightness[staying] = pull * lightness[leaving]
                merged |= {leaving, staying}
                gone.append(leaving)
        centres, lightness = np.delete(centres, gone, axis=0), np.delete(lightness, gone)
    return centres


def _cheapest_partners(centres: Floats, lightness: Floats, locked: int) -> tuple[NDArray[np.intp], Floats]:
    """Return, for each centre that is free to go, where it would best go and what that would cost."""
    partners, costs = [], []
    for part in spans(len(centres) - locked, CENTRES_AT_ONCE):
        free = np.arange(part.start, part.stop) + locked
        table = np.square(pairwise(centres[free], centres, "euclidean")) / (lightness[free, None] + lightness)
        table[np.arange(len(free)), free] = np.inf
        partners.append(table.argmin(axis=1))
        costs.append(table.min(axis=1))
    return np.concatenate(partners), np.concatenate(costs)
