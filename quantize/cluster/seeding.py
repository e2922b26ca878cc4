"""First guesses at the centres."""

from __future__ import annotations

from random import Random

import numpy as np

from quantize import _core
from quantize.arrays import Floats
from quantize.cluster.points import WORK_PER_THREAD, Points, cluster_means
from quantize.support.parallel import spans


def draw(weights: Floats, count: int, random: Random) -> list[int]:
    """Draw `count` indices, with replacement, in proportion to `weights`."""
    running = weights.cumsum()
    total = float(running[-1])
    marks = [random.random() * total for _ in range(count)]
    indices: list[int] = running[:-1].searchsorted(marks, "right").tolist()
    return indices


def split_cells(points: Points, k: int) -> Points:
    """Repeatedly cut the cell that gains most across its principal axis. Return up to k weighted means."""
    labels = np.empty(len(points), np.int32)
    found = _core.split_clusters(points.values, points.weights, k, labels)
    means, weights = cluster_means(points, labels, found)
    return Points(means, weights.copy())


def add_centres(points: Points, centres: Floats, k: int, manhattan: bool, random: Random) -> Floats:
    """Bring `centres` up to k by greedy k-means++ (Arthur and Vassilvitskii, 2007)."""
    if len(centres) >= k:
        return centres
    if not len(centres):
        centres = points.values[draw(points.weights, 1, random)]
    distances = points.nearest(centres, manhattan)[1]
    trials = 2 + k.bit_length() * 2 // 3  # about 2 + ln k, as the paper suggests
    marks = np.array([random.random() for _ in range((k - len(centres)) * trials)]).reshape(-1, trials)
    parts = spans(len(marks), WORK_PER_THREAD // points.values.size)  # Ctrl-C is felt between them
    added = [points.values[points.add_seeds(marks[part], distances, manhattan)] for part in parts]
    return np.concatenate([centres, *added])


def random_centres(points: Points, k: int, random: Random) -> Floats:
    """Draw k different points in proportion to their weights, or all of them if there are fewer."""
    weights, chosen = points.weights.copy(), []
    for _ in range(min(k, len(points))):
        chosen += draw(weights, 1, random)
        weights[chosen[-1]] = 0
    return points.values[chosen]
