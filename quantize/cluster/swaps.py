"""Leaving a local minimum: add centres where the error is, then merge the pairs that cost least.

This is the idea of Fritzke's breathing k-means, with Ward's criterion choosing what goes.
"""

from __future__ import annotations

from dataclasses import replace
from random import Random

import numpy as np

from quantize import _core
from quantize.arrays import Floats
from quantize.cluster.lloyd import Clustering, Lloyd
from quantize.cluster.points import Points
from quantize.cluster.seeding import draw

# Measured on photos at k = 16 to 256; the results vary little around these.
MOVED_SHARE = 0.25  # of the centres, in the first swap
SHRINK = 0.8  # after a swap that fails, the next moves this much fewer
GROWN_PASSES = 4  # for the added centres to find their place
TRIAL_PASSES = 10  # enough to tell whether a swap helps
LEAST_GAIN = 1e-9  # less is the same clustering, added up in another order
APART = 8  # in an even spread along a line, where swaps do help, a merge costs 6 times a cluster's error
LEAST_SHARE = float(np.finfo(float).eps)  # of the weight, which an empty cluster counts as


def swap_centres(
    points: Points, start: Clustering, rules: Lloyd, swaps: int, random: Random, until_apart: bool = False
) -> Clustering:
    """Return the best of `start` and of `swaps` short runs, each begun from the best so far."""
    if not swaps or (until_apart and are_apart(points, start)):
        return start
    best, k = start, len(start.centres)
    growing = replace(rules, max_passes=GROWN_PASSES, history=False)
    trying = replace(rules, max_passes=min(TRIAL_PASSES, rules.max_passes))
    moved = MOVED_SHARE * (k - rules.locked)
    for _ in range(swaps):
        added = points.values[draw(best.distances * points.weights, max(2, round(moved)), random)]
        grown = growing.run(points, np.concatenate([best.centres, added]))
        trial = trying.run(points, _merge(points, grown, k, rules.locked))
        if trial.inertia >= best.inertia * (1 - LEAST_GAIN):
            moved *= SHRINK
            continue
        best = trial
        if until_apart and are_apart(points, best):
            break
    return best


def are_apart(points: Points, fit: Clustering) -> bool:
    """Whether any merge costs far more than the whole error of the worst cluster, so that no swap helps."""
    worst = np.bincount(fit.labels, fit.distances * points.weights).max() / points.weights.sum()
    return bool(_core.cheapest_merge(fit.centres, _inverse_weights(points, fit)) > APART * worst)


def _inverse_weights(points: Points, fit: Clustering) -> Floats:
    """Return the inverse of each cluster's share of the weight. Ward's cost is divided by a sum of these."""
    weights = np.bincount(fit.labels, points.weights, len(fit.centres))
    inverse_weights: Floats = 1 / np.maximum(weights / weights.sum(), LEAST_SHARE)
    return inverse_weights


def _merge(points: Points, fit: Clustering, k: int, locked: int) -> Floats:
    """Merge the cheapest pairs of centres until k are left. Locked ones are infinitely heavy."""
    centres, inverse_weights = fit.centres.copy(), _inverse_weights(points, fit)
    inverse_weights[:locked] = 0
    _core.merge_centres(centres, inverse_weights, k, locked)
    return centres[:k]
