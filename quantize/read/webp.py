"""WebP. Each patch goes to libwebp through imagecodecs: Pillow has a size limit below ours."""

from __future__ import annotations

import struct
from io import BytesIO
from typing import IO

import numpy as np

from quantize.arrays import Bytes
from quantize.metadata.containers import WEBP_ALPHA, riff_chunk, walk_webp, webp_file
from quantize.metadata.embedded import Embedded
from quantize.model import Box, Storage
from quantize.read import samples
from quantize.read.animation import compose
from quantize.read.base import Decoded, Header, Request, StoredPatch, read_whole
from quantize.read.codecs import imagecodecs
from quantize.read.color import ColorTags
from quantize.read.samples import ToSrgb

ERASES, REPLACES = 1, 2  # a frame's flags


class WebpReader:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        chunks = walk_webp(stream)
        kind, _ = next(chunks)
        head = stream.read(10)
        if kind == b"VP8X":
            width, height = (side + 1 for side in _numbers(head[4:]))
        elif kind == b"VP8L":
            (bits,) = struct.unpack_from("<I", head, 1)
            width, height = (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
        else:
            width, height = (side & 0x3FFF for side in struct.unpack_from("<HH", head, 6))
        self._is_extended = kind == b"VP8X"
        self.header = Header("webp", width, height, sum(kind == b"ANMF" for kind, _ in chunks) or 1)

    def read(self, request: Request) -> Decoded:
        embedded, patches, others = Embedded(), [], {}
        for kind, size in walk_webp(self._stream):
            if kind == b"ANMF":
                patches.append(self._patch(self._stream.read(size)))
            elif self._is_extended and kind in (b"EXIF", b"XMP ", b"ICCP", b"ANIM"):
                others[kind] = self._stream.read(size)
                embedded.add_webp_chunk(kind, others[kind])
        header = self.header
        if not patches:
            patches.append(StoredPatch(Box(0, 0, header.height, header.width), read_whole(self._stream)))
        return Decoded(
            lambda to_srgb: compose(header, patches, lambda patch: _read_patch(patch, to_srgb)),
            ColorTags(profile=others.get(b"ICCP")),
            embedded,
            storage=Storage(
                is_lossy=any(kind == b"VP8 " for p in patches for kind, _ in walk_webp(BytesIO(p.data)))
            ),
            plays=int.from_bytes(others.get(b"ANIM", b"")[4:6], "little"),
        )

    def _patch(self, frame: bytes) -> StoredPatch:
        """Return an ANMF chunk as a patch, whose data is made a still by giving it a header."""
        left, top, across, down, duration = _numbers(frame[:15])
        box, flags = Box(2 * top, 2 * left, down + 1, across + 1), frame[15]
        self.header.check_holds(box)
        still = webp_file([riff_chunk(b"VP8X", bytes([WEBP_ALPHA, 0, 0, 0]) + frame[6:12]), frame[16:]])
        return StoredPatch(box, still, duration, not flags & REPLACES, "clear" if flags & ERASES else "keep")


def _read_patch(patch: StoredPatch, to_srgb: ToSrgb | None) -> Bytes:
    pixels = np.empty((patch.box.height, patch.box.width, 4), np.uint8)
    imagecodecs.webp_decode(patch.data, hasalpha=True, out=pixels)
    return samples.in_srgb(pixels, to_srgb)


def _numbers(data: bytes) -> list[int]:
    return [int.from_bytes(data[at : at + 3], "little") for at in range(0, len(data), 3)]
