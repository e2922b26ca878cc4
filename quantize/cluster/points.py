"""Weighted points, and the two things done to all of them: merging duplicates and finding nearest centres."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes, Floats, Labels
from quantize.cluster.rounding import MOST_COLUMNS, RoundedTable
from quantize.support.parallel import parallel_map, spans

# Coordinate differences worth a thread of their own: about a millisecond's work.
WORK_PER_THREAD = 1 << 24
# From these sizes up, ruling centres out on rounded rows repays the rounding.
LEAST_SCREENED_COLUMNS, LEAST_SCREENED_CENTRES, LEAST_SCREENED_ROWS = 16, 16, 256

_SPREAD = sum((np.arange(256, dtype=np.uint32) >> bit & 1) << 4 * bit for bit in range(8))


@dataclass(frozen=True, eq=False)
class Points:
    values: Floats  # (n, d), contiguous and finite
    weights: Floats  # (n,), above 0

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def column_orders(self) -> NDArray[np.intp]:
        """(d, n): the order that sorts each column. Medians need it on every pass."""
        return np.argsort(self.values.T, axis=1, kind="stable")

    @cached_property
    def rounded(self) -> RoundedTable:
        return RoundedTable(self.values)

    def nearest(self, centres: Floats, manhattan: bool, threads: int = 1) -> tuple[Labels, Floats]:
        is_screened = not manhattan and ("rounded" in vars(self) or _repays_rounding(self.values, centres))
        return _nearest(self.values, centres, manhattan, threads, self.rounded if is_screened else None)

    def distances_to(self, indices: list[int], manhattan: bool) -> Floats:
        """Return the (indices, n) distances to some of the points, as `nearest` measures them."""
        return np.array([self.nearest(self.values[[index]], manhattan)[1] for index in indices])

    def means(self, labels: Labels, k: int) -> tuple[Floats, Floats]:
        return cluster_means(self, labels, k)


def morton_keys(cells: Bytes) -> NDArray[np.uint32]:
    """Interleave the bits of up to four columns. Sorted by that, neighbours in space stay together."""
    keys = np.zeros(len(cells), np.uint32)
    for column in range(cells.shape[1]):
        keys |= np.take(_SPREAD << column, cells[:, column])
    return keys


def sorting_order(keys: NDArray[np.uint32]) -> NDArray[np.intp]:
    """A stable argsort, several times quicker than NumPy's."""
    tagged = keys.astype(np.uint64) << np.uint64(32) | np.arange(len(keys), dtype=np.uint64)
    tagged.sort()
    return tagged.astype(np.uint32).astype(np.intp)


def collapse(values: Floats, weights: Floats) -> tuple[Points, NDArray[np.intp]]:
    """Merge equal rows and put them in spatial order. Also return each row's number among the points."""
    values, weights = np.ascontiguousarray(values, np.float64), np.ascontiguousarray(weights, np.float64)
    tags = _tags(values)
    tags.sort()
    distinct, sums, numbers = np.empty_like(values), np.empty_like(weights), np.empty(len(values), np.int64)
    count = _core.merge_rows(values, weights, tags, distinct, sums, numbers)
    return Points(distinct[:count], sums[:count]), numbers


def pooled(points: Points, least: int) -> Points:
    """Merge collapsed points by the cells of the coarsest grid that leaves at least so many."""
    keys = (_tags(points.values) >> np.uint64(32)).astype(np.uint32)
    changes = keys[1:] ^ keys[:-1]  # in spatial order, the higher the bit, the larger the cell that ends
    bit = next((bit for bit in range(28, 0, -1) if np.count_nonzero(changes >= 1 << bit) >= least), None)
    if bit is None:
        return points
    cells = np.zeros(len(points), np.int32)
    np.cumsum(changes >= 1 << bit, out=cells[1:])
    means, weights = cluster_means(points, cells, cells[-1] + 1)
    return Points(means, weights.copy())


def _tags(values: Floats) -> NDArray[np.uint64]:
    tags = np.empty(len(values), np.uint64)
    _core.tag_rows(values, tags)
    return tags


def nearest(
    values: Floats, centres: Floats, manhattan: bool = False, threads: int = 1
) -> tuple[Labels, Floats]:
    """Return each row's nearest centre (the first, in a tie) and its squared L2 distance, or its L1."""
    values = np.ascontiguousarray(values, np.float64)
    is_screened = not manhattan and _repays_rounding(values, centres)
    return _nearest(values, centres, manhattan, threads, RoundedTable(values) if is_screened else None)


def _repays_rounding(values: Floats, centres: Floats) -> bool:
    is_wide = LEAST_SCREENED_COLUMNS <= values.shape[1] <= MOST_COLUMNS
    return is_wide and len(centres) >= LEAST_SCREENED_CENTRES and len(values) >= LEAST_SCREENED_ROWS


def _nearest(
    values: Floats, centres: Floats, manhattan: bool, threads: int, table: RoundedTable | None
) -> tuple[Labels, Floats]:
    values, centres = np.ascontiguousarray(values, np.float64), np.ascontiguousarray(centres, np.float64)
    if table and table.reaches(centres):
        return table.exactly_nearest(centres, threads)
    labels, distances = np.empty(len(values), np.int32), np.empty(len(values))

    def assign(part: slice) -> None:
        _core.assign(values[part], centres, manhattan, labels[part], distances[part])

    rows = max(WORK_PER_THREAD // max(1, centres.size), -(-len(values) // threads))
    parallel_map(assign, spans(len(values), rows), threads)
    return labels, distances


def cluster_means(points: Points, labels: Labels, k: int) -> tuple[Floats, Floats]:
    """Return each cluster's weighted mean (0 if it is empty) and its weight."""
    sums = np.empty((k, points.values.shape[1] + 1))
    _core.sum_clusters(points.values, points.weights, labels, sums)
    weights = sums[:, -1]
    return sums[:, :-1] / np.where(weights > 0, weights, 1)[:, None], weights
