"""The header of a BMP, in any of its versions."""

from __future__ import annotations

import struct
from typing import NamedTuple

import numpy as np

INFO = 14  # where the header starts, after the file's own
CORE_SIZE, INFO_SIZE, ALPHA_SIZE, OS2_SIZE, V4_SIZE, V5_SIZE = 12, 40, 56, 64, 108, 124
RLE, BIT_FIELDS = (1, 2), 3
CALIBRATED, EMBEDDED, LINKED = bytes(4), b"DEBM", b"KNIL"


class BmpHeader(NamedTuple):
    reserved: int
    start: int  # of the pixels
    size: int  # of the header, which tells its version
    width: int
    height: int  # negative if the top row comes first
    bits: int
    packing: int = 0
    packed_bytes: int = 0
    colors: int = 0  # in the table; 0 is as many as `bits` can name
    important: int = 0  # of those, counted from the first; 0 is all
    alpha_mask: int = 0
    color_space: bytes | None = None
    profile: slice | None = None

    @classmethod
    def of(cls, data: bytes) -> BmpHeader:
        reserved, start, size = struct.unpack_from("<3I", data, INFO - 8)
        if size == CORE_SIZE:
            return cls(reserved, start, size, *struct.unpack_from("<2H2xH", data, INFO + 4))
        header = cls(reserved, start, size, *struct.unpack_from("<2i2xH2I8x2I", data, INFO + 4))
        if size >= ALPHA_SIZE and size != OS2_SIZE:
            header = header._replace(alpha_mask=struct.unpack_from("<I", data, INFO + 52)[0])
        if size >= V4_SIZE:
            header = header._replace(color_space=data[INFO + 56 : INFO + 60])
        if size >= V5_SIZE and header.color_space == EMBEDDED:
            offset, length = struct.unpack_from("<II", data, INFO + 112)
            header = header._replace(profile=slice(INFO + offset, INFO + offset + length))
        return header

    @property
    def table_start(self) -> int:
        """Where the table starts: after the header, and after the masks that a short one has no room for."""
        return INFO + self.size + (12 if (self.packing, self.size) == (BIT_FIELDS, INFO_SIZE) else 0)

    @property
    def table_end(self) -> int:
        colors = self.colors or (1 << self.bits if self.bits <= 8 else 0)
        return self.table_start + colors * (3 if self.size == CORE_SIZE else 4)

    @property
    def end(self) -> int:
        """Where the pixels end."""
        row_bytes = -(-self.width * self.bits // 32) * 4
        return self.start + (self.packed_bytes if self.packing in RLE else row_bytes * abs(self.height))


def has_undeclared_alpha(data: bytes) -> bool:
    """Whether the spare bits of 32-bit pixels vary. Browsers skip them; FFmpeg puts alpha there."""
    header = BmpHeader.of(data)
    if header.size == CORE_SIZE or header.bits != 32:
        return False
    declared = header.alpha_mask
    for mask in struct.unpack_from("<3I", data, INFO + 40) if header.packing else (0xFFFFFF,):
        declared |= mask
    spare = np.frombuffer(data, "<u4", header.width * abs(header.height), header.start) & ~np.uint32(declared)
    return bool(spare.min() != spare.max())
