"""Lossless WebP, still or animated.

libwebp compresses each frame, and the animation around them is put together here: its own animation
encoder merges equal frames, and makes a still of an animation in which nothing moves.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable
from io import BytesIO

from quantize.arrays import Bytes
from quantize.metadata import containers, exif
from quantize.metadata.blocks import exif_tags
from quantize.metadata.containers import riff_chunk, webp_file
from quantize.metadata.refresh import refreshed
from quantize.model import Box, Frame, IndexedFrame, Patch, Picture
from quantize.options.values import Effort
from quantize.remap.patches import WEBP_GRID, Layout, layouts
from quantize.support.parallel import parallel_map
from quantize.support.stream import with_previous
from quantize.write.formats import OutputFormat, Packing
from quantize.write.timing import Clock
from quantize.write.vp8l import code_indices, code_tokens

MOST_SIDE, MOST_PLAYS, MOST_DURATION = 16383, 0xFFFF, 0xFFFFFF  # the format's limits

# libwebp's method and quality, which in lossless mode set only how hard it searches. On a photo,
# method 1 is a tenth larger than 2, and method 6 takes seven times as long as 5 to save under 1%.
SEARCH: dict[Effort, tuple[int, int]] = {"fast": (2, 25), "default": (4, 75), "best": (5, 100)}
LARGE_PHOTO = 1 << 22  # pixels, past which libwebp takes too long and too much memory

BLEND, REPLACE = 0, 2  # ANMF flags


def write_indexed(picture: Picture, frames: Iterable[IndexedFrame], packing: Packing) -> bytes:
    if picture.is_animated:
        return _write_layers(picture, frames, packing)
    (frame,), chunks = frames, []
    if frame.patch:
        chunks.append(riff_chunk(b"VP8L", code_tokens(frame.patch.data, frame.indices.shape, frame.palette)))
    if picture.area <= LARGE_PHOTO or packing.is_thorough or packing.effort == "best":
        chunks.append(_compress(frame.shown(None), packing.effort))
    else:
        chunks.append(riff_chunk(b"VP8L", code_indices(frame.indices, frame.palette, packing.threads)))
    return _file(picture, [Patch(Box.of(frame.indices), min(chunks, key=len))], [])


def _write_layers(picture: Picture, frames: Iterable[IndexedFrame], packing: Packing) -> bytes:
    patches, durations, before = [], [], None
    for frame in frames:
        shown = frame.shown(before)
        ways = layouts(before, shown, grid=WEBP_GRID)
        # Where palettes change, the box as a whole has too many colours to be worth a try.
        ways = ways[-1:] if frame.is_over else ways
        if (patch := frame.patch) and patch.is_over and patch.indices is not None:
            # The lossy step also paints what is there already, wherever that lengthens a repeat.
            ways.append(Layout(patch.box, frame.palette.paint(patch.indices), is_over=True))
        patches.append(_smallest(ways, packing))
        durations.append(frame.duration)
        before = shown
    return _file(picture, patches, durations)


def write_true_color(picture: Picture, frames: Iterable[Frame], packing: Packing) -> bytes:
    """Write frames of any colours. Where they have few, libwebp finds the palette itself."""
    patches, durations = [], []
    for before, frame in with_previous(frames):
        patches.append(
            _smallest(layouts(before.pixels if before else None, frame.pixels, grid=WEBP_GRID), packing)
        )
        durations.append(frame.duration)
    return _file(picture, patches, durations)


def _smallest(ways: list[Layout], packing: Packing) -> Patch:
    def store(way: Layout) -> Patch:
        return Patch(way.box, _compress(way.values, packing.effort), way.is_over)

    return min(parallel_map(store, ways, packing.threads), key=lambda patch: len(patch.data))


def _file(picture: Picture, patches: list[Patch], durations: list[float]) -> bytes:
    flags = max(_alpha_flag(patch.data) for patch in patches)
    if picture.is_animated:
        flags |= containers.WEBP_ANIMATION
        chunks = [riff_chunk(b"ANIM", struct.pack("<4xH", min(picture.plays, MOST_PLAYS)))]
        chunks += map(_frame_chunk, patches, map(Clock(unit=1).ticks, durations))
    else:
        chunks = [patches[0].data]
    if picture.gamut:
        flags |= containers.WEBP_PROFILE
        chunks.insert(0, riff_chunk(b"ICCP", picture.gamut.profile))
    metadata = refreshed(picture)
    if block := exif.with_tags(metadata.exif, exif_tags(metadata)):
        flags |= containers.WEBP_EXIF
        chunks.append(riff_chunk(b"EXIF", block))
    if metadata.xmp:
        flags |= containers.WEBP_XMP
        chunks.append(riff_chunk(b"XMP ", metadata.xmp))
    chunks += metadata.blocks
    if len(chunks) > 1:
        chunks.insert(
            0, riff_chunk(b"VP8X", struct.pack("<I", flags) + _triples(picture.width - 1, picture.height - 1))
        )
    return webp_file(chunks)


def _frame_chunk(patch: Patch, duration: int) -> bytes:
    box = patch.box
    place = box.left // 2, box.top // 2, box.width - 1, box.height - 1
    head = _triples(*place, min(duration, MOST_DURATION)) + bytes([BLEND if patch.is_over else REPLACE])
    return riff_chunk(b"ANMF", head + patch.data)


def _compress(pixels: Bytes, effort: Effort) -> bytes:
    """Return a VP8L chunk."""
    from PIL import Image, WebPImagePlugin

    method, quality = SEARCH[effort]
    file, kind = BytesIO(), WebPImagePlugin.WebPImageFile.format
    Image.fromarray(pixels).save(file, kind, lossless=True, exact=True, method=method, quality=quality)
    return file.getvalue()[12:]


def _alpha_flag(chunk: bytes) -> int:
    """Return VP8X's alpha bit, which a VP8L chunk has too, after its head, a signature and two sizes."""
    return chunk[12] & containers.WEBP_ALPHA


def _triples(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)


FORMAT = OutputFormat(
    name="webp",
    suffixes=(".webp",),
    most_side=MOST_SIDE,
    has_soft_alpha=True,
    carries_gamut=True,
    cost_model="repeats",
    table_room=None,
    write=write_indexed,
    write_true_color=write_true_color,
)
