"""Our own coding of indices as a lossless WebP image. libwebp's is smaller, but takes 30 bytes a pixel."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes
from quantize.model import Palette
from quantize.options.effort import RepeatEffort
from quantize.remap.rows import (
    NO_TOKENS,
    bit_depth,
    every_byte,
    pack_rows,
    pieces,
    repeat_search,
    webp_distance_codes,
)
from quantize.support.parallel import parallel_map

TILE_BITS = 7  # each square of 128 bytes a side has codes of its own
MOST_TILES = 1024
# For a graphic: how often the side of the smallest tiles is doubled, and how many codes they share.
TILINGS = ((9, 1), (1, 2), (0, 3), (0, 6))
SEARCH = RepeatEffort(chains=((3, 4), (6, 2)), per_run=2, patience=0)


def code_indices(indices: Bytes, palette: Palette, threads: int) -> bytes:
    """Return the body of a VP8L chunk."""
    (height, width), depth = indices.shape, bit_depth(len(palette))
    row_bytes, search = -(-width * depth // 8), repeat_search(SEARCH)

    def parse(rows: slice) -> NDArray[np.uint16]:
        return _core.parse_repeats(_low_bits_first(indices[rows], depth), NO_TOKENS, search)

    tokens = np.concatenate(parallel_map(parse, pieces(height, row_bytes), threads))
    codes = webp_distance_codes(row_bytes)
    return _core.write_vp8l(tokens, width, height, row_bytes, TILE_BITS, 0, palette.array, codes).tobytes()


def code_tokens(data: bytes, shape: tuple[int, ...], palette: Palette) -> bytes:
    """Return the body of a VP8L chunk, given the tokens of rows that are packed as PNG packs them."""
    (height, width), depth = shape, bit_depth(len(palette))
    row_bytes, tokens = -(-width * depth // 8), np.frombuffer(data, np.uint16).reshape(-1, 2).copy()
    is_literal = tokens[:, 0] == 0
    tokens[is_literal, 1] = _low_bits_first(every_byte(depth), depth)[0, tokens[is_literal, 1]]
    image, codes = (tokens.ravel(), width, height, row_bytes), webp_distance_codes(row_bytes)
    fewest_bits = max(((row_bytes * height // MOST_TILES).bit_length() + 1) // 2, 2)
    bodies = (
        _core.write_vp8l(*image, min(fewest_bits + more, 9), groups, palette.array, codes)
        for more, groups in TILINGS
    )
    return min(bodies, key=len).tobytes()


def _low_bits_first(indices: Bytes, depth: int) -> Bytes:
    if depth == 8:
        return np.ascontiguousarray(indices)
    per_byte = 8 // depth
    groups = np.pad(indices, ((0, 0), (0, -indices.shape[1] % per_byte))).reshape(len(indices), -1, per_byte)
    return pack_rows(groups[..., ::-1].reshape(len(indices), -1), depth)
