"""GIF's way to store a frame: a box that can only paint over the screen, coded by LZW."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import LEAST_VISIBLE, Bytes, words
from quantize.color.fixed_point import FixedPointColors
from quantize.model import Box, Palette, Patch
from quantize.remap.strips import Held, Problem, solve_in_strips, strips

Codes = NDArray[np.uint16]


class ToPaint(NamedTuple):
    box: Box
    held: Held | None  # within the box, with MAY_SKIP added where the screen shows that already
    is_erased: bool


class Screen:
    """What a viewer shows between two frames."""

    def __init__(self) -> None:
        self._pixels: Bytes | None = None

    def plan(self, pixels: Bytes, following: Bytes | None, held: Held | None, palette: Palette) -> ToPaint:
        """Find what must be painted of a frame, whose indices are known as far as `held` says."""
        has_clear = palette.clear_index is not None
        # For a pixel to turn clear, the frame before it must erase its own box.
        vanishing = np.zeros((1, 1), bool)
        if following is not None:
            vanishing = (pixels[..., 3] > 0) & (following[..., 3] == 0)
        if self._pixels is None or held is None:
            return ToPaint(Box(0, 0, *pixels.shape[:2]), held, bool(vanishing.any()))
        wanted = words(palette.array).take(held, mode="clip")
        showing = (held >= 0) & ((wanted == words(self._pixels)) | (wanted < LEAST_VISIBLE))
        box = Box.around(~showing | vanishing)
        return ToPaint(
            box, (held + showing * np.int16(_core.MAY_SKIP * has_clear))[box.area], bool(vanishing.any())
        )

    def paint(self, pixels: Bytes, patch: Patch) -> None:
        """Note that `patch` has left `pixels` on the screen."""
        self._pixels = pixels.copy() if patch.is_erased else pixels
        if patch.is_erased:
            self._pixels[patch.box.area] = 0


def root_bits(colors: int) -> int:
    """The size of LZW's alphabet, in bits."""
    return max(2, (colors - 1).bit_length())


def code_lzw(
    rows: list[slice], problem: Callable[[slice], Problem], palette: Palette, threads: int
) -> tuple[Bytes, bytes]:
    """Return the indices as shown and their LZW data, given the problem of each strip of `rows`."""
    indices, codes = _parse(rows, problem, palette, threads)
    return indices, lzw_data(codes, palette)


def lzw_data(codes: Codes, palette: Palette) -> bytes:
    return _core.write_lzw(codes, root_bits(len(palette))).tobytes()


def _parse(
    rows: list[slice], problem: Callable[[slice], Problem], palette: Palette, threads: int
) -> tuple[Bytes, Codes]:
    bits = root_bits(len(palette))

    def remap(problem: Problem, errors: FixedPointColors, is_last: bool) -> tuple[Bytes, Codes]:
        indices = np.empty(problem.colors.shape[:2], np.uint8)
        return indices, _core.remap_for_lzw(*problem, errors, bits, palette.clear_index or 0, indices)

    indices, codes = zip(*solve_in_strips(rows, problem, remap, threads), strict=True)
    return np.concatenate(indices), np.concatenate(codes)


def code_held(held: Held, palette: Palette, threads: int) -> Codes:
    """Return the LZW codes of indices that are all known. What is left to choose is which to skip."""

    def problem(rows: slice) -> Problem:
        strip = np.ascontiguousarray(held[rows])
        weights = np.ones([-(-side // _core.CELL) for side in strip.shape], np.float32)
        colors, entries = np.zeros((*strip.shape, 4), np.int16), np.zeros((len(palette), 4), np.int16)
        return Problem(colors, strip, entries, weights, [0] * 4, 0)

    return _parse(strips(held), problem, palette, threads)[1]


def least_held_data(held: Held, palette: Palette, threads: int) -> bytes:
    """Where a picture has scrolled, skipping only breaks up its repeats, so painting all is tried too."""
    ways = [held, held % np.int16(_core.MAY_SKIP)] if held.max() >= _core.MAY_SKIP else [held]
    return min((lzw_data(code_held(way, palette, threads), palette) for way in ways), key=len)
