"""Weighing a palette's entries by what people would miss."""

from __future__ import annotations

import numpy as np

from quantize.arrays import Bytes, Floats, Mask, words
from quantize.cluster.points import Points, cluster_means
from quantize.color.appearance import appearance, gaps
from quantize.model import Histogram

CELL_MASK = 0xF0F0F0F0  # colours are pooled in cubes of 16 levels
FAR = 1e9


class Cells:
    """An image's visible colours, pooled into a few hundred."""

    def __init__(self, visible: Histogram) -> None:
        cubes = words(visible.colors) & CELL_MASK  # a histogram's order keeps each cube together
        labels = np.cumsum(np.diff(cubes, prepend=cubes[0]) != 0, dtype=np.int32)
        points = Points(visible.colors.astype(np.float64), visible.counts / visible.counts.sum())
        means, self.shares = cluster_means(points, labels, labels[-1] + 1)
        self.colors: Bytes = np.rint(means).astype(np.uint8)
        self._vectors = _vectors(self.colors)

    def errors(self, entries: Bytes) -> Floats:
        """Return the squared difference of each cell from each entry. An opaque cell needs an opaque one."""
        ours, theirs = self.colors[:, 3, None], entries[:, 3].astype(np.float64)
        errors = gaps(self._vectors, _vectors(entries)) + np.square(ours - theirs) / 4
        return np.where((ours == 255) & (theirs < 255), FAR, errors)

    def least_useful(self, entries: Bytes, is_spared: Mask) -> tuple[int, float]:
        """Return the entry that would be missed least, and by how much."""
        errors = self.errors(entries)
        first, second = np.partition(errors, 1, axis=1).T[:2]
        losses = self._importance((errors == first[:, None]) * (second - first)[:, None])
        losses[is_spared] = np.inf
        return int(losses.argmin()), float(losses.min())

    def _importance(self, changes: Floats) -> Floats:
        """Return each column's mean change of error, times the square root of the area that changes."""
        areas = ((changes > 0) * self.shares[:, None]).sum(axis=0) + 1 / FAR
        importance: Floats = (changes * self.shares[:, None]).sum(axis=0) / np.sqrt(areas)
        return importance


def _vectors(colors: Bytes) -> Floats:
    """Return how colours look on a mid-grey page."""
    return (appearance(colors, "oklab") - (128, 0, 0)) * (colors[:, 3:] / 255)
