"""GIF, still or animated."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from io import BytesIO
from itertools import chain

import numpy as np

from quantize.metadata.blocks import gif_extensions
from quantize.metadata.containers import GIF_CONTROL, GIF_IMAGE, GIF_LOOPS, GIF_TRAILER, gif_extension
from quantize.metadata.refresh import refreshed
from quantize.model import Box, IndexedFrame, Palette, Patch, Picture, play
from quantize.options.values import MAX_COLORS
from quantize.remap.exact_film import exact_patches
from quantize.remap.lzw import code_held, lzw_data, root_bits, table_bits, table_bytes
from quantize.remap.patches import TimedUpdate, as_they_are
from quantize.updates import updates_of
from quantize.write.formats import OutputFormat, Packing
from quantize.write.timing import Clock

MOST = 0xFFFF  # of pixels a side, hundredths of a second, and repeats
KEEP, ERASE = 1, 2  # what becomes of a frame's box before the next frame
SHORTEST_DELAY = 2  # browsers show anything shorter for a tenth of a second


def write(picture: Picture, frames: Iterable[IndexedFrame], packing: Packing) -> bytes:
    """Write frames, of which all or none come with a patch. The first one's table is the file's."""
    first = next(rest := iter(frames))
    frames, table = chain([first], rest), first.palette
    if first.patch:
        return _file(
            picture, table, ((each.patch, each.palette, each.duration) for each in frames if each.patch)
        )
    if picture.is_animated:
        return write_exactly(picture, as_they_are(updates_of(play(frames))), table, has_own_tables=False)
    data = lzw_data(code_held(first.indices.astype(np.int16), table, packing.threads), table)
    return _file(picture, table, [(Patch(Box.of(first.indices), data), table, 0)])


def write_exactly(
    picture: Picture, updates: Iterable[TimedUpdate], table: Palette, has_own_tables: bool
) -> bytes:
    """Write an animation's pixels as they are. A frame whose colours `table` lacks brings its own."""
    patches = list(exact_patches(updates, table, has_own_tables))
    longest = max((len(palette) for _, palette, _ in patches if not table_bytes(palette, table)), default=1)
    return _file(picture, Palette(table.colors[:longest]), patches)


def _file(picture: Picture, file_table: Palette, patches: Iterable[tuple[Patch, Palette, float]]) -> bytes:
    file, clock = BytesIO(), Clock(unit=10)
    shortest = SHORTEST_DELAY if picture.is_animated else 0
    file.write(_head(picture, file_table))
    for patch, palette, duration in patches:
        box, clear = patch.box, palette.clear_index
        delay = min(max(clock.ticks(duration), shortest), MOST)
        if picture.is_animated or clear is not None:
            control = (ERASE if patch.is_erased else KEEP) << 2 | (clear is not None)
            file.write(gif_extension(GIF_CONTROL, struct.pack("<BHB", control, delay, clear or 0)))
        flags, table = _table(palette) if table_bytes(palette, file_table) else (0, b"")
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


def _table(palette: Palette) -> tuple[int, bytes]:
    """Return the flags that announce a colour table, and the table."""
    bits = table_bits(palette)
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
