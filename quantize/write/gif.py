"""GIF, still or animated."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from io import BytesIO

import numpy as np

from quantize import _core
from quantize.arrays import words
from quantize.metadata.blocks import gif_extensions
from quantize.metadata.containers import GIF_CONTROL, GIF_IMAGE, GIF_LOOPS, GIF_TRAILER, gif_extension
from quantize.metadata.refresh import refreshed
from quantize.model import IndexedFrame, Palette, Patch, Picture
from quantize.options.values import MAX_COLORS
from quantize.remap.lzw import code_held, lzw_data, root_bits
from quantize.remap.patches import Change, erasing_change
from quantize.support.stream import with_next
from quantize.write.formats import OutputFormat, Packing
from quantize.write.timing import Clock

MOST = 0xFFFF  # of pixels a side, hundredths of a second, and repeats
KEEP, ERASE = 1, 2  # what becomes of a frame's box before the next frame
SHORTEST_DELAY = 2  # browsers show anything shorter for a tenth of a second


def write(picture: Picture, frames: Iterable[IndexedFrame], packing: Packing) -> bytes:
    """Write frames. The first one's table is the file's, and a frame with another gets its own."""
    file, first, clock = BytesIO(), None, Clock(unit=10)
    shortest = SHORTEST_DELAY if picture.is_animated else 0
    for patch, palette, duration in _patches(frames, packing.threads):
        if first is None:
            file.write(_head(picture, first := palette))
        box, clear = patch.box, palette.clear_index
        delay = min(max(clock.ticks(duration), shortest), MOST)
        if picture.is_animated or clear is not None:
            control = (ERASE if patch.is_erased else KEEP) << 2 | (clear is not None)
            file.write(gif_extension(GIF_CONTROL, struct.pack("<BHB", control, delay, clear or 0)))
        flags, table = (0, b"") if palette == first else _table(palette)
        head = GIF_IMAGE + struct.pack("<4HB", box.left, box.top, box.width, box.height, flags) + table
        file.write(gif_extension(head + bytes([root_bits(len(palette))]), patch.data))
    file.write(GIF_TRAILER)
    return file.getvalue()


def _head(picture: Picture, palette: Palette) -> bytes:
    flags, table = _table(palette)
    screen = struct.pack("<2H3B", picture.width, picture.height, 0x70 | flags, palette.clear_index or 0, 0)
    head = b"GIF89a" + screen + table
    if picture.is_animated and picture.plays != 1:
        head += GIF_LOOPS[0] + struct.pack("<2BHB", 3, 1, min(max(picture.plays - 1, 0), MOST), 0)
    return head + gif_extensions(refreshed(picture))


def _patches(frames: Iterable[IndexedFrame], threads: int) -> Iterator[tuple[Patch, Palette, float]]:
    """Yield each frame's patch, palette and duration. Either all frames come with a patch or none does."""
    before = pixels = change = None
    for frame, following in with_next(frames):
        if (patch := frame.patch) is None:
            pixels = frame.shown(None) if pixels is None else pixels
            after = following.shown(pixels) if following else pixels
            changed = words(pixels) != words(pixels if before is None else before)
            change = erasing_change(changed, pixels, after, change)
            patch, before, pixels = _exact_patch(frame, change, threads), pixels, after
        yield patch, frame.palette, frame.duration


def _exact_patch(frame: IndexedFrame, change: Change, threads: int) -> Patch:
    """Code a change both with and without skips, since those only break up the repeats of a scrolled page."""
    ways = [frame.indices[change.box.area].astype(np.int16)]
    if frame.palette.clear_index is not None and (ways[0] != frame.palette.clear_index)[~change.stored].any():
        ways.insert(0, ways[0] + ~change.stored * np.int16(_core.MAY_SKIP))
    data = min((lzw_data(code_held(way, frame.palette, threads), frame.palette) for way in ways), key=len)
    return Patch(change.box, data, is_erased=change.is_erased)


def _table(palette: Palette) -> tuple[int, bytes]:
    """Return the flags that announce a colour table, and the table."""
    bits = max(1, (len(palette) - 1).bit_length())
    return 0x80 | bits - 1, palette.array[:, :3].tobytes().ljust(3 << bits, b"\0")


FORMAT = OutputFormat(
    name="gif",
    suffixes=(".gif",),
    most_side=MOST,
    has_soft_alpha=False,
    carries_gamut=False,
    cost_model="lzw",
    table_room=lambda colors: MAX_COLORS,
    write=write,
    most_fps=100 / SHORTEST_DELAY,
)
