"""Lossless WebP, still or animated.

libwebp compresses each frame, and the animation around them is put together here: its own animation
encoder merges equal frames, and makes a still of an animation in which nothing moves.
"""

from __future__ import annotations

import struct
from io import BytesIO

import numpy as np
from PIL import Image, WebPImagePlugin

from quantize.errors import OutputError
from quantize.metadata import containers, exif
from quantize.metadata.blocks import exif_tags
from quantize.metadata.containers import riff_chunk, webp_file
from quantize.model import Bytes, Picture
from quantize.options import Effort
from quantize.remap.patches import Box, same_color, ticks

MOST_SIDE, MOST_PLAYS, MOST_DURATION = 16383, 0xFFFF, 0xFFFFFF  # the format's limits

# libwebp's method and quality, which in lossless mode set only how hard it searches. On a photo,
# method 1 is a tenth larger than 2, and method 6 takes seven times as long as 5 to save under 1%.
SEARCH: dict[Effort, tuple[int, int]] = {"fast": (2, 25), "default": (4, 75), "best": (5, 100)}

BLEND, REPLACE = 0, 2  # ANMF flags


def encode_webp(pixels: Bytes, picture: Picture, effort: Effort) -> bytes:
    """Encode (frames, height, width, 4) pixels, with the timing and metadata of `picture`."""
    frames, height, width = pixels.shape[:3]
    if max(width, height) > MOST_SIDE:
        raise OutputError(f"WebP holds at most {MOST_SIDE} pixels a side, and this is {width}x{height}")
    if frames == 1:
        chunks = [_compress(pixels[0], effort)]
        flags = _alpha_flag(chunks[0])
    else:
        flags, chunks = _animation(picture, pixels, effort)
    if block := exif.with_tags(picture.metadata.exif, exif_tags(picture.metadata)):
        flags |= containers.WEBP_EXIF
        chunks.append(riff_chunk(b"EXIF", block))
    if picture.metadata.xmp:
        flags |= containers.WEBP_XMP
        chunks.append(riff_chunk(b"XMP ", picture.metadata.xmp))
    if len(chunks) > 1:
        chunks.insert(0, riff_chunk(b"VP8X", struct.pack("<I", flags) + _triples(width - 1, height - 1)))
    return webp_file(chunks)


def _animation(picture: Picture, pixels: Bytes, effort: Effort) -> tuple[int, list[bytes]]:
    flags = containers.WEBP_ANIMATION
    chunks = [riff_chunk(b"ANIM", struct.pack("<4xH", min(picture.plays, MOST_PLAYS)))]
    for number, (frame, duration) in enumerate(zip(pixels, ticks(picture.durations, unit=1), strict=True)):
        changed = ~same_color(frame, pixels[number - 1]) if number else np.ones(frame.shape[:2], bool)
        box = Box.around(changed)
        top, left = box.top // 2, box.left // 2  # offsets are stored halved
        area = np.s_[2 * top : box.top + box.height, 2 * left : box.left + box.width]
        patch, changed = frame[area], changed[area]
        choices = [(_compress(patch, effort), REPLACE)]
        if not changed.all() and (patch[changed, 3] == 255).all():
            choices.append((_compress(patch * changed[..., None], effort), BLEND))
        data, blending = min(choices, key=lambda choice: len(choice[0]))
        flags |= _alpha_flag(data)
        place = left, top, patch.shape[1] - 1, patch.shape[0] - 1
        head = _triples(*place, min(duration, MOST_DURATION)) + bytes([blending])
        chunks.append(riff_chunk(b"ANMF", head + data))
    return flags, chunks


def _compress(pixels: Bytes, effort: Effort) -> bytes:
    """Return a VP8L chunk."""
    method, quality = SEARCH[effort]
    file, kind = BytesIO(), WebPImagePlugin.WebPImageFile.format
    Image.fromarray(pixels).save(file, kind, lossless=True, exact=True, method=method, quality=quality)
    return file.getvalue()[12:]


def _alpha_flag(chunk: bytes) -> int:
    """VP8L's own header has the same bit as VP8X, after the chunk head, a signature and two sizes."""
    return chunk[12] & containers.WEBP_ALPHA


def _triples(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)
