"""AVIF and HEIC, which share a container."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from io import BytesIO
from typing import IO

from PIL import ImageSequence
from PIL.AvifImagePlugin import AvifImageFile

from quantize.errors import InputError
from quantize.metadata import exif
from quantize.metadata.containers import TruncatedError
from quantize.model import Frame
from quantize.read import pillow
from quantize.read.base import Decoded, Header, Request, read_whole
from quantize.read.samples import ToSrgb

# The boxes on the way to the items and their properties, and the bytes in each before the boxes inside it.
PARENTS = {b"meta": 4, b"iinf": 6, b"iprp": 0, b"ipco": 0}


class AvifReader:
    def __init__(self, stream: IO[bytes]) -> None:
        data, self._exif = read_whole(stream), b""
        self._boxes = [(kind, data[at]) for kind, at in walk_boxes(data) if kind != b"mdat"]
        # Pillow warns about damaged EXIF and loses all but ASCII from it, so that item is hidden from it.
        for kind, at in walk_boxes(data):
            if kind == b"infe" and data[at][:1] + data[at][8:12] == b"\2Exif":
                self._exif = self._item(data, int.from_bytes(data[at][4:6]))
                data = data[: at.start + 8] + b"skip" + data[at.start + 12 :]
                break
        self._data, self._image = data, AvifImageFile(BytesIO(data))
        self.header = Header("avif", *self._image.size, self._image.n_frames)

    def read(self, request: Request) -> Decoded:
        tags, embedded = pillow.color_tags(self._image), pillow.embedded(self._image)
        nclx = next((box for kind, box in self._boxes if kind == b"colr" and box[:4] == b"nclx"), None)
        if nclx and not tags.profile:
            tags = tags._replace(code_points=struct.unpack_from(">HH", nclx, 4))
        embedded.exif = exif.bare(self._exif[4 + int.from_bytes(self._exif[:4]) :])
        return Decoded(self._frames, tags, embedded)

    def _frames(self, to_srgb: ToSrgb | None) -> Iterator[Frame]:
        for image in ImageSequence.Iterator(AvifImageFile(BytesIO(self._data))):
            yield pillow.read_frame(image, to_srgb, [])

    def _item(self, data: bytes, wanted: int) -> bytes:
        """Return an item's bytes, from where the `iloc` box says that they lie."""
        take = BytesIO(dict(self._boxes)[b"iloc"]).read
        version, sizes = take(4)[0], [int(digit, 16) for digit in take(2).hex()]
        id_size = 4 if version == 2 else 2
        for _ in range(min(int.from_bytes(take(id_size)), 0xFFFF)):
            fields = (id_size, 2 if version else 0, 2, sizes[2], 2)
            item, method, _, base, count = (int.from_bytes(take(size)) for size in fields)
            extents = BytesIO(take(count * (sizes[0] + sizes[1] + sizes[3])))
            if item == wanted and count == 1:
                _, start, length = (int.from_bytes(extents.read(sizes[at])) for at in (3, 0, 1))
                return (dict(self._boxes).get(b"idat", b"") if method else data)[base + start :][:length]
        return b""


class HeicReader(pillow.PillowReader):
    """libheif turns the pixels itself, and pillow-heif resets the EXIF orientation to match."""

    def __init__(self, stream: IO[bytes]) -> None:
        try:
            from pillow_heif import HeifImageFile
        except ImportError:
            raise InputError("reading HEIC needs the heif extra: pip install pillow-heif") from None
        list(walk_boxes(data := read_whole(stream)))
        image = HeifImageFile(BytesIO(data))  # type: ignore[no-untyped-call]
        super().__init__(image, "heic")
        if image.n_frames > 1:
            self.notes.append(f"the main one of {image.n_frames} images")


def walk_boxes(data: bytes, start: int = 0, end: int | None = None) -> Iterator[tuple[bytes, slice]]:
    """Yield each box's kind and where its payload lies, and refuse a truncated file."""
    end = len(data) if end is None else end
    while start + 8 <= end:
        size, kind = struct.unpack_from(">I4s", data, start)
        payload = start + (16 if size == 1 else 8)
        size = {0: end - start, 1: int.from_bytes(data[start + 8 : payload])}.get(size, size)
        if kind in (b"meta", b"mdat") and start + size > end:
            raise TruncatedError
        if kind in PARENTS:
            yield from walk_boxes(data, payload + PARENTS[kind], min(start + size, end))
        else:
            yield kind, slice(payload, start + size)
        start += max(size, 8)
