"""WebP, through Pillow's binding of libwebp: its plugin adds a copy, and a size limit below ours."""

from __future__ import annotations

import struct
from typing import IO

import numpy as np
from PIL import _webp

from quantize.metadata.containers import walk_webp
from quantize.metadata.embedded import Embedded
from quantize.read import samples
from quantize.read.base import Decoded, Header, Request
from quantize.read.color import ColorTags


class WebpReader:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        chunks = walk_webp(stream)
        kind, _ = next(chunks)
        head = stream.read(10)
        if kind == b"VP8X":
            width, height = (int.from_bytes(head[at : at + 3], "little") + 1 for at in (4, 7))
        elif kind == b"VP8L":
            (bits,) = struct.unpack_from("<I", head, 1)
            width, height = (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
        else:
            width, height = (side & 0x3FFF for side in struct.unpack_from("<HH", head, 6))
        self._is_extended = kind == b"VP8X"
        self.header = Header("webp", width, height, sum(kind == b"ANMF" for kind, _ in chunks) or 1)

    def read(self, request: Request) -> Decoded:
        embedded, notes, durations = Embedded(), list[str](), []
        for kind, size in walk_webp(self._stream):
            if self._is_extended and kind in (b"EXIF", b"XMP "):
                embedded.add_webp_chunk(kind, self._stream.read(size))
        self._stream.seek(0)
        decoder = _webp.WebPAnimDecoder(self._stream.read())
        (width, height), plays, _, frames, _ = decoder.get_info()
        to_srgb = ColorTags(profile=decoder.get_chunk("ICCP")).converter("rgb", notes)
        pixels, start = np.empty((frames, height, width, 4), np.uint8), 0
        for number, frame in enumerate(pixels, 1):
            data, end = decoder.get_next()
            if number == frames:
                del decoder  # it holds two canvases
            frame[...] = np.frombuffer(data, np.uint8).reshape(frame.shape)
            samples.finish(frame, to_srgb, has_alpha=True)
            durations.append(float(end - start))
            start = end
        return Decoded(pixels, embedded, notes, tuple(durations), plays)
