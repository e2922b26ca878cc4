"""Finding the grid of enlarged pixel art: the cells, each of one colour, that were its pixels."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Bytes, Mask, words

Places = NDArray[np.intp]

FEWEST_EDGES = 5  # each way; fewer are evenly spaced by chance
WIDEST_CELL = 2  # times the number of cells; a few large ones are a chart of swatches
LEAST_STEP = 8  # levels between two unlike cells, on average; the steps of a gradient make a grid too
MOST_DRIFT = 2  # pixels by which edges stray from even spacing, if the scale is no whole number
GLANCES = 4  # lines each way that are looked at before the whole picture is


class Grid(NamedTuple):
    """The pixels that each row and each column of cells takes. Those at the ends may be cut short."""

    heights: Places
    widths: Places

    def cells(self, values: Bytes) -> Bytes:
        """Return one pixel or index for each cell."""
        tops, lefts = (np.cumsum(sides) - sides for sides in self)
        return values.take(tops, axis=0).take(lefts, axis=1)

    def enlarged(self, cells: Bytes) -> Bytes:
        return cells.repeat(self.widths, axis=1).repeat(self.heights, axis=0)


def find_grid(frames: Iterable[Bytes]) -> Grid | None:
    """Return the grid that all frames lie on, if its cells are at least 2 pixels each way."""
    first = next(rest := iter(frames))
    if any(_has_thin_runs(lines[:: len(lines) // GLANCES + 1]) for lines in (words(first), words(first).T)):
        return None
    rows, columns = _edges(first)
    while True:
        if any((edges[1:] & edges[:-1]).any() for edges in (rows, columns)):
            return None
        if (frame := next(rest, None)) is None:
            break
        more = _edges(frame)
        rows, columns = rows | more[0], columns | more[1]
    heights, widths = _sides(rows), _sides(columns)
    if heights is None or widths is None:
        return None
    grid = Grid(heights, widths)
    return None if _is_gradient(grid.cells(first)) else grid


def count_edges(lines: NDArray[np.uint32]) -> tuple[int, int]:
    """Return how often the colour changes along some lines, and how often it changes again at once."""
    is_edge = lines[:, 1:] != lines[:, :-1]
    return int(np.count_nonzero(is_edge)), int(np.count_nonzero(is_edge[:, 1:] & is_edge[:, :-1]))


def _has_thin_runs(lines: NDArray[np.uint32]) -> bool:
    return count_edges(lines)[1] > 0


def _edges(pixels: Bytes) -> tuple[Mask, Mask]:
    """Return which rows differ from the next, and which columns."""
    colors = words(pixels)
    return (colors[1:] != colors[:-1]).any(axis=1), (colors[:, 1:] != colors[:, :-1]).any(axis=0)


def _sides(is_edge: Mask) -> Places | None:
    """Return the sides of evenly spaced cells that have these edges. Equal neighbours show none."""
    edges, length = np.flatnonzero(is_edge) + 1, len(is_edge) + 1
    if len(edges) < FEWEST_EDGES:
        return None
    gaps = np.diff(edges)
    is_single = gaps <= gaps.min() + 1
    if 4 * np.count_nonzero(is_single) < len(gaps):
        return None
    pitch = gaps[is_single].sum() / np.count_nonzero(is_single)
    counts = np.rint(gaps / pitch).astype(np.intp)
    numbers = np.concatenate([[0], np.cumsum(counts)])
    span, count = int(gaps.sum()), int(counts.sum())
    pitch = span / count
    if np.ptp(edges - pitch * numbers) >= MOST_DRIFT or pitch * pitch > WIDEST_CELL * length:
        return None
    inside = [
        np.arange(parts) * gap // parts + edge for edge, gap, parts in zip(edges, gaps, counts, strict=False)
    ]
    # The margins are cut into cells too. A sliver that rounding leaves there joins its neighbour.
    steps, least = (np.arange(length) * span + count // 2) // count, 2 if span % count else 1
    before, after = (steps[steps <= margin - least] for margin in (edges[0], length - edges[-1]))
    starts = [[0], edges[0] - before[:0:-1], *inside, edges[-1:], edges[-1] + after[1:], [length]]
    return np.diff(np.concatenate(starts))


def _is_gradient(cells: Bytes) -> bool:
    steps = np.concatenate(
        [np.abs(np.diff(cells.astype(np.int16), axis=axis)).max(axis=2).ravel() for axis in (0, 1)]
    )
    return bool(steps.sum() < LEAST_STEP * np.count_nonzero(steps))
