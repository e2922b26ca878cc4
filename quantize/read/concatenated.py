"""Several images in one stream, as ffmpeg pipes them or `cat` joins them."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

import numpy as np

from quantize.metadata import containers
from quantize.read.base import read_whole
from quantize.read.identify import HEAD_SIZE, SIGNATURES

PNM_HEADER = rb"P([1-6f])" + rb"(?:\s|#[^\r\n]*+)++([-+.\de]++)" * 2 + rb"(?:\s|#[^\r\n]*+)"
PNM_MAXIMUM = rb"(?:\s|#[^\r\n]*+)*+([-+.\de]++)\s"
PLAIN_PNM_BODY = rb"(?:[^#P]++|#[^\r\n]*+)*+"
PIECE_SIZE = 1 << 16  # bytes read at a time; a header fits in one
QOI_SEAM, JPEG_SEAM = b"\0\0\0\0\0\0\0\1qoif", b"\xff\xd9\xff\xd8\xff"  # an end, then a start
JPEG2000_SEAMS = b"\xff\xd9\0\0\0\x0cjP  ", b"\xff\xd9\xff\x4f\xff\x51"  # in boxes, and bare
TGA_FOOTER = rb"(?:\xef\x01.{493})?.{8}TRUEVISION-XFILE\.\0"  # with the extension area before it
PCX_HEADER_SIZE, PCX_RUN, PCX_TABLE_SIZE = 128, 0xC0, 769


def split_images(stream: IO[bytes], format: str) -> Iterator[slice]:
    """Yield where each image lies. Bytes that start no image of that format belong to the one before."""
    size, start = stream.seek(0, os.SEEK_END), 0
    ends = _jpeg_ends(stream) if format == "jpeg" else None
    while format in _ENDS or ends:
        end = next(ends, size) if ends else start + _ENDS[format](_From(stream, start))  # type: ignore[arg-type]
        stream.seek(min(max(end, start), size))
        head = stream.read(HEAD_SIZE)
        following = head.lstrip() if format == "pnm" else head
        if end <= start or not re.match(SIGNATURES[format], following, re.DOTALL):
            break
        yield slice(start, end)
        start = end + len(head) - len(following)
    yield slice(start, size)


class _From:
    """A stream from some position on."""

    def __init__(self, stream: IO[bytes], start: int) -> None:
        self._stream, self._start, self.read = stream, start, stream.read
        stream.seek(start)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._stream.seek(offset + self._start * (whence == os.SEEK_SET), whence) - self._start

    def tell(self) -> int:
        return self._stream.tell() - self._start


def _png_end(stream: IO[bytes]) -> int:
    return max((start + size + 4 for _, start, size in containers.walk_png(stream)), default=0) + 12


def _gif_end(stream: IO[bytes]) -> int:
    with suppress(containers.TruncatedError):
        for _ in containers.walk_gif(stream):
            pass
    return stream.tell()


def _find(stream: IO[bytes], text: bytes) -> int | None:
    """Return where `text` first ends."""
    stream.seek(0)
    data = b""
    while more := stream.read(PIECE_SIZE):
        values = np.frombuffer(data := data[-len(text) :] + more, np.uint8)
        # Two bytes rule out nearly every piece, at several times the speed of `find`.
        if ((values[:-1] == text[-3]) & (values[1:] == text[-2])).any() and text in data:
            return stream.tell() - len(data) + data.index(text) + len(text)
    return None


def _pnm_end(stream: IO[bytes]) -> int:
    head = stream.read(PIECE_SIZE)
    if not (header := re.match(PNM_HEADER, head)):
        return 0
    kind, width, height = header[1], int(header[2]), int(header[3])
    if kind in b"123":
        body = re.compile(PLAIN_PNM_BODY).match(head + stream.read(), header.end())
        return body.end() if body else 0
    if kind == b"4":
        return header.end() + (width + 7) // 8 * height
    if not (maximum := re.compile(PNM_MAXIMUM).match(head, header.end())):
        return 0
    sample_bytes = 4 if kind == b"f" else 1 + (int(maximum[1]) > 255)
    return maximum.end() + width * height * sample_bytes * (3 if kind == b"6" else 1)


def _jpeg2000_end(stream: IO[bytes]) -> int:
    seam = JPEG2000_SEAMS[stream.read(1) == b"\xff"]
    return (_find(stream, seam) or 0) - len(seam[2:])


def _tiff_end(stream: IO[bytes]) -> int:
    from quantize.read.tiff import single_page_end

    return single_page_end(stream)


def _tga_end(stream: IO[bytes]) -> int:
    label, has_table, kind, entries, entry_bits, width, height, bits = struct.unpack(
        "<3B2xHB4x2HB", stream.read(17)
    )
    end, pixel_bytes = 18 + label + has_table * entries * -(-entry_bits // 8), -(-bits // 8)
    left = width * height
    if kind < 8:  # not packed
        end, left = end + -(-width * bits // 8) * height, 0
    while left > 0:
        stream.seek(end)
        if not (data := stream.read(PIECE_SIZE)):
            return 0
        at, size = 0, len(data)
        while left > 0 and at < size:
            count = (data[at] & 127) + 1
            at, left = at + 1 + pixel_bytes * (1 if data[at] > 127 else count), left - count
        end += at
    stream.seek(end)
    footer = re.match(TGA_FOOTER, stream.read(PIECE_SIZE), re.DOTALL)
    return int(end + (footer.end() if footer else 0))


def _pcx_end(stream: IO[bytes]) -> int:
    top, bottom, planes, row_bytes = struct.unpack(
        "<6xH2xH53xBH60x", containers.read_exactly(stream, PCX_HEADER_SIZE)
    )
    end, left = PCX_HEADER_SIZE, (bottom - top + 1) * planes * row_bytes
    while left > 0:
        stream.seek(end)
        data = np.frombuffer(stream.read(PIECE_SIZE), np.uint8)
        if not len(data):
            return 0
        # A high byte is a count, and the next is its value. So of several high bytes, every other one counts.
        places = np.arange(len(data))
        is_count = (places - np.maximum.accumulate(np.where(data < PCX_RUN, places, -1))) % 2 == 1
        codes = np.flatnonzero(np.append(True, ~is_count[:-1]))
        totals = np.where(is_count, data - PCX_RUN, 1)[codes].cumsum(dtype=np.int64)
        last = min(int(np.searchsorted(totals, left)), len(codes) - 1)
        end, left = end + int(codes[last] + 1 + is_count[codes[last]]), left - int(totals[last])
    stream.seek(end)
    return end + PCX_TABLE_SIZE * (stream.read(1) == b"\x0c")


def _jpeg_ends(stream: IO[bytes]) -> Iterator[int]:
    from quantize.metadata.jpeg_segments import photo_ends

    return photo_ends(read_whole(stream) if _find(stream, JPEG_SEAM) else b"")


_ENDS: dict[str, Callable[[IO[bytes]], int]] = {
    "png": _png_end,
    "gif": _gif_end,
    "pnm": _pnm_end,
    "jpeg2000": _jpeg2000_end,
    "tiff": _tiff_end,
    "tga": _tga_end,
    "pcx": _pcx_end,
    "qoi": lambda stream: (_find(stream, QOI_SEAM) or 0) - len(b"qoif"),
    "webp": lambda stream: 8 + int.from_bytes(stream.read(8)[4:], "little"),
    "bmp": lambda stream: int.from_bytes(stream.read(6)[2:], "little"),
}
