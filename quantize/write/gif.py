"""GIF, still or animated."""

from __future__ import annotations

import struct
from collections.abc import Sequence

from quantize.errors import OutputError
from quantize.metadata.blocks import gif_extensions
from quantize.metadata.containers import GIF_CONTROL, GIF_IMAGE, GIF_LOOPS, GIF_TRAILER, gif_extension
from quantize.model import Palette, Picture
from quantize.remap.patches import Frame, ticks

MOST = 0xFFFF  # of pixels a side, hundredths of a second, and repeats
KEEP, ERASE = 1, 2  # what becomes of a frame's box before the next frame
SHORTEST_DELAY = 2  # browsers show anything shorter for a tenth of a second


def check_size(picture: Picture) -> None:
    if max(picture.width, picture.height) > MOST:
        raise OutputError(
            f"GIF holds at most {MOST} pixels a side, and this is {picture.width}x{picture.height}"
        )


def root_bits(colors: int) -> int:
    """The size of LZW's alphabet, in bits."""
    return max(2, (colors - 1).bit_length())


def gif_file(picture: Picture, frames: Sequence[Frame]) -> bytes:
    """The first frame's table is the file's. A frame with another gets its own."""
    tables = [frame.table or Palette(()) for frame in frames]
    flags, table = _table(tables[0])
    screen = struct.pack("<2H3B", picture.width, picture.height, 0x70 | flags, tables[0].clear_index or 0, 0)
    blocks = [b"GIF89a" + screen + table]
    if len(frames) > 1 and picture.plays != 1:
        repeats = min(max(picture.plays - 1, 0), MOST)
        blocks.append(GIF_LOOPS[0] + struct.pack("<2BHB", 3, 1, repeats, 0))
    blocks.append(gif_extensions(picture.metadata))
    for frame, palette, delay in zip(frames, tables, _delays(picture), strict=True):
        box, clear = frame.box, palette.clear_index
        if len(frames) > 1 or clear is not None:
            control = (ERASE if frame.is_erased else KEEP) << 2 | (clear is not None)
            blocks.append(gif_extension(GIF_CONTROL, struct.pack("<BHB", control, delay, clear or 0)))
        flags, table = (0, b"") if palette == tables[0] else _table(palette)
        head = GIF_IMAGE + struct.pack("<4HB", box.left, box.top, box.width, box.height, flags) + table
        blocks.append(gif_extension(head + bytes([root_bits(len(palette))]), frame.data))
    return b"".join([*blocks, GIF_TRAILER])


def _table(palette: Palette) -> tuple[int, bytes]:
    """Return the flags that announce a colour table, and the table."""
    bits = max(1, (len(palette) - 1).bit_length())
    return 0x80 | bits - 1, palette.array[:, :3].tobytes().ljust(3 << bits, b"\0")


def _delays(picture: Picture) -> list[int]:
    shortest = 0 if picture.source_format == "gif" or picture.frames == 1 else SHORTEST_DELAY
    return [min(max(delay, shortest), MOST) for delay in ticks(picture.durations or (0,), unit=10)]
