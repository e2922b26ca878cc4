"""Merging small regions into their neighbours, for what is cut, stitched or printed through a screen.

Pixels that touch only at a corner are in different regions, since they would fall apart. The smallest go
first, so that a patch of grain can gather into a region and stay.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from skimage.measure import label

from quantize.arrays import Bytes, Counts, Floats
from quantize.color.spaces import to_vectors
from quantize.model import Palette

Numbers = NDArray[np.intp]
SCRAMBLE = 2654435761  # orders equal regions as if by chance, or a row of them would merge one a round


def despeckled(indices: Bytes, palette: Palette, least: int) -> Bytes:
    """Return (height, width) indices with no region of fewer than `least` pixels, or else only one."""
    vectors = to_vectors(palette.array, "oklab", alpha=True)
    gaps = np.square(vectors[:, None] - vectors).sum(axis=2)
    labels = label(indices.astype(np.int16), background=-1, connectivity=1) - 1
    regions, limit = _Regions(labels, indices), 1
    while limit < min(least, indices.size):
        limit = min(2 * limit, least)
        while regions.merge(limit, gaps):
            pass
    merged: Bytes = regions.entries[regions.owners][labels]
    return merged


class _Regions:
    """The graph of regions: each one's entry and size, and the length of each border."""

    def __init__(self, labels: Numbers, indices: Bytes) -> None:
        self._sizes = np.bincount(labels.ravel())
        self.owners = np.arange(len(self._sizes))  # the region that each of the first ones is now part of
        self.entries = np.empty(len(self._sizes), np.uint8)
        self.entries[labels] = indices
        sides = (labels[:, :-1], labels[:, 1:]), (labels[:-1], labels[1:])
        ends = np.hstack([np.stack([near[near != far], far[near != far]]) for near, far in sides])
        self._set_borders(ends, np.ones(ends.shape[1], np.int64))

    def merge(self, limit: int, gaps: Floats) -> bool:
        """Give regions under `limit` the entry of a larger neighbour: a like one, with a long border."""
        sizes, entries, (first, second) = self._sizes, self.entries, self._ends
        ranks = sizes << 32 | np.arange(len(sizes)) * SCRAMBLE & 0xFFFFFFFF
        small, large = np.where(ranks[first] < ranks[second], self._ends, self._ends[::-1])
        if not (is_open := sizes[small] < limit).any():
            return False
        small, large = small[is_open], large[is_open]
        costs = gaps[entries[small], entries[large]] / self._lengths[is_open]
        least = np.full(len(sizes), np.inf)
        np.minimum.at(least, small, costs)
        targets, is_best = np.full(len(sizes), -1), costs == least[small]
        np.maximum.at(targets, small[is_best], large[is_best])
        # One whose choice is about to change waits for it.
        moving = np.flatnonzero((targets >= 0) & (targets[targets] < 0))
        entries[moving] = entries[targets[moving]]
        self._join(self._ends[:, entries[first] == entries[second]])
        return True

    def _join(self, ends: Numbers) -> None:
        roots = np.arange(len(self._sizes))
        while (ends := ends[:, ends[0] != ends[1]]).size:
            np.minimum.at(roots, ends.max(axis=0), ends.min(axis=0))
            while not np.array_equal(roots, further := roots[roots]):
                roots = further
            ends = roots[ends]
        is_root = roots == np.arange(len(roots))
        numbers = (is_root.cumsum() - 1)[roots]
        self.owners, self.entries = numbers[self.owners], self.entries[is_root]
        self._sizes = np.bincount(numbers, self._sizes).astype(np.int64)
        self._set_borders(numbers[self._ends], self._lengths)

    def _set_borders(self, ends: Numbers, lengths: Counts) -> None:
        low, high = np.minimum(*ends).astype(np.int64), np.maximum(*ends)
        pairs, which = np.unique((low << 32 | high)[low != high], return_inverse=True)
        self._ends = np.stack([pairs >> 32, pairs & 0xFFFFFFFF])
        self._lengths: Counts = np.bincount(which, lengths[low != high]).astype(np.int64)
