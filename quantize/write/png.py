"""Indexed PNG and APNG."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from itertools import count

import deflate
import numpy as np

from quantize.metadata.blocks import png_chunks
from quantize.metadata.containers import PNG_SIGNATURE, png_chunk
from quantize.model import Bytes, Palette, Picture
from quantize.parallel import spans
from quantize.remap.patches import Frame

INDEXED, RGBA = 3, 6  # colour types
NONE, SUB, UP, PAETH = 0, 1, 2, 4  # row filters
TRIAL_BYTES = 1 << 16  # filters are compared on about this much, in a few bands
TRIAL_BANDS = 4
TRIAL_LEVEL = 4
FILTER_BYTES = 1 << 20  # bounds the memory that filtering takes
MOST_CHUNK = 1 << 30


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
        return rows
    places = [rows >> shift & (1 << depth) - 1 for shift in range(8 - depth, -1, -depth)]
    return np.stack(places, axis=2).reshape(len(rows), -1)[:, :width]


def compress_rows(rows: Bytes, level: int, try_filters: bool) -> bytes:
    """Return the zlib stream of packed rows, under no filter or the one that does best in a trial."""
    kind = NONE
    if try_filters:
        height = max(2, TRIAL_BYTES // TRIAL_BANDS // rows.shape[1])
        trial = np.vstack([rows[band][:height] for band in spans(len(rows), -(-len(rows) // TRIAL_BANDS))])
        kind = min(
            (NONE, SUB, UP, PAETH), key=lambda kind: len(compress(_filtered(trial, kind), TRIAL_LEVEL))
        )
    return compress(_filtered(rows, kind), level)


def compress(stream: Bytes, level: int) -> bytes:
    return bytes(deflate.zlib_compress(stream.reshape(-1).data, level))


def wrap_deflate(pieces: Sequence[Bytes], stream: Bytes) -> bytes:
    """Return the zlib stream made of deflate `pieces` that inflate to `stream`."""
    return b"".join(
        [
            b"\x78\xda",
            *(piece.data for piece in pieces),
            struct.pack(">I", deflate.adler32(stream.reshape(-1).data)),
        ]
    )


def _filtered(rows: Bytes, kind: int) -> Bytes:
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


def png_file(picture: Picture, table: Palette | None, frames: Sequence[Frame]) -> bytes:
    """Without a table, the frames are 8-bit RGBA."""
    kind = (bit_depth(len(table)), INDEXED) if table else (8, RGBA)
    chunks = [(b"IHDR", struct.pack(">2I2B3x", picture.width, picture.height, *kind))]
    if table:
        chunks.append((b"PLTE", table.array[:, :3].tobytes()))
        if alphas := table.array[:, 3].tobytes().rstrip(b"\xff"):
            chunks.append((b"tRNS", alphas))
    chunks += png_chunks(picture.metadata)
    if len(frames) > 1:
        chunks.append((b"acTL", struct.pack(">II", len(frames), picture.plays)))
    sequence = count()
    for number, frame in enumerate(frames):
        box, data = frame.box, frame.data
        if len(frames) > 1:
            delay = _delay(picture.durations[number])
            place = box.width, box.height, box.left, box.top
            chunks.append((b"fcTL", struct.pack(">5I2H2B", next(sequence), *place, *delay, 0, frame.is_over)))
        for part in spans(len(data), MOST_CHUNK):
            head = struct.pack(">I", next(sequence)) if number else b""
            chunks.append((b"fdAT" if number else b"IDAT", head + data[part]))
    return b"".join([PNG_SIGNATURE, *(png_chunk(*chunk) for chunk in [*chunks, (b"IEND", b"")])])


def _delay(milliseconds: float) -> tuple[int, int]:
    """Return seconds as a fraction of two 16-bit numbers."""
    from fractions import Fraction

    seconds = Fraction(min(milliseconds / 1000, 0xFFFF))
    seconds = seconds.limit_denominator(int(0xFFFF / max(1.0, float(seconds))))
    return seconds.numerator, seconds.denominator
