"""Indices as rows of bytes, with the first pixel in the high bits. That is what deflate sees of a PNG."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import cache

import deflate
import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes
from quantize.color.fixed_point import FixedPointColors
from quantize.options.effort import RepeatEffort, SearchEffort
from quantize.remap.strips import Problem, solve_in_strips
from quantize.support.parallel import spans

NO_TOKENS = np.empty(0, np.uint16)
PIECE_BYTES = 1 << 20  # of rows that are parsed for repeats as one; each piece loses a window's worth
ANIMATION_DEPTH = 8  # of an APNG, since FFmpeg misplaces a frame of fewer bits that has a left offset

# WebP has short numbers for the nearest places, as (columns back, rows up), in this order.
NEIGHBOURS = sorted(
    ((x, y) for x in range(-7, 9) for y in range(8) if y or x > 0),
    key=lambda place: (place[0] ** 2 + place[1] ** 2, abs(place[0]), place[0] < 0),
)


def bit_depth(colors: int) -> int:
    return next(depth for depth in (1, 2, 4, 8) if colors <= 1 << depth)


def pack_rows(indices: Bytes, depth: int) -> Bytes:
    per_byte = 8 // depth
    if per_byte == 1:
        return indices
    rows = np.zeros((len(indices), -(-indices.shape[1] // per_byte)), np.uint8)
    for place in range(per_byte):
        column = indices[:, place::per_byte]
        rows[:, : column.shape[1]] |= column << (8 - depth * (place + 1))
    return rows


def unpack_rows(rows: Bytes, depth: int, width: int) -> Bytes:
    if depth == 8:
        return np.ascontiguousarray(rows)
    places = [rows >> shift & (1 << depth) - 1 for shift in range(8 - depth, -1, -depth)]
    return np.ascontiguousarray(np.stack(places, axis=2).reshape(len(rows), -1)[:, :width])


@cache
def every_byte(depth: int) -> Bytes:
    """Return the indices that the bytes 0 to 255 hold, as one row."""
    return unpack_rows(np.arange(256, dtype=np.uint8)[None], depth, 256 * 8 // depth)


def unpack_strips(strips: Sequence[Bytes], depth: int, width: int) -> Bytes:
    """Return the indices of strips of rows, one under the other."""
    indices, top = np.empty((sum(map(len, strips)), width), np.uint8), 0
    for rows in strips:
        indices[top : (top := top + len(rows))] = unpack_rows(rows, depth, width)
    return indices


def pieces(height: int, row_bytes: int) -> list[slice]:
    return spans(height, PIECE_BYTES // row_bytes)


def webp_distance_codes(row_bytes: int) -> NDArray[np.int32]:
    """Return the number by which WebP codes each distance."""
    codes = np.arange(_core.WINDOW + 1, dtype=np.int32) + np.int32(len(NEIGHBOURS))
    for code, (x, y) in reversed(list(enumerate(NEIGHBOURS, 1))):
        if 0 < (distance := x + y * row_bytes) <= _core.WINDOW:
            codes[distance] = code
    return codes


def repeat_search(effort: RepeatEffort) -> _core.RepeatSearch:
    return _core.RepeatSearch(
        chains=effort.chains,
        similar_chains=effort.similar_chains,
        recent=effort.recent,
        per_run=round(effort.per_run * _core.COST_UNIT),
        margin=round(effort.margin * _core.COST_UNIT),
        beam=round(effort.beam * _core.COST_UNIT),
        patience=round(effort.patience * _core.COST_UNIT),
        lag=round(effort.lag * _core.COST_UNIT),
    )


def deflate_search(effort: SearchEffort) -> _core.Search:
    return _core.Search(**{name: value for name, value in effort._asdict().items() if name != "lzw_patience"})


def parse_deflate(
    rows: list[slice],
    problem: Callable[[slice], Problem],
    width: int,
    depth: int,
    effort: SearchEffort,
    threads: int,
) -> tuple[Bytes, bytes]:
    """Return the indices and their zlib stream, given the problem of each strip of `rows`."""
    search = deflate_search(effort)

    def parse(problem: Problem, errors: FixedPointColors, is_last: bool) -> tuple[Bytes, Bytes]:
        stream = np.empty((len(problem.colors), 1 + -(-width * depth // 8)), np.uint8)
        blocks = _core.write_deflate(
            _core.remap_for_deflate(*problem, errors, search, depth, stream), is_last
        )
        return stream, blocks

    solved = solve_in_strips(rows, problem, parse, threads)
    return unpack_strips([stream[:, 1:] for stream, _ in solved], depth, width), zlib_stream(solved)


def zlib_stream(strips: Sequence[tuple[Bytes, Bytes]]) -> bytes:
    """Join pairs of rows and the deflate blocks that inflate to them."""
    checksum = 1
    for rows, _ in strips:
        checksum = deflate.adler32(rows.reshape(-1).data, checksum)
    return b"".join([b"\x78\xda", *(blocks.data for _, blocks in strips), struct.pack(">I", checksum)])
