"""JPEG. Of a phone's multi-picture file this is the first picture; the others are previews and depth."""

from __future__ import annotations

from typing import IO

from PIL.JpegImagePlugin import JpegImageFile

from quantize.read.base import Decoded, Request
from quantize.read.pillow import PillowReader

SCALES = (8, 4, 2)  # the reductions that libjpeg makes while it decodes


class _JpegFile(JpegImageFile):
    def _read_dpi_from_exif(self) -> None:
        """Left out: it warns about damaged EXIF, and makes up 72 dpi where there is none."""


class JpegReader(PillowReader):
    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(_JpegFile(stream), "jpeg")

    def read(self, request: Request) -> Decoded:
        if request.at_least is not None:
            sizes = ((self.header.width // scale, self.header.height // scale) for scale in SCALES)
            enough = (size for size in sizes if size[0] * size[1] >= max(request.at_least, 1))
            if size := next(enough, None):
                self.image.draft(None, size)
        return super().read(request)
