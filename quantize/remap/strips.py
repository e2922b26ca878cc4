"""Cutting a frame into strips that threads can share, by its size alone and with no seam that shows."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from quantize.color.fixed_point import FixedPointColors
from quantize.support.parallel import parallel_map, spans

Held = NDArray[np.int16]  # for each pixel, the index that it must have, or -1
Cells = NDArray[np.float32]
Overlay = tuple[FixedPointColors, NDArray[np.float32], int]  # the screen, the lifetimes, and the clear index
Value = TypeVar("Value")

# At this size, strips cost under 1% in bytes.
STRIP_PIXELS = 1 << 18
FEWEST_STRIP_ROWS = 128
BAND = 4  # rows that the kernels take together, and so no strip parts
# An error that fades is forgotten within so many rows. So a strip that first works through them, for
# their errors alone, starts as if it had followed the strip above.
LEAD_IN = 8
FEWEST_HALVED = 8000  # free pixels in a layer that two threads share, at a cost of about 0.3% in bytes


class Problem(NamedTuple):
    """What the lossy kernels take for some rows."""

    colors: FixedPointColors
    held: Held | None
    entries: FixedPointColors
    weights: Cells
    shares: list[float]
    error_limit: int
    overlay: Overlay | None = None


def strips(pixels: NDArray[np.generic]) -> list[slice]:
    height, width = pixels.shape[:2]
    bands = spans(-(-height // BAND), max(FEWEST_STRIP_ROWS, STRIP_PIXELS // width) // BAND)
    return [slice(BAND * band.start, min(BAND * band.stop, height)) for band in bands]


def layer_strips(held: Held) -> list[slice]:
    """Cut a layer by its free pixels. A sparse one is cut less, as each strip learns its skips anew."""
    free = np.cumsum(np.count_nonzero(held < 0, axis=1))
    if free[-1] > STRIP_PIXELS:
        return strips(held)
    middle = round(int(np.searchsorted(free, free[-1] / 2)) / BAND) * BAND
    if free[-1] < FEWEST_HALVED or not 0 < middle < len(held):
        return [slice(0, len(held))]
    return [slice(0, middle), slice(middle, len(held))]


def lead_in(rows: slice) -> slice:
    return slice(max(rows.start - LEAD_IN, 0), rows.start)


def solve_in_strips(
    rows: list[slice],
    problem: Callable[[slice], Problem],
    solve: Callable[[Problem, FixedPointColors, bool], Value],
    threads: int,
) -> list[Value]:
    """Call `solve` for each strip, with the errors of the row above and whether it is the last strip.

    It replaces those errors by its own last row's.
    """

    def solve_strip(strip: slice) -> Value:
        own = problem(strip)
        errors = np.zeros(own.colors.shape[1:], np.int16)
        if strip.start and any(own.shares):
            solve(problem(lead_in(strip)), errors, False)
        return solve(own, errors, strip == rows[-1])

    return parallel_map(solve_strip, rows, threads)
