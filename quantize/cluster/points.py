"""Weighted points, and the two things done to all of them: merging duplicates and finding nearest centres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes, Floats, Labels
from quantize.cluster.rounding import MOST_COLUMNS, RoundedTable
from quantize.support.caching import cached_property
from quantize.support.parallel import parallel_map, spans

# Coordinate differences worth a thread of their own: about a millisecond's work.
WORK_PER_THREAD = 1 << 24
# From these sizes up, ruling centres out on rounded rows repays the rounding.
LEAST_SCREENED_COLUMNS, LEAST_SCREENED_CENTRES, LEAST_SCREENED_ROWS = 16, 16, 256
MOST_QUICK_VALUES = 1 << 17  # a whole run keeps a copy of the points, which should stay in the cache
LEAST_LATTICE_ROWS = 1 << 15  # fewer are sorted in less time than a table of all cells takes to clear

Rules = tuple[int, int, float, float, bool]  # locked, max_passes, tolerance, overshoot, settling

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

    def is_quick(self, centres: Floats) -> bool:
        """Whether a pass is too little work for threads or screening, so that the core may make them all."""
        is_small = self.values.size <= MOST_QUICK_VALUES and len(self) * centres.size <= WORK_PER_THREAD
        return is_small and not _repays_rounding(self.values, centres)

    def iterate(self, rules: Rules, centres: Floats, labels: Labels, distances: Floats) -> tuple[float, int]:
        """Move `centres` by a whole run and fill the other arrays. Return the inertia and the passes made."""
        return _core.run_lloyd(self.values, self.weights, rules, centres, labels, distances)

    def add_seeds(self, marks: Floats, distances: Floats, manhattan: bool) -> NDArray[np.int64]:
        """Return the best of the points that each row of `marks` draws, and shorten `distances` to suit."""
        chosen = np.empty(len(marks), np.int64)
        _core.add_seeds(self.values, self.weights, manhattan, marks, distances, chosen)
        return chosen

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
    values = np.ascontiguousarray(values, np.promote_types(values.dtype, np.float32))
    weights = np.ascontiguousarray(weights, np.float64)
    distinct, sums, numbers = np.empty(values.shape), np.empty_like(weights), np.empty(len(values), np.int64)
    may_be_pixels = values.shape[1] <= 3 and len(values) >= LEAST_LATTICE_ROWS
    if not (may_be_pixels and (count := _core.merge_lattice(values, weights, distinct, sums, numbers))):
        values = values.astype(np.float64, copy=False)
        tags = _tags(values)
        tags.sort()
        count = _core.merge_rows(values, weights, tags, distinct, sums, numbers)
    return Points(distinct[:count], sums[:count]), numbers


def pooled(points: Points, least: int) -> Points:
    """Merge collapsed points by the cells of the coarsest grid that leaves at least so many."""
    keys = (_tags(points.values) >> np.uint64(32)).astype(np.uint32)
    changes = keys[1:] ^ keys[:-1]  # in spatial order, the higher the bit, the larger the cell that ends
    if len(changes) < least or (bit := int(np.partition(changes, -least)[-least]).bit_length() - 1) < 1:
        return points
    lengths = np.diff(np.flatnonzero(changes >= 1 << min(bit, 28)), prepend=-1, append=len(changes))
    cells = np.arange(len(lengths), dtype=np.int32).repeat(lengths)
    means, weights = cluster_means(points, cells, len(lengths))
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
    if len(values) * centres.size <= WORK_PER_THREAD:
        _core.assign(values, centres, manhattan, labels, distances)
        return labels, distances

    def assign(part: slice) -> None:
        _core.assign(values[part], centres, manhattan, labels[part], distances[part])

    rows = max(WORK_PER_THREAD // centres.size, -(-len(values) // threads))
    parallel_map(assign, spans(len(values), rows), threads)
    return labels, distances


def cluster_means(points: Points, labels: Labels, k: int) -> tuple[Floats, Floats]:
    """Return each cluster's weighted mean (0 if it is empty) and its weight."""
    sums = np.empty((k, points.values.shape[1] + 1))
    _core.sum_clusters(points.values, points.weights, labels, sums)
    weights = sums[:, -1]
    return sums[:, :-1] / np.where(weights > 0, weights, 1)[:, None], weights
