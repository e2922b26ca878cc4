"""Rows of bytes as a zlib stream, under the PNG filter that suits them."""

from __future__ import annotations

import deflate
import numpy as np

from quantize import _core
from quantize.arrays import Bytes
from quantize.options.effort import EXACT_REPEATS
from quantize.options.values import Effort
from quantize.remap.rows import NO_TOKENS, pieces, repeat_search, zlib_stream
from quantize.support.parallel import parallel_map, spans
from quantize.write.formats import Packing

# libdeflate's levels: the usual one, and that for pixels which nothing else can make smaller.
LEVELS: dict[Effort, tuple[int, int]] = {"fast": (1, 6), "default": (7, 10), "best": (12, 12)}
# Where fewer bytes than this share start a run, our own parse is smaller than libdeflate's, and quicker.
RUN_SHARE = 0.4
# On a packed dither our other parse comes within 1% of libdeflate's level 10, in under half the time.
DITHER_CHUNK, DITHER_MEMORY = 4096, 70  # bytes; percent
MOST_FOR_ZOPFLI = 1 << 20  # bytes, which take it some seconds
SMALL_STREAM, SMALL_LEVEL = 1 << 15, 11  # bytes; on so few, this level is quick and saves 1 or 2%

# The last two stand for a filter of each row's own; _kernels/filters.hpp explains them.
FILTERS = NONE, SUB, UP, AVERAGE, PAETH, LEAST_SUM, FEWEST_PAIRS = range(7)
FEW_FILTERS = (NONE, SUB, UP, PAETH, LEAST_SUM)  # the others gain nothing on indices
TRIAL_BYTES = 1 << 15  # filters are compared on about this much, in a few bands
TRIAL_BANDS = 4
TRIAL_LEVEL = 4
CLOSE = 1.04  # a filter whose trial is within this of the best may well win


def compress_rows(rows: Bytes, packing: Packing, pixel_bytes: int = 1) -> bytes:
    is_small = rows.size <= SMALL_STREAM and packing.is_thorough and packing.effort == "default"
    tries_filters = packing.tries_filters and not packing.is_packed_dither
    kinds = _likely_filters(rows, pixel_bytes, packing, is_small) if tries_filters else [NONE]
    streams = [filtered(rows, pixel_bytes, kind) for kind in kinds]
    if is_small:
        return min((_deflate(stream, SMALL_LEVEL) for stream in streams), key=len)
    data, stream = min(
        ((_compress(stream, packing), stream) for stream in streams), key=lambda pair: len(pair[0])
    )
    if packing.effort == "best" and stream.size <= MOST_FOR_ZOPFLI and _has_long_runs(stream):
        import zopfli.zlib

        return min(data, zopfli.zlib.compress(stream.tobytes(), numiterations=8), key=len)
    return data


def _likely_filters(rows: Bytes, pixel_bytes: int, packing: Packing, is_small: bool) -> list[int]:
    """Return the best filter by a quick trial, and the next if there is time for it."""
    tried = FILTERS if pixel_bytes > 1 else FEW_FILTERS
    (least, best), (size, second), *_ = sorted(
        (estimated_size(rows, pixel_bytes, kind), kind) for kind in tried
    )
    return [best, second] if packing.effort == "best" or (is_small and size < CLOSE * least) else [best]


def estimated_size(rows: Bytes, pixel_bytes: int, kind: int) -> float:
    """Return about how many bytes the rows take under a filter, from a quick trial on a few of them."""
    trial = bands(rows, TRIAL_BYTES * pixel_bytes)
    return len(_deflate(filtered(trial, pixel_bytes, kind), TRIAL_LEVEL)) * len(rows) / len(trial)


def bands(rows: Bytes, size: int) -> Bytes:
    """Return about `size` bytes of rows, from a few places."""
    height, between = max(2, size // TRIAL_BANDS // rows[0].size), -(-len(rows) // TRIAL_BANDS)
    if height >= between:
        return rows
    return np.vstack([rows[band][:height] for band in spans(len(rows), between)])


def filtered(rows: Bytes, pixel_bytes: int, kind: int) -> Bytes:
    stream = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
    _core.filter_rows(np.ascontiguousarray(rows), pixel_bytes, kind, stream)
    return stream


def _compress(stream: Bytes, packing: Packing) -> bytes:
    has_runs = packing.is_thorough and packing.effort != "fast" and _has_long_runs(stream)
    if not (has_runs or packing.is_packed_dither):
        return _deflate(stream, LEVELS[packing.effort][packing.is_thorough])
    effort, parts = EXACT_REPEATS[packing.effort], pieces(*stream.shape)

    def parse(rows: slice) -> tuple[Bytes, Bytes]:
        if has_runs:
            tokens = NO_TOKENS
            for _ in range(effort.passes):
                tokens = _core.parse_repeats(stream[rows], tokens, repeat_search(effort))
        else:
            tokens = _core.parse_short_matches(stream[rows], DITHER_CHUNK, DITHER_MEMORY)
        return stream[rows], _core.write_deflate(tokens, rows == parts[-1])

    return zlib_stream(parallel_map(parse, parts, packing.threads))


def _has_long_runs(stream: Bytes) -> bool:
    is_narrow = stream.shape[1] <= _core.MOST_PARSED
    return is_narrow and int(np.count_nonzero(stream[:, 1:] != stream[:, :-1])) < RUN_SHARE * stream.size


def _deflate(stream: Bytes, level: int) -> bytes:
    return bytes(deflate.zlib_compress(stream.reshape(-1).data, level))
