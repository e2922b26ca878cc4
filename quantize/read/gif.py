"""GIF. Pillow undoes the LZW; the blocks are read here, since it disposes of frames unlike browsers."""

from __future__ import annotations

import os
import struct
from functools import partial
from typing import IO

import numpy as np
from PIL.GifImagePlugin import GifImageFile

from quantize import _core
from quantize.arrays import Bytes
from quantize.errors import InputError
from quantize.metadata import containers
from quantize.metadata.embedded import Embedded
from quantize.model import Box, Storage
from quantize.read.animation import compose, compose_indices, compose_updates, stay_in
from quantize.read.base import Decoded, Disposal, Header, Request, StoredPatch, StrictStream
from quantize.read.samples import Table

NO_CONTROL = bytes(4)
DISPOSALS: dict[int, Disposal] = {2: "clear", 3: "restore", 4: "restore"}  # browsers take 4 as a slip for 3


class GifReader:
    def __init__(self, stream: IO[bytes]) -> None:
        blocks = containers.walk_gif(stream)
        screen = next(blocks)
        self._embedded, self._patches, self._plays = Embedded(), list[StoredPatch](), 1
        control = NO_CONTROL
        for block in blocks:
            if block.startswith(containers.GIF_IMAGE):
                left, top, width, height = struct.unpack_from("<4H", block, 1)
                flags, delay, key = struct.unpack_from("<BHB", control)
                colors = block[10 : 10 + containers.gif_table_size(block[9])] or screen[13:]
                data = (
                    block,
                    (Table(colors) if colors else Table.of_greys(8)).with_key(key if flags & 1 else None),
                )
                box, disposal = Box(top, left, height, width), DISPOSALS.get(flags >> 2 & 7, "keep")
                self._patches.append(StoredPatch(box, data, 10.0 * delay, bool(flags & 1), disposal))
                control = NO_CONTROL
            elif block.startswith(containers.GIF_CONTROL):
                control = containers.gif_extension_data(block) + NO_CONTROL
            elif block.startswith(containers.GIF_LOOPS) and block[14:16] == b"\3\1":
                repeats = int.from_bytes(block[16:18], "little")
                self._plays = repeats + 1 if repeats else 0
            else:
                self._embedded.add_gif_block(block)
        # Without its trailer an animation may have lost frames. A plain still that lacks it is whole.
        stream.seek(-1, os.SEEK_CUR)
        is_still = [patch.duration for patch in self._patches] == [0] and self._plays == 1
        if stream.read(1) != containers.GIF_TRAILER and not (is_still and control == NO_CONTROL):
            raise containers.TruncatedError
        if not self._patches:
            raise InputError("the GIF holds no image")
        # Browsers enlarge the screen to fit the first frame, and cut later ones off.
        first, (width, height) = self._patches[0].box, struct.unpack_from("<HH", screen, 6)
        size = max(width, first.right), max(height, first.bottom)
        self.header = Header("gif", *size, len(self._patches))

    def read(self, request: Request) -> Decoded:
        for patch in self._patches:
            request.check(Header("gif", patch.box.width, patch.box.height))
        header, patches = self.header, self._patches
        tables: set[Table] = {patch.data[1] for patch in patches}
        storage = Storage("indexed", max(len(table.colors) // 3 - 1 for table in tables).bit_length())
        updates = partial(compose_updates, header, patches, _paint)
        decoded = partial(
            Decoded, embedded=self._embedded, plays=self._plays, storage=storage, updates=updates
        )
        table, *others = tables
        if others or not stay_in(table, header, patches):
            return decoded(lambda _: compose(header, patches, _read_pixels))
        return decoded(partial(compose_indices, header, patches, _read_indices, table), table=table)


def _paint(patch: StoredPatch, under: Bytes) -> Bytes:
    table: Table = patch.data[1]
    indices, shown = _read_indices(patch)[: under.shape[0], : under.shape[1]], np.ascontiguousarray(under)
    _core.paint_layer(np.ascontiguousarray(indices), table.entries(), table.alphas.find(0, 0, 256), shown)
    return shown


def _read_pixels(patch: StoredPatch) -> Bytes:
    table: Table = patch.data[1]
    return table.paint(_read_indices(patch), None).pixels


def _read_indices(patch: StoredPatch) -> Bytes:
    """Have Pillow read the patch as a still with no table, whose grey levels are then the indices."""
    block = patch.data[0]
    if not patch.box.width * patch.box.height:
        return np.zeros((patch.box.height, patch.box.width), np.uint8)
    size, interlacing = block[5:9], bytes([block[9] & 0x40])
    head = b"GIF89a" + size + bytes(3) + containers.GIF_IMAGE + bytes(4) + size + interlacing
    return np.array(GifImageFile(StrictStream(head + block[10 + containers.gif_table_size(block[9]) :])))
