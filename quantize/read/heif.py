"""AVIF and HEIC, which share a container."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from typing import IO

from quantize.errors import InputError
from quantize.metadata import exif
from quantize.metadata.containers import TruncatedError
from quantize.metadata.embedded import Embedded
from quantize.read.color import ColorTags
from quantize.read.pillow import PillowReader

# The boxes on the way to the image's properties, and the bytes in each before the boxes inside it.
PATH_TO_PROPERTIES = {b"meta": 4, b"iprp": 0, b"ipco": 0}


class AvifReader(PillowReader):
    def __init__(self, stream: IO[bytes]) -> None:
        from PIL.AvifImagePlugin import AvifImageFile

        self._code_points = _inspect(stream)
        image = AvifImageFile(stream)
        self._exif = image._decoder.get_info()[4]
        super().__init__(image, "avif")

    def color_tags(self) -> ColorTags:
        tags = super().color_tags()
        return tags if tags.profile else ColorTags(code_points=self._code_points)

    def embedded(self) -> Embedded:
        # Pillow rewrites the EXIF to hold the container's orientation, and loses all but ASCII in doing so.
        found = super().embedded()
        found.exif = exif.bare(self._exif or b"")
        return found


class HeicReader(PillowReader):
    """libheif turns the pixels itself, and pillow-heif resets the EXIF orientation to match."""

    def __init__(self, stream: IO[bytes]) -> None:
        try:
            from pillow_heif import HeifImageFile
        except ImportError:
            raise InputError("reading HEIC needs the heif extra: pip install pillow-heif") from None
        _inspect(stream)
        image = HeifImageFile(stream)  # type: ignore[no-untyped-call]
        super().__init__(image, "heic")
        if image.n_frames > 1:
            self.notes.append(f"the main one of {image.n_frames} images")


def _inspect(stream: IO[bytes]) -> tuple[int, int] | None:
    """Refuse a truncated file, and return the main image's colour code points, which come first."""
    found = list(_code_points(stream, 0, stream.seek(0, os.SEEK_END)))
    stream.seek(0)
    return found[0] if found else None


def _code_points(stream: IO[bytes], start: int, end: int) -> Iterator[tuple[int, int]]:
    while start + 16 <= end:
        stream.seek(start)
        head = stream.read(16)
        size, kind = struct.unpack_from(">I4s", head)
        size = {0: end - start, 1: int.from_bytes(head[8:])}.get(size, size)
        if kind in (b"meta", b"mdat") and start + size > end:
            raise TruncatedError
        if kind in PATH_TO_PROPERTIES:
            yield from _code_points(stream, start + 8 + PATH_TO_PROPERTIES[kind], min(start + size, end))
        elif head[4:12] == b"colrnclx":
            yield struct.unpack_from(">HH", head, 12)
        start += max(size, 8)
