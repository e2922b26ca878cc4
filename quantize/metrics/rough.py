"""An estimate of the grade that is quick enough for every file, and does not overlook a poor part."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Bytes
from quantize.metrics.scorer import REGION_TILES, Scorer, region_grade
from quantize.metrics.ssimulacra2 import TILE
from quantize.model import Gamut

SIDE = REGION_TILES * TILE  # of a square
CELL, CELLS_APART = 4, 16  # pixels: errors are averaged over cells, so that a dither cancels out
SQUARES_PER_SUSPECT, FEWEST_SUSPECTS, MOST_SUSPECTS = 24, 2, 32
GOOD_ENOUGH = 66  # for the worst square, which scores some points under the whole
SAMPLED_PIXELS = 1 << 20

Places = NDArray[np.intp]


def rough_grade(
    source: Bytes, copy: Callable[[Places, Places], Bytes], gamut: Gamut | None, threads: int
) -> float:
    """Score the squares with the largest errors and, if any of them is poor, evenly spaced bands too.

    `copy` gives the pixels at some rows and columns. A result of 70 or more is only a lower bound.
    """

    def scorer(rows: Places, columns: Places) -> Scorer:
        return Scorer([pixels_at(source, rows, columns)], gamut, threads)

    height, width = source.shape[:2]
    squares = [(_span(top, height), _span(left, width)) for top, left in _suspects(source, copy)]
    worst = min(scorer(*square).score([copy(*square)]) for square in squares)
    if worst >= GOOD_ENOUGH:
        return region_grade(worst)
    step, bands = -(-height * width // SAMPLED_PIXELS), np.arange(height) // SIDE
    sample = np.flatnonzero(bands % step == min(step, bands[-1]) // 2), np.arange(width)
    return min(scorer(*sample).scores([copy(*sample)]).grade, region_grade(worst))


def pixels_at(pixels: Bytes, rows: Places, columns: Places) -> Bytes:
    return pixels.take(rows, axis=0).take(columns, axis=1)


def _suspects(source: Bytes, copy: Callable[[Places, Places], Bytes]) -> list[tuple[int, int]]:
    """Return the top left corners of the squares whose colours are furthest off."""
    rows, columns = (
        (np.arange(0, -(-side // SIDE) * SIDE, CELLS_APART)[:, None] + np.arange(CELL))
        .ravel()
        .clip(max=side - 1)
        for side in source.shape[:2]
    )
    gaps = pixels_at(source, rows, columns).astype(np.int32) - copy(rows, columns)
    for _ in range(2):
        gaps = sum((gaps[start::CELL] for start in range(1, CELL)), gaps[::CELL]).swapaxes(0, 1)
    cells = SIDE // CELLS_APART
    errors = np.square(gaps).reshape(len(gaps) // cells, cells, -1, 4 * cells).sum(axis=(1, 3))
    count = min(max(errors.size // SQUARES_PER_SUSPECT, FEWEST_SUSPECTS), MOST_SUSPECTS)
    worst = np.argsort(-errors.ravel(), kind="stable")[:count].tolist()
    return [(place // errors.shape[1] * SIDE, place % errors.shape[1] * SIDE) for place in worst]


def _span(start: int, length: int) -> Places:
    return np.arange(max(min(start, length - SIDE), 0), min(start + SIDE, length))
