"""BMP. Pillow decodes it, but drops a grey table, most alpha masks and the colour space."""

from __future__ import annotations

import struct
from dataclasses import replace
from io import BytesIO
from typing import IO

import numpy as np
from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile

from quantize.metadata.bmp_header import CALIBRATED, INFO, LINKED, BmpHeader
from quantize.read.base import Decoded, Request, read_whole
from quantize.read.matrix_space import D65
from quantize.read.pillow import PillowReader


class BmpReader(PillowReader):
    def __init__(self, stream: IO[bytes]) -> None:
        self._data = data = read_whole(stream)
        self._stored = stored = BmpHeader.of(data)
        if stored.bits <= 8:  # a first entry that is not black keeps Pillow from taking the table for grey
            data = data[: stored.table_start] + b"\1" + data[stored.table_start + 1 :]
        super().__init__(BmpImageFile(BytesIO(data)), "bmp")
        self.storage = replace(self.storage, depth=min(stored.bits, 8))

    def read(self, request: Request) -> Decoded:
        self.image.load()
        if self._stored.bits <= 8:
            colors = self.image.getpalette() or []
            colors[2] = self._data[self._stored.table_start]
            self.image.putpalette(self._without_padding(colors))
        elif self._stored.bits in (16, 32):
            self._add_alpha()
        self._add_color_space()
        return super().read(request)

    def _without_padding(self, colors: list[int]) -> list[int]:
        """Drop the unused copies of the first entry with which we fill a table up."""
        end = 3 * self._stored.important
        is_padded = 0 < end < len(colors) and colors[end:] == colors[:3] * (len(colors[end:]) // 3)
        return colors[:end] if is_padded and not any(self.image.histogram()[end // 3 :]) else colors

    def _add_alpha(self) -> None:
        (width, height), bits = self.image.size, self._stored.bits
        if mask := self._stored.alpha_mask % (1 << bits):
            stride = width + width % 2 * (bits == 16)
            samples = np.frombuffer(self._data, f"<u{bits // 8}", stride * height, self._stored.start)
            is_top_down, unit = self._stored.height < 0, mask & -mask
            levels = (samples.reshape(height, stride)[:: 1 if is_top_down else -1, :width] & mask) // unit
            alpha = (levels * np.float32(255 / (mask // unit)) + 0.5).astype(np.uint8)
            # Writers leave an unused channel at 0, and browsers then show the picture.
            self.image.putalpha(Image.fromarray(alpha) if alpha.any() else 255)

    def _add_color_space(self) -> None:
        if self._stored.profile:
            self.image.info["icc_profile"] = self._data[self._stored.profile] or None
        elif self._stored.color_space == LINKED:
            self.notes.append("the colour profile was ignored: it is in another file")
        elif self._stored.color_space == CALIBRATED:
            *corners, gamma = struct.unpack_from("<" + "2i4x" * 3 + "I", self._data, INFO + 60)
            if gamma and all(corners):
                chromaticity = (*D65, *(value / (1 << 30) for value in corners))
                self.image.info.update(gamma=65536 / gamma, chromaticity=chromaticity)
