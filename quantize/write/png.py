"""PNG and APNG."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Sequence
from itertools import count

import numpy as np

from quantize.arrays import Bytes
from quantize.metadata.blocks import late_png_chunks, png_chunks, png_color_chunks
from quantize.metadata.containers import GREY, INDEXED, PNG_SIGNATURE, RGBA, png_chunk
from quantize.metadata.refresh import refreshed
from quantize.model import Box, Frame, IndexedFrame, Patch, Picture
from quantize.remap.patches import Layout, layouts
from quantize.remap.rows import ANIMATION_DEPTH, bit_depth, pack_rows
from quantize.support.parallel import spans
from quantize.support.stream import with_previous
from quantize.write.compress import compress_rows
from quantize.write.formats import OutputFormat, Packing
from quantize.write.png_samples import least_samples

Header = tuple[int, int, list[tuple[bytes, bytes]]]  # bit depth, colour type, and the chunks of the table

MOST_CHUNK = 1 << 30


def write(picture: Picture, frames: Iterable[IndexedFrame], packing: Packing) -> bytes:
    """Write frames that share one palette."""

    def compress(indices: Bytes) -> bytes:
        return compress_rows(pack_rows(indices * np.uint8(step) if step > 1 else indices, depth), packing)

    patches = []
    for before, frame in with_previous(frames):
        table = frame.palette
        depth = ANIMATION_DEPTH if picture.is_animated else bit_depth(len(table))
        step = ((1 << depth) - 1) // (len(table) - 1) if packing.is_grey else 1  # from one grey to the next
        patch = frame.patch or _smallest(
            layouts(before.indices if before else None, frame.indices, table), compress
        )
        patches.append((patch, frame.duration))
    if packing.is_grey:
        key = [] if table.clear_index is None else [(b"tRNS", struct.pack(">H", step * table.clear_index))]
        return _file(picture, (depth, GREY, key), patches)
    chunks = [(b"PLTE", table.array[:, :3].tobytes()), (b"tRNS", table.alphas)]
    return _file(picture, (depth, INDEXED, [chunk for chunk in chunks if chunk[1]]), patches)


def write_true_color(picture: Picture, frames: Iterable[Frame], packing: Packing) -> bytes:
    if not picture.is_animated:
        (still,) = frames
        # A grey file may not have the profile of an RGB space.
        samples = least_samples(still.pixels, "color" if picture.gamut else packing.model)
        data = compress_rows(samples.rows, packing, samples.channels)
        header = samples.depth, samples.color_type, [(b"tRNS", samples.key)] if samples.key else []
        return _file(picture, header, [(Patch(Box(0, 0, picture.height, picture.width), data), 0)])

    def compress(pixels: Bytes) -> bytes:
        return compress_rows(pixels.reshape(len(pixels), -1), packing._replace(tries_filters=False))

    patches = [
        (_smallest(layouts(before.pixels if before else None, frame.pixels), compress), frame.duration)
        for before, frame in with_previous(frames)
    ]
    return _file(picture, (8, RGBA, []), patches)


def _smallest(ways: list[Layout], compress: Callable[[Bytes], bytes]) -> Patch:
    patches = (Patch(box, compress(values), is_over) for box, values, is_over in ways)
    return min(patches, key=lambda patch: len(patch.data))


def _file(picture: Picture, header: Header, frames: Sequence[tuple[Patch, float]]) -> bytes:
    """Put a file together from patches and their durations."""
    depth, color_type, tables = header
    chunks = [(b"IHDR", struct.pack(">2I2B3x", picture.width, picture.height, depth, color_type))]
    chunks += [*png_color_chunks(picture.gamut), *tables, *png_chunks(refreshed(picture))]
    if len(frames) > 1:
        chunks.append((b"acTL", struct.pack(">II", len(frames), picture.plays)))
    sequence = count()
    for number, (frame, duration) in enumerate(frames):
        box, data = frame.box, frame.data
        if len(frames) > 1:
            delay = _delay(duration)
            place = box.width, box.height, box.left, box.top
            chunks.append((b"fcTL", struct.pack(">5I2H2B", next(sequence), *place, *delay, 0, frame.is_over)))
        for part in spans(len(data), MOST_CHUNK):
            head = struct.pack(">I", next(sequence)) if number else b""
            chunks.append((b"fdAT" if number else b"IDAT", head + data[part]))
    chunks += late_png_chunks(picture.metadata)
    return b"".join([PNG_SIGNATURE, *(png_chunk(*chunk) for chunk in [*chunks, (b"IEND", b"")])])


def _delay(milliseconds: float) -> tuple[int, int]:
    """Return seconds as a fraction of two 16-bit numbers."""
    from fractions import Fraction

    seconds = Fraction(min(milliseconds / 1000, 0xFFFF))
    seconds = seconds.limit_denominator(int(0xFFFF / max(1.0, float(seconds))))
    return seconds.numerator, seconds.denominator


FORMAT = OutputFormat(
    name="png",
    suffixes=(".png", ".apng"),
    most_side=(1 << 31) - 1,
    has_soft_alpha=True,
    carries_gamut=True,
    cost_model="deflate",
    table_room=lambda colors: 1 << ANIMATION_DEPTH,
    write=write,
    write_true_color=write_true_color,
    changes_palette=False,
)
