"""JPEG. Of a phone's multi-picture file this is the first picture; the others are previews and depth."""

from __future__ import annotations

import re
from collections.abc import Iterator
from io import BytesIO
from typing import IO

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from quantize.metadata.containers import TruncatedError
from quantize.model import Frame
from quantize.read import pillow, samples
from quantize.read.base import Decoded, Header, Request, read_whole
from quantize.read.samples import ToSrgb

SCALES = (8, 4, 2)  # the reductions that libjpeg makes while it decodes
MARKER = re.compile(rb"\xff[^\0\x01\xd0-\xd8\xff]")  # one that is followed by a length, or the end
END, SCAN, APP1 = 0xD9, 0xDA, 0xE1
EXIF = b"Exif\0\0"


def walk_jpeg(data: bytes, position: int = 0) -> Iterator[tuple[int, slice]]:
    """Yield each segment's marker and where its payload lies, to the end of the image."""
    while found := MARKER.search(data, position):
        marker, start = found[0][1], found.end()
        if marker == END:
            yield marker, slice(start, start)
            return
        position = start + int.from_bytes(data[start : start + 2])
        yield marker, slice(start + 2, position)


class JpegReader:
    def __init__(self, stream: IO[bytes]) -> None:
        self._data = data = read_whole(stream)
        # Pillow is shown no EXIF, since it warns about a damaged block.
        parts, self._exif = [data[:2]], b""
        for marker, payload in walk_jpeg(data):
            if marker == APP1 and data[payload].startswith(EXIF):
                self._exif += data[payload].removeprefix(EXIF)
            elif marker != END and payload.stop <= len(data):
                parts.append(data[payload.start - 4 : payload.stop])
                if marker == SCAN:
                    break
        else:
            raise TruncatedError
        self._image = JpegImageFile(BytesIO(b"".join(parts)))
        self.header = Header("jpeg", *self._image.size)

    def read(self, request: Request) -> Decoded:
        if request.at_least is not None:
            sizes = ((self.header.width // scale, self.header.height // scale) for scale in SCALES)
            enough = (size for size in sizes if size[0] * size[1] >= max(request.at_least, 1))
            self._image.draft(None, next(enough, None))
            self.header = Header("jpeg", *self._image.size)
        embedded = pillow.embedded(self._image)
        embedded.add_exif(self._exif)
        return Decoded(self._frames, pillow.color_tags(self._image), embedded)

    def _frames(self, to_srgb: ToSrgb | None) -> Iterator[Frame]:
        image, is_grey = self._image, self._image.mode == "L"
        pixels = np.empty((image.height, image.width, 4), np.uint8)
        stored = np.empty(pixels.shape[:2], np.uint8) if is_grey else pixels
        layout, mode = "CMYK;I" if image.mode == "CMYK" else image.mode, image.mode.replace("RGB", "RGBX")
        samples.decode_into(stored, mode, self._data, "jpeg", layout, "", *image.decoderconfig)
        if is_grey:
            yield Frame(samples.look_up(samples.color_table(samples.greys(8), b"", to_srgb), stored, pixels))
        else:
            yield Frame(samples.finish(pixels, to_srgb, has_alpha=False))
