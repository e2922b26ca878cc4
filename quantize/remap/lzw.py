"""Choosing indices together with their LZW codes, which is how GIF compresses."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes
from quantize.color.fixed_point import FixedPointColors
from quantize.model import Palette
from quantize.options.values import MAX_COLORS
from quantize.remap.strips import Held, Problem, solve_in_strips, strips

Codes = NDArray[np.uint16]

STILL_PATIENCE, FIRST_GUESS, LEARNING, TRIAL = 6, 4, 0.25, 128  # explained in _kernels/kernels.hpp


def root_bits(colors: int) -> int:
    """Return the size of LZW's alphabet, in bits."""
    return max(2, (colors - 1).bit_length())


def parse_lzw(
    rows: list[slice],
    problem: Callable[[slice], Problem],
    palette: Palette,
    threads: int,
    patience: float = STILL_PATIENCE,
) -> tuple[Bytes, Codes]:
    """Return the indices and their codes, given the problem of each strip of `rows`."""
    search, bits = _core.LzwSearch(patience, FIRST_GUESS, LEARNING, TRIAL), root_bits(len(palette))

    def parse(problem: Problem, errors: FixedPointColors, is_last: bool) -> tuple[Bytes, Codes]:
        indices = np.empty(problem.colors.shape[:2], np.uint8)
        return indices, _core.remap_for_lzw(*problem, errors, search, bits, palette.clear_index or 0, indices)

    indices, codes = zip(*solve_in_strips(rows, problem, parse, threads), strict=True)
    return np.concatenate(indices), np.concatenate(codes)


def code_held(held: Held, palette: Palette, threads: int) -> Codes:
    """Return the LZW codes of indices that are all known. What is left to choose is which to skip."""

    def problem(rows: slice) -> Problem:
        strip = np.ascontiguousarray(held[rows])
        weights = np.ones([-(-side // _core.CELL) for side in strip.shape], np.float32)
        colors, entries = np.zeros((*strip.shape, 4), np.int16), np.zeros((len(palette), 4), np.int16)
        return Problem(colors, strip, entries, weights, [0] * 4, 0)

    return parse_lzw(strips(held), problem, palette, threads)[1]


def lzw_data(codes: Codes, palette: Palette) -> bytes:
    return _core.write_lzw(codes, root_bits(len(palette))).tobytes()


def with_least_table(codes: Codes, palette: Palette, is_stored: bool) -> tuple[Bytes, Palette, bytes]:
    """Drop the entries that no code uses, unless the file has the table anyway and that is smaller.

    Return the new number of each entry, the table, and the LZW data.
    """
    bits = root_bits(len(palette))
    is_used = np.zeros(MAX_COLORS, bool)
    is_used[codes[codes < 1 << bits]] = is_used[palette.clear_index] = True
    fewer = Palette.from_array(palette.array[is_used[: len(palette)]])
    numbers, fewer_bits = np.maximum(np.cumsum(is_used) - 1, 0), root_bits(len(fewer))
    recoding = np.concatenate([numbers[: 1 << bits], np.arange(1 << fewer_bits, 1 << 13)]).astype(np.uint16)
    data = lzw_data(recoding.take(codes), fewer)
    if is_stored and len(whole := lzw_data(codes, palette)) <= len(data) + (3 << fewer_bits):
        return np.arange(MAX_COLORS, dtype=np.uint8), palette, whole
    return numbers.astype(np.uint8), fewer, data
