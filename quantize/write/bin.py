"""Bare indices at the least depth: the first pixel in the high bits, and each row starting on a byte."""

from __future__ import annotations

from collections.abc import Iterable

from quantize.model import IndexedFrame, Picture
from quantize.remap.rows import bit_depth, pack_rows
from quantize.write.formats import Packing, uncompressed_format


def write(picture: Picture, frames: Iterable[IndexedFrame], packing: Packing) -> bytes:
    (frame,) = frames
    return pack_rows(frame.indices, bit_depth(len(frame.palette))).tobytes()


FORMAT = uncompressed_format("bin", write)
