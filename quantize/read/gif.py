"""GIF. Pillow undoes the LZW; the blocks are read here, since it disposes of frames unlike browsers."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import IO

import numpy as np

from quantize.errors import InputError
from quantize.metadata import containers
from quantize.metadata.embedded import Embedded
from quantize.model import Bytes
from quantize.read import samples
from quantize.read.animation import Disposal, Patch, compose
from quantize.read.base import Decoded, Header, Request
from quantize.read.codec import run_decoder, view_as_image

NO_CONTROL = bytes(4)
DISPOSALS: dict[int, Disposal] = {2: "clear", 3: "restore", 4: "restore"}  # browsers take 4 as a slip for 3


class GifReader:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        blocks = containers.walk_gif(stream)
        screen = next(blocks)
        self._colors = screen[13:]
        places = [_place(block) for block in blocks if block.startswith(containers.GIF_IMAGE)]
        if not places:
            raise InputError("the GIF holds no image")
        # Browsers enlarge the screen to fit the first frame, and cut later ones off.
        (left, top, width, height), screen_size = places[0], struct.unpack_from("<HH", screen, 6)
        size = max(screen_size[0], left + width), max(screen_size[1], top + height)
        self.header = Header("gif", *size, len(places))

    def read(self, request: Request) -> Decoded:
        embedded, durations, plays = Embedded(), [], 1

        def patches() -> Iterator[Patch]:
            nonlocal plays
            control = NO_CONTROL
            for block in containers.walk_gif(self._stream):
                if block.startswith(containers.GIF_IMAGE):
                    flags, delay, key = struct.unpack_from("<BHB", control)
                    durations.append(10.0 * delay)
                    left, top, width, height = _place(block)
                    request.check(Header("gif", width, height))
                    pixels = self._read_image(block, samples.alphas_for_key(key) if flags & 1 else b"")
                    yield Patch(pixels, left, top, bool(flags & 1), DISPOSALS.get(flags >> 2 & 7, "keep"))
                    control = NO_CONTROL
                elif block.startswith(containers.GIF_CONTROL):
                    control = containers.gif_extension_data(block) + NO_CONTROL
                elif block.startswith(containers.GIF_LOOPS) and block[14:16] == b"\3\1":
                    repeats = int.from_bytes(block[16:18], "little")
                    plays = repeats + 1 if repeats else 0
                else:
                    embedded.add_gif_block(block)

        pixels = compose(self.header, patches())
        return Decoded(pixels, embedded, durations=tuple(durations), plays=plays)

    def _read_image(self, block: bytes, alphas: bytes) -> Bytes:
        _, _, width, height = _place(block)
        flags = block[9]
        start = 10 + containers.gif_table_size(flags)
        indices, pixels = np.zeros((height, width), np.uint8), np.empty((height, width, 4), np.uint8)
        if indices.size:
            code_size, is_interlaced = block[start], bool(flags & 0x40)
            run_decoder("gif", (code_size, is_interlaced), [block[start + 1 :]], view_as_image(indices, "P"))
            colors = block[10:start] or self._colors or np.arange(256, dtype=np.uint8).repeat(3).tobytes()
            samples.look_up(samples.color_table(colors, alphas), indices, pixels)
        return pixels


def _place(block: bytes) -> tuple[int, int, int, int]:
    """Return an image's left, top, width and height."""
    return struct.unpack_from("<4H", block, 1)
