"""Choosing indices together with their LZW codes, which is how GIF compresses."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import LEAST_VISIBLE, Bytes, words
from quantize.color.fixed_point import FixedPointColors
from quantize.model import Palette
from quantize.options.values import MAX_COLORS
from quantize.remap.strips import Held, Problem, solve_in_strips, strips
from quantize.support.parallel import parallel_map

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
    return np.concatenate(parallel_map(lambda rows: code_layer(held[rows], palette), strips(held), threads))


def code_layer(held: Held, palette: Palette, trial: int = TRIAL) -> Codes:
    """Return the LZW codes of known indices as one piece, since each strip would learn long runs anew."""
    weights = np.ones([-(-side // _core.CELL) for side in held.shape], np.float32)
    colors, entries = np.zeros((*held.shape, 4), np.int16), np.zeros((len(palette), 4), np.int16)
    return _core.remap_for_lzw(
        *Problem(colors, np.ascontiguousarray(held), entries, weights, [0] * 4, 0),
        np.zeros(colors.shape[1:], np.int16),
        _core.LzwSearch(STILL_PATIENCE, FIRST_GUESS, LEARNING, trial),
        root_bits(len(palette)),
        palette.clear_index or 0,
        np.empty(held.shape, np.uint8),
    )


def lzw_data(codes: Codes, palette: Palette) -> bytes:
    return _core.write_lzw(codes, root_bits(len(palette))).tobytes()


def table_bits(palette: Palette) -> int:
    return max(1, (len(palette) - 1).bit_length())


def table_bytes(palette: Palette, file_table: Palette) -> int:
    """Return the size of the table that a frame must bring: none if the file's has its visible entries."""
    own, stored = words(palette.array), words(file_table.array)[: len(palette)]
    is_visible = own >= LEAST_VISIBLE
    is_stored = (
        not is_visible[len(stored) :].any()
        and (own[: len(stored)] == stored)[is_visible[: len(stored)]].all()
    )
    return 0 if is_stored and table_bits(palette) <= table_bits(file_table) else 3 << table_bits(palette)


def with_least_table(
    codes: Codes, palette: Palette, file_table: Palette, keeps_clear: bool = True
) -> tuple[Bytes, Palette, bytes]:
    """Shorten the codes by dropping the entries that none uses: all of them, for the price of a table, or
    only those at the end. Return the new number of each entry, the palette, and the LZW data."""
    bits, skip = root_bits(len(palette)), palette.clear_index
    is_used = np.zeros(MAX_COLORS, bool)
    is_used[codes[codes < 1 << bits]] = True
    if keeps_clear and skip is not None:
        is_used[skip] = True
    used = np.flatnonzero(is_used)
    start = np.arange(max(used[used != skip].max(initial=0) + 1, len(used)))
    if skip in used and skip not in start:  # it can stand in for any entry that is not used
        start[np.flatnonzero(~is_used[start])[0]] = skip
    layouts = [start, used] if len(start) > len(used) else [start]

    def recoded(entries: NDArray[np.intp]) -> tuple[Bytes, Palette, bytes]:
        fewer, numbers = palette.taken(entries), np.zeros(MAX_COLORS, np.uint8)
        numbers[entries] = np.arange(len(entries))
        shifted = np.arange(1 << root_bits(len(fewer)), 1 << 13, dtype=np.uint16)
        return numbers, fewer, lzw_data(np.concatenate([numbers[: 1 << bits], shifted]).take(codes), fewer)

    return min(map(recoded, layouts), key=lambda way: len(way[2]) + table_bytes(way[1], file_table))
