"""GIF. Pillow undoes the LZW; the blocks are read here, since it disposes of frames unlike browsers."""

from __future__ import annotations

import struct
from typing import IO

import numpy as np

from quantize.errors import InputError
from quantize.metadata import containers
from quantize.metadata.embedded import Embedded
from quantize.model import Box, Bytes
from quantize.read import samples
from quantize.read.animation import compose
from quantize.read.base import Decoded, Disposal, Header, Patch, Request

NO_CONTROL = bytes(4)
DISPOSALS: dict[int, Disposal] = {2: "clear", 3: "restore", 4: "restore"}  # browsers take 4 as a slip for 3


class GifReader:
    def __init__(self, stream: IO[bytes]) -> None:
        blocks = containers.walk_gif(stream)
        screen = next(blocks)
        self._colors = screen[13:]
        self._embedded, self._patches, self._plays = Embedded(), list[Patch](), 1
        control = NO_CONTROL
        for block in blocks:
            if block.startswith(containers.GIF_IMAGE):
                left, top, width, height = struct.unpack_from("<4H", block, 1)
                flags, delay, key = struct.unpack_from("<BHB", control)
                data = block, samples.alphas_for_key(key) if flags & 1 else b""
                box, disposal = Box(top, left, height, width), DISPOSALS.get(flags >> 2 & 7, "keep")
                self._patches.append(Patch(box, data, 10.0 * delay, bool(flags & 1), disposal))
                control = NO_CONTROL
            elif block.startswith(containers.GIF_CONTROL):
                control = containers.gif_extension_data(block) + NO_CONTROL
            elif block.startswith(containers.GIF_LOOPS) and block[14:16] == b"\3\1":
                repeats = int.from_bytes(block[16:18], "little")
                self._plays = repeats + 1 if repeats else 0
            else:
                self._embedded.add_gif_block(block)
        if not self._patches:
            raise InputError("the GIF holds no image")
        # Browsers enlarge the screen to fit the first frame, and cut later ones off.
        first, (width, height) = self._patches[0].box, struct.unpack_from("<HH", screen, 6)
        size = max(width, first.left + first.width), max(height, first.top + first.height)
        self.header = Header("gif", *size, len(self._patches))

    def read(self, request: Request) -> Decoded:
        for patch in self._patches:
            request.check(Header("gif", patch.box.width, patch.box.height))
        return Decoded(
            lambda _: compose(self.header, self._patches, self._read_patch),
            embedded=self._embedded,
            plays=self._plays,
        )

    def _read_patch(self, patch: Patch) -> Bytes:
        (block, alphas), (_, _, height, width) = patch.data, patch.box
        start, is_interlaced = 10 + containers.gif_table_size(block[9]), bool(block[9] & 0x40)
        indices, pixels = np.zeros((height, width), np.uint8), np.empty((height, width, 4), np.uint8)
        if indices.size:
            samples.decode_into(indices, "L", block[start + 1 :], "gif", block[start], is_interlaced)
            colors = block[10:start] or self._colors or samples.greys(8)
            samples.look_up(samples.color_table(colors, alphas), indices, pixels)
        return pixels
