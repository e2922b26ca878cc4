"""JPEG. Of a phone's multi-picture file this is the first picture; the others are previews and depth."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO

from PIL.JpegImagePlugin import JpegImageFile

from quantize.metadata.containers import TruncatedError
from quantize.metadata.jpeg_segments import (
    APP1,
    END,
    EXIF,
    SCAN,
    SEQUENTIAL_HUFFMAN,
    has_every_scan,
    walk_jpeg,
)
from quantize.model import Frame, Storage
from quantize.read import pillow
from quantize.read.base import Decoded, Header, Request, StrictStream, read_whole
from quantize.read.samples import ToSrgb

SCALES = (8, 4, 2)  # the reductions that libjpeg makes while it decodes
# libjpeg takes the end marker as leave to fill in the rest of a scan with grey. Given these bytes in its
# place, which it may read ahead into, it asks for more unless the scan is whole.
READ_AHEAD = b"\xff\0" * 8


class JpegReader:
    def __init__(self, stream: IO[bytes]) -> None:
        data = read_whole(stream)
        # Pillow is shown no EXIF, since it warns about a damaged block.
        head, self._exif = [data[:2]], b""
        for marker, payload, start, end in walk_jpeg(data):
            if marker == APP1 and payload.startswith(EXIF):
                self._exif += payload.removeprefix(EXIF)
            elif marker != END:
                head.append(data[start:end])
                if marker == SCAN:
                    break
        else:
            raise TruncatedError
        self._data = b"".join([*head, memoryview(data)[end:]])
        self._least_size: tuple[int, int] | None = None
        self._image = self._open()
        self.header = Header("jpeg", *self._image.size)

    def read(self, request: Request) -> Decoded:
        if request.at_least is not None:
            sizes = ((self.header.width // scale, self.header.height // scale) for scale in SCALES)
            enough = (size for size in sizes if size[0] * size[1] >= max(request.at_least, 1))
            self._least_size = next(enough, None)
            self._image = self._open()
            self.header = Header("jpeg", *self._image.size)
        self._expose_a_cut()
        embedded, table = pillow.embedded(self._image), pillow.table(self._image)
        embedded.add_exif(self._exif)
        storage = Storage("grey" if table else "color", is_lossy=True)
        return Decoded(self._frames, pillow.color_tags(self._image), embedded, storage=storage, table=table)

    def _expose_a_cut(self) -> None:
        """Refuse a file that lacks scans. Of one with a single scan, let the decoder find the end."""
        segments = list(walk_jpeg(self._data))
        first = [part.marker for part in segments].index(SCAN)
        has_every_component = segments[first].payload[0] == len(self._image.getbands())
        if has_every_component and any(part.marker in SEQUENTIAL_HUFFMAN for part in segments):
            end = next((part.start for part in segments[first + 1 :]), len(self._data))
            while self._data[end - 1] == 0xFF:  # fill bytes
                end -= 1
            self._data = self._data[:end] + READ_AHEAD
        elif not has_every_scan(segments):
            raise TruncatedError

    def _frames(self, to_srgb: ToSrgb | None) -> Iterator[Frame]:
        yield pillow.read_frame(self._open(), to_srgb, [])

    def _open(self) -> JpegImageFile:
        """Return the image unloaded, so that no one but its user holds Pillow's copy of the pixels."""
        image = JpegImageFile(StrictStream(self._data))
        image.draft(None, self._least_size)
        return image
