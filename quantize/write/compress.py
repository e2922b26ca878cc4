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
MOST_FOR_ZOPFLI = 1 << 20  # bytes, which take it some seconds

NONE, SUB, UP, PAETH = 0, 1, 2, 4
EACH_ROW = -1  # stands for the filter that leaves each row the least
FILTERS = (NONE, SUB, UP, PAETH)
TRIAL_BYTES = 1 << 15  # filters are compared on about this much, in a few bands
TRIAL_BANDS = 4
TRIAL_LEVEL = 4
FILTER_BYTES = 1 << 20  # bounds the memory that filtering takes


def compress_rows(rows: Bytes, packing: Packing) -> bytes:
    kinds = rank_filters(rows)[: 2 if packing.effort == "best" else 1] if packing.tries_filters else [NONE]
    streams = [_filtered(rows, kind) for kind in kinds]
    data, stream = min(
        ((_compress(stream, packing), stream) for stream in streams), key=lambda pair: len(pair[0])
    )
    if packing.effort == "best" and stream.size <= MOST_FOR_ZOPFLI and _has_long_runs(stream):
        import zopfli.zlib

        return min(data, zopfli.zlib.compress(stream.tobytes(), numiterations=8), key=len)
    return data


def rank_filters(rows: Bytes) -> list[int]:
    """Return the filters in the order of a quick trial, the best first."""
    height = max(2, TRIAL_BYTES // TRIAL_BANDS // rows.shape[1])
    trial = np.vstack([rows[band][:height] for band in spans(len(rows), -(-len(rows) // TRIAL_BANDS))])
    streams = {kind: _filtered(trial, kind) for kind in FILTERS}
    if rows.size <= FILTER_BYTES:
        streams[EACH_ROW] = _least_of_each_row(list(streams.values()))
    return sorted(streams, key=lambda kind: len(_deflate(streams[kind], TRIAL_LEVEL)))


def _compress(stream: Bytes, packing: Packing) -> bytes:
    if not (packing.is_thorough and packing.effort != "fast" and _has_long_runs(stream)):
        return _deflate(stream, LEVELS[packing.effort][packing.is_thorough])
    effort, parts = EXACT_REPEATS[packing.effort], pieces(*stream.shape)

    def parse(rows: slice) -> tuple[Bytes, Bytes]:
        tokens = NO_TOKENS
        for _ in range(effort.passes):
            tokens = _core.parse_repeats(stream[rows], tokens, repeat_search(effort))
        return stream[rows], _core.write_deflate(tokens, rows == parts[-1])

    return zlib_stream(parallel_map(parse, parts, packing.threads))


def _has_long_runs(stream: Bytes) -> bool:
    is_narrow = stream.shape[1] <= _core.MOST_PARSED
    return is_narrow and int(np.count_nonzero(stream[:, 1:] != stream[:, :-1])) < RUN_SHARE * stream.size


def _deflate(stream: Bytes, level: int) -> bytes:
    return bytes(deflate.zlib_compress(stream.reshape(-1).data, level))


def _least_of_each_row(streams: list[Bytes]) -> Bytes:
    sums = [np.abs(stream[:, 1:].view(np.int8)).view(np.uint8).sum(axis=1) for stream in streams]
    least: Bytes = np.stack(streams)[np.argmin(sums, axis=0), np.arange(len(streams[0]))]
    return least


def _filtered(rows: Bytes, kind: int) -> Bytes:
    if kind == EACH_ROW:
        return _least_of_each_row([_filtered(rows, kind) for kind in FILTERS])
    stream = np.empty((len(rows), 1 + rows.shape[1]), np.uint8)
    stream[:, 0], stream[:, 1:] = kind, rows
    for band in spans(len(rows), FILTER_BYTES // rows.shape[1]) if kind != NONE else ():
        padded = np.pad(rows[max(band.start - 1, 0) : band.stop], ((int(band.start == 0), 0), (1, 0)))
        left, above, corner = padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]
        stream[band, 1:] -= left if kind == SUB else above if kind == UP else _paeth(left, above, corner)
    return stream


def _paeth(left: Bytes, above: Bytes, corner: Bytes) -> Bytes:
    rise, run = above.astype(np.int16) - corner, left.astype(np.int16) - corner
    to_left, to_above, to_corner = np.abs(rise), np.abs(run), np.abs(rise + run)
    return np.where(
        to_left <= np.minimum(to_above, to_corner), left, np.where(to_above <= to_corner, above, corner)
    )
