"""AVIF and HEIC, which share a container."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import IO

import numpy as np
from PIL import ImageSequence
from PIL.AvifImagePlugin import AvifImageFile

from quantize.errors import InputError, how_to_install
from quantize.metadata import exif
from quantize.metadata.boxes import locate_items, walk_boxes
from quantize.model import Box, Frame
from quantize.read import pillow
from quantize.read.base import Decoded, Header, Request, read_whole
from quantize.read.crop import cut_out
from quantize.read.samples import ToSrgb


class AvifReader:
    def __init__(self, stream: IO[bytes]) -> None:
        data, self._exif = read_whole(stream), b""
        self._boxes = {kind: data[at] for kind, at in walk_boxes(data) if kind != b"mdat"}
        # Pillow warns about damaged EXIF and loses all but ASCII from it, so that item is hidden from it.
        for kind, at in walk_boxes(data):
            if kind == b"infe" and data[at][:1] + data[at][8:12] == b"\2Exif":
                self._exif = self._item(data, int.from_bytes(data[at][4:6]))
                data = data[: at.start + 8] + b"skip" + data[at.start + 12 :]
                break
        self._data, self._image = data, AvifImageFile(BytesIO(data))
        self._properties = self._list_properties()
        self._crop = _clean_aperture(self._property(b"clap", is_shared=False), *self._image.size)
        self.header = Header("avif", self._crop.width, self._crop.height, self._image.n_frames)

    def read(self, request: Request) -> Decoded:
        request.check(Header("avif", *self._image.size, self.header.frames))
        tags, embedded = pillow.color_tags(self._image), pillow.embedded(self._image)
        if (code_points := self._property(b"colrnclx")) and not tags.profile:
            tags = tags._replace(code_points=struct.unpack_from(">HH", code_points))
        embedded.exif = exif.bare(self._exif[4 + int.from_bytes(self._exif[:4]) :])
        flags = int.from_bytes(self._property(b"av1C")[2:3])
        storage = replace(pillow.storage(self._image), depth=8 + 2 * (flags & 0x60).bit_count())
        return Decoded(self._frames, tags, embedded, storage=storage, table=pillow.table(self._image))

    def _frames(self, to_srgb: ToSrgb | None) -> Iterator[Frame]:
        area = self._crop.area
        for image in ImageSequence.Iterator(AvifImageFile(BytesIO(self._data))):
            frame = pillow.read_frame(image, to_srgb, [])
            yield cut_out(frame, lambda values: np.ascontiguousarray(values[area]))

    def _list_properties(self) -> list[tuple[bool, bytes]]:
        """Return each property's kind and payload, and whether it is the main image's."""
        listed, take = self._boxes.get(b"ipco", b""), BytesIO(self._boxes.get(b"ipma", bytes(8))).read
        (version, *_, flags), main, own = take(4), int.from_bytes(self._boxes.get(b"pitm", b"")[4:]), []
        for _ in range(min(int.from_bytes(take(4)), 0xFFFF)):
            item, count = int.from_bytes(take(4 if version else 2)), int.from_bytes(take(1))
            numbers = [int.from_bytes(take(1 + flags % 2)) % (128 << 8 * (flags % 2)) for _ in range(count)]
            own += numbers if item == main else []
        return [(number in own, kind + listed[at]) for number, (kind, at) in enumerate(walk_boxes(listed), 1)]

    def _property(self, start: bytes, is_shared: bool = True) -> bytes:
        """Return the main image's, else that of its tiles if `is_shared`, else that of a sequence's track."""
        found = [box for is_own, box in self._properties if is_own]
        found += [box for _, box in self._properties if is_shared]
        in_track = self._boxes.get(b"moov", b"").partition(start)[2]
        return next((box.removeprefix(start) for box in found if box.startswith(start)), in_track)

    def _item(self, data: bytes, wanted: int) -> bytes:
        """Return an item's bytes, from where the `iloc` box says that they lie."""
        for item, is_inline, extents in locate_items(self._boxes[b"iloc"]):
            if item == wanted and len(extents) == 1:
                return (self._boxes.get(b"idat", b"") if is_inline else data)[extents[0]]
        return b""


def _clean_aperture(clap: bytes, width: int, height: int) -> Box:
    """Return the part that is shown. The box gives its size, and its centre's offset, as fractions."""
    if not clap:
        return Box(0, 0, height, width)
    across, down, right, below = (top / bottom for top, bottom in struct.iter_unpack(">iI", clap[:32]))
    box = Box(int(below + (height - down) / 2), int(right + (width - across) / 2), round(down), round(across))
    if min(box) < 0 or box.right > width or box.bottom > height:
        raise InputError("the AVIF's crop lies outside the image")
    return box


class HeicReader(pillow.PillowReader):
    """Reads HEIC. libheif turns the pixels itself, and pillow-heif resets the EXIF orientation to match."""

    def __init__(self, stream: IO[bytes]) -> None:
        try:
            from pillow_heif import HeifImageFile
        except ImportError:
            raise InputError(f"reading HEIC needs {how_to_install('heif', 'pillow-heif')}") from None
        list(walk_boxes(data := read_whole(stream)))
        image = HeifImageFile(BytesIO(data))  # type: ignore[no-untyped-call]
        super().__init__(image, "heic")
        self.storage = replace(self.storage, depth=image.info.get("bit_depth", 8))
        if image.n_frames > 1:
            self.notes.append(f"the main one of {image.n_frames} images")
