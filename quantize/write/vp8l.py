"""Our own coding of indices as a lossless WebP image. libwebp's is smaller, but takes 30 bytes a pixel."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes
from quantize.model import Palette
from quantize.options.effort import RepeatEffort
from quantize.remap.rows import NO_TOKENS, bit_depth, pack_rows, pieces, repeat_search
from quantize.support.parallel import parallel_map

TILE_BITS = 7  # each square of 128 bytes a side has codes of its own
SEARCH = RepeatEffort(chains=((3, 4), (6, 2)), per_run=2, patience=0)

# The format has short numbers for the nearest places, as (columns back, rows up), in this order.
NEIGHBOURS = sorted(
    ((x, y) for x in range(-7, 9) for y in range(8) if y or x > 0),
    key=lambda place: (place[0] ** 2 + place[1] ** 2, abs(place[0]), place[0] < 0),
)


def code_indices(indices: Bytes, palette: Palette, threads: int) -> bytes:
    """Return the body of a VP8L chunk."""
    (height, width), depth = indices.shape, bit_depth(len(palette))
    row_bytes, search = -(-width * depth // 8), repeat_search(SEARCH)

    def parse(rows: slice) -> NDArray[np.uint16]:
        return _core.parse_repeats(_low_bits_first(indices[rows], depth), NO_TOKENS, search)

    tokens = np.concatenate(parallel_map(parse, pieces(height, row_bytes), threads))
    codes = _distance_codes(row_bytes)
    return _core.write_vp8l(tokens, width, height, row_bytes, TILE_BITS, palette.array, codes).tobytes()


def _low_bits_first(indices: Bytes, depth: int) -> Bytes:
    if depth == 8:
        return np.ascontiguousarray(indices)
    per_byte = 8 // depth
    groups = np.pad(indices, ((0, 0), (0, -indices.shape[1] % per_byte))).reshape(len(indices), -1, per_byte)
    return pack_rows(groups[..., ::-1].reshape(len(indices), -1), depth)


def _distance_codes(row_bytes: int) -> NDArray[np.int32]:
    codes = np.arange(_core.WINDOW + 1, dtype=np.int32) + np.int32(len(NEIGHBOURS))
    for code, (x, y) in reversed(list(enumerate(NEIGHBOURS, 1))):
        if 0 < (distance := x + y * row_bytes) <= _core.WINDOW:
            codes[distance] = code
    return codes
