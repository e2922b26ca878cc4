"""BMP. Pillow decodes it, but drops a grey table, most alpha masks and the colour space."""

from __future__ import annotations

import struct
from dataclasses import replace
from io import BytesIO
from typing import IO

import numpy as np
from PIL import Image
from PIL.BmpImagePlugin import BmpImageFile

from quantize.read.base import Decoded, Request, read_whole
from quantize.read.matrix_space import D65
from quantize.read.pillow import PillowReader

INFO = 14  # where the header starts that the sizes below belong to
CORE_SIZE, ALPHA_SIZE, V4_SIZE, V5_SIZE = 12, 56, 108, 124
CALIBRATED, EMBEDDED, LINKED = bytes(4), b"DEBM", b"KNIL"


def has_undeclared_alpha(data: bytes) -> bool:
    """Whether the spare bits of 32-bit pixels vary. Browsers skip them; FFmpeg puts alpha there."""
    start, size = struct.unpack_from("<II", data, INFO - 4)
    if size == CORE_SIZE:
        return False
    width, height, bits, packing = struct.unpack_from("<2i2xHI", data, INFO + 4)
    if bits != 32:
        return False
    declared = struct.unpack_from("<I", data, INFO + 52)[0] if size >= ALPHA_SIZE else 0
    for mask in struct.unpack_from("<3I", data, INFO + 40) if packing else (0xFFFFFF,):
        declared |= mask
    spare = np.frombuffer(data, "<u4", width * abs(height), start) & ~np.uint32(declared)
    return bool(spare.min() != spare.max())


class BmpReader(PillowReader):
    def __init__(self, stream: IO[bytes]) -> None:
        self._data = data = read_whole(stream)
        self._start, self._size = struct.unpack_from("<II", data, INFO - 4)
        (self._bits,) = struct.unpack_from("<H", data, INFO + (10 if self._size == CORE_SIZE else 14))
        if self._bits <= 8:  # a first entry that is not black keeps Pillow from taking the table for grey
            data = data[: INFO + self._size] + b"\1" + data[INFO + self._size + 1 :]
        super().__init__(BmpImageFile(BytesIO(data)), "bmp")
        self.storage = replace(self.storage, depth=min(self._bits, 8))

    def read(self, request: Request) -> Decoded:
        self.image.load()
        if self._bits <= 8:
            colors = self.image.getpalette() or []
            colors[2] = self._data[INFO + self._size]
            self.image.putpalette(colors)
        elif self._bits in (16, 32) and self._size >= ALPHA_SIZE and self._size != 64:  # that is OS/2's
            self._add_alpha()
        if self._size >= V4_SIZE:
            self._add_color_space()
        return super().read(request)

    def _add_alpha(self) -> None:
        width, height = self.image.size
        if mask := struct.unpack_from("<I", self._data, INFO + 52)[0] % (1 << self._bits):
            stride = width + width % 2 * (self._bits == 16)
            stored = np.frombuffer(self._data, f"<u{self._bits // 8}", stride * height, self._start)
            is_top_down, unit = self._data[INFO + 11] == 0xFF, mask & -mask
            levels = (stored.reshape(height, stride)[:: 1 if is_top_down else -1, :width] & mask) // unit
            alpha = (levels * np.float32(255 / (mask // unit)) + 0.5).astype(np.uint8)
            # Writers leave an unused channel at 0, and browsers then show the picture.
            self.image.putalpha(Image.fromarray(alpha) if alpha.any() else 255)

    def _add_color_space(self) -> None:
        kind, *corners, gamma = struct.unpack_from("<4s" + "2i4x" * 3 + "I", self._data, INFO + 56)
        if kind == EMBEDDED and self._size >= V5_SIZE:
            start, length = struct.unpack_from("<II", self._data, INFO + 112)
            self.image.info["icc_profile"] = self._data[INFO + start :][:length] or None
        elif kind == LINKED:
            self.notes.append("the colour profile was ignored: it is in another file")
        elif kind == CALIBRATED and gamma and all(corners):
            chromaticity = (*D65, *(value / (1 << 30) for value in corners))
            self.image.info.update(gamma=65536 / gamma, chromaticity=chromaticity)
