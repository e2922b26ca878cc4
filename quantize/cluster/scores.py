"""How well labels separate a table. A weight counts as that many copies of its row."""

from __future__ import annotations

from collections.abc import Sequence
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from quantize.arrays import Floats, Labels
from quantize.cluster.distances import Distance, embed, pairwise
from quantize.cluster.tables import as_counts, as_table, as_weights
from quantize.errors import ArgumentError
from quantize.options.values import check_choice

SILHOUETTE_CELLS = 1 << 19  # distances held at once: 4 MB, however long the table


def silhouette_samples(
    X: ArrayLike, labels: ArrayLike, *, sample_weight: ArrayLike | None = None, metric: Distance = "euclidean"
) -> Floats:
    """Return each row's silhouette (Rousseeuw), from -1 to 1. Exact, so time grows with rows squared."""
    check_choice("metric", metric, get_args(Distance))
    rows, counts, groups = _labelled(X, labels, sample_weight)
    return silhouettes(embed(rows, metric), counts, [groups], metric)[0]


def silhouette_score(
    X: ArrayLike, labels: ArrayLike, *, sample_weight: ArrayLike | None = None, metric: Distance = "euclidean"
) -> float:
    """Return the weighted mean of `silhouette_samples`."""
    values = silhouette_samples(X, labels, sample_weight=sample_weight, metric=metric)
    return float(np.average(values, weights=as_weights(sample_weight, len(values))))


def calinski_harabasz_score(
    X: ArrayLike, labels: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return variance between clusters over variance within them; infinity if there is none within."""
    rows, counts, groups = _labelled(X, labels, sample_weight)
    clusters = len(np.unique(groups[counts > 0]))
    total, within = scatter(rows, counts, np.zeros_like(groups)), scatter(rows, counts, groups)
    return variance_ratio(total, within, float(counts.sum()), clusters)


def silhouettes(rows: Floats, counts: Floats, labelings: Sequence[Labels], metric: Distance) -> list[Floats]:
    """Return the silhouettes of embedded rows under each labeling, measuring distances only once."""
    values = [np.zeros(len(rows)) for _ in labelings]
    step = max(1, SILHOUETTE_CELLS // len(rows))
    for first in range(0, len(rows), step):
        block = np.arange(first, min(first + step, len(rows)))
        distances = pairwise(rows, rows[block], metric)
        distances[block, block - first] = 0  # also for a row with no direction
        distances *= counts[:, None]
        for labels, out in zip(labelings, values, strict=True):
            out[block] = _block_silhouettes(distances, counts, labels, labels[block], counts[block])
    return values


def scatter(rows: Floats, weights: Floats, labels: Labels) -> float:
    """Return the weighted sum of squared distances from each row to the mean of its cluster."""
    sizes = np.bincount(labels, weights)
    members = np.zeros(len(sizes), np.intp)
    members[labels[weights > 0]] = np.flatnonzero(weights)
    total = 0.0
    for column in rows.T:
        offsets = column - column[members][labels]  # exactly zero in a cluster of equal rows
        means = np.bincount(labels, weights * offsets) / np.where(sizes > 0, sizes, 1)
        total += float((weights * np.square(offsets - means[labels])).sum())
    return total


def variance_ratio(total: float, within: float, rows: float, clusters: int) -> float:
    if within == 0:
        return float("inf")
    return (total - within) / (clusters - 1) * (rows - clusters) / within


def _block_silhouettes(
    distances: Floats, counts: Floats, labels: Labels, own: Labels, own_counts: Floats
) -> Floats:
    sizes = np.bincount(labels, counts)
    sums = np.array([distances[labels == cluster].sum(axis=0) for cluster in range(len(sizes))])
    own_cells = own, np.arange(len(own))
    companions = sizes[own] - np.minimum(own_counts, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        inside = sums[own_cells] / companions
        sums[own_cells] = sums[sizes == 0] = np.inf
        outside = (sums / sizes[:, None]).min(axis=0)
        values = (outside - inside) / np.maximum(inside, outside)
    # A row that is alone in its cluster, or as near to everything, scores 0 by definition.
    return np.where(np.isfinite(values), values, 0)


def _labelled(
    X: ArrayLike, labels: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Floats, Floats, Labels]:
    rows = as_table(X)
    counts = as_counts(as_weights(sample_weight, len(rows)))
    if np.shape(labels) != (len(rows),):
        raise ArgumentError(f"labels must have the shape ({len(rows)},), not {np.shape(labels)}")
    groups = np.unique(np.asarray(labels), return_inverse=True)[1].astype(np.int32)
    if len(np.unique(groups[counts > 0])) < 2:
        raise ArgumentError("a score needs at least two clusters")
    return rows, counts, groups
