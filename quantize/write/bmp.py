"""Indexed BMP in its plainest form, which even a microcontroller's loader reads: no RLE, bottom row first."""

from __future__ import annotations

import struct
from collections.abc import Iterable

import numpy as np

from quantize.errors import OutputError
from quantize.metadata.embedded import METRES_AN_INCH
from quantize.model import IndexedFrame, Picture
from quantize.remap.rows import pack_rows
from quantize.write.formats import Packing, uncompressed_format

FILE_HEADER, INFO_HEADER = struct.Struct("<2sI4sI"), struct.Struct("<I2i2H2I2i2I")
DEPTHS = (1, 4, 8)  # few programs read 2
MOST = (1 << 31) - 1


def write(picture: Picture, frames: Iterable[IndexedFrame], packing: Packing) -> bytes:
    (frame,) = frames
    colors = len(frame.palette)
    depth = next(depth for depth in DEPTHS if colors <= 1 << depth)
    rows = pack_rows(frame.indices, depth)[::-1]
    pixels = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).tobytes()
    # GxEPD2 finds the table by counting back a full one from the pixels. The padding is not "important".
    entries = (*frame.palette.colors, *frame.palette.colors[:1] * ((1 << depth) - colors))
    table = b"".join(bytes((blue, green, red, 0)) for red, green, blue, _ in entries)
    start = FILE_HEADER.size + INFO_HEADER.size + len(table)
    if start + len(pixels) > MOST:
        raise OutputError("BMP holds at most 2 GiB")
    density = (min(round(dots / METRES_AN_INCH), MOST) for dots in picture.metadata.dpi or (0, 0))
    size = picture.width, picture.height
    info = INFO_HEADER.pack(INFO_HEADER.size, *size, 1, depth, 0, len(pixels), *density, len(entries), colors)
    return b"".join(
        [
            FILE_HEADER.pack(b"BM", start + len(pixels), b"".join(picture.metadata.blocks), start),
            info,
            table,
            pixels,
        ]
    )


FORMAT = uncompressed_format("bmp", write)
