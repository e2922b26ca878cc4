"""k-means on the unit sphere, for the distances that compare directions."""

from __future__ import annotations

from random import Random

import numpy as np

from quantize.arrays import Floats, Labels
from quantize.cluster.distances import Distance, embed, from_cosines
from quantize.cluster.lloyd import Clustering
from quantize.cluster.points import Points, cluster_means, nearest
from quantize.cluster.seeding import draw


def nearest_direction(
    rows: Floats, centres: Floats, metric: Distance, threads: int = 1
) -> tuple[Labels, Floats]:
    """Return each embedded row's nearest centre and its distance. No direction gives centre 0, at 1."""
    poles = np.vstack([centres, -centres]) if metric == "eisen" else centres
    labels = nearest(rows, poles, threads=threads)[0] % np.int32(len(centres))
    labels[~rows.any(axis=1)] = 0
    return labels, from_cosines(_cosines(rows, centres[labels]), metric)


def seed_axes(points: Points, k: int, random: Random) -> Floats:
    """k-means++ under Eisen's distance. Euclidean seeding would spend two centres on the ends of one axis."""
    chosen = draw(points.weights, 1, random)
    distances = np.ones(len(points))
    while len(chosen) < k:
        latest = from_cosines(_cosines(points.values, points.values[chosen[-1]]), "eisen")
        distances = np.minimum(distances, latest)
        chosen += draw(distances * points.weights, 1, random)
    return points.values[chosen]


def cluster_directions(
    points: Points, start: Floats, metric: Distance, max_passes: int, tolerance: float, threads: int
) -> Clustering:
    """Run Lloyd's iteration with every centre kept a unit vector of the kind that `metric` compares."""
    centres = embed(start, metric)
    centres = np.where(centres.any(axis=1, keepdims=True), centres, points.values[0])
    trail: list[tuple[Floats, float]] = []
    while True:
        labels, distances = nearest_direction(points.values, centres, metric, threads)
        inertia = float((distances * points.weights).sum())
        stalled = bool(trail) and trail[-1][1] - inertia <= tolerance * inertia
        trail.append((centres, inertia))
        if stalled or len(trail) > max_passes:
            return Clustering(centres, labels, distances, inertia, len(trail) - 1, tuple(trail))
        centres = _move(points, centres, labels, distances, metric)


def _move(points: Points, centres: Floats, labels: Labels, distances: Floats, metric: Distance) -> Floats:
    rows = points.values
    if metric == "eisen":  # each row counts from the end of its axis that faces its centre
        rows = np.where(_cosines(rows, centres[labels])[:, None] < 0, -rows, rows)
    means, weights = cluster_means(Points(rows, points.weights), labels, len(centres))
    moved = embed(means, metric)
    # Rows that cancel out give no direction, and with ties the ranks of a mean can be a step back.
    better = moved.any(axis=1) & (_cosines(means, moved) >= _cosines(means, centres))
    moved = np.where(better[:, None], moved, centres)
    empty = np.flatnonzero(weights == 0)
    if len(empty):
        moved[empty] = rows[np.argsort(-distances * points.weights, kind="stable")[: len(empty)]]
    return moved


def _cosines(rows: Floats, others: Floats) -> Floats:
    cosines: Floats = (rows * others).sum(axis=1)
    return cosines
