"""The framing of PNG, GIF and WebP files: how they split into chunks, and how one is written."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator
from typing import IO, NamedTuple

import deflate

from quantize.errors import InputError

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
GREY, RGB, INDEXED, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6  # PNG's colour types

GIF_IMAGE, GIF_EXTENSION, GIF_TRAILER = b",", b"!", b";"
GIF_CONTROL, GIF_COMMENT = b"!\xf9", b"!\xfe"
GIF_LOOPS = (b"!\xff\x0bNETSCAPE2.0", b"!\xff\x0bANIMEXTS1.0")

# Bits of the first byte of WebP's VP8X chunk.
WEBP_ANIMATION, WEBP_XMP, WEBP_EXIF, WEBP_ALPHA, WEBP_PROFILE = 0x02, 0x04, 0x08, 0x10, 0x20


class TruncatedError(InputError):
    def __init__(self, message: str = "the file is truncated") -> None:  # unpickling passes the message
        super().__init__(message)


def read_exactly(stream: IO[bytes], size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise TruncatedError
    return data


class PngChunk(NamedTuple):
    kind: bytes
    start: int  # of the payload
    size: int

    def read(self, stream: IO[bytes]) -> bytes | None:
        """Return the payload, or None if it fails its checksum."""
        stream.seek(self.start)
        data = read_exactly(stream, self.size)
        return data if stream.read(4) == _png_checksum(self.kind, data) else None


def walk_png(stream: IO[bytes]) -> Iterator[PngChunk]:
    """Yield the whole chunks before IEND, without reading their payloads."""
    end, position = stream.seek(0, os.SEEK_END), len(PNG_SIGNATURE)
    while position + 12 <= end:
        stream.seek(position)
        size, kind = struct.unpack(">I4s", stream.read(8))
        if kind == b"IEND" or not kind.isalpha() or position + 12 + size > end:
            return
        yield PngChunk(kind, position + 8, size)
        position += 12 + size


def png_chunk(kind: bytes, data: bytes | memoryview) -> bytes:
    return struct.pack(">I4s", len(data), kind) + data + _png_checksum(kind, data)


def _png_checksum(kind: bytes, data: bytes | memoryview) -> bytes:
    return struct.pack(">I", deflate.crc32(data, deflate.crc32(kind)))


def gif_table_size(flags: int) -> int:
    """Return the bytes in the colour table that a screen or image descriptor announces."""
    return 6 << (flags & 7) if flags & 0x80 else 0


def walk_gif(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield the header with its colour table, then each extension and image before the trailer."""
    stream.seek(0)
    screen = read_exactly(stream, 13)
    yield screen + read_exactly(stream, gif_table_size(screen[10]))
    while (introducer := stream.read(1)) not in (b"", GIF_TRAILER):
        if introducer == GIF_IMAGE:
            head = read_exactly(stream, 9)
            head += read_exactly(stream, gif_table_size(head[8]) + 1)
        elif introducer == GIF_EXTENSION:
            head = read_exactly(stream, 1)
        else:
            continue  # some writers pad between blocks
        parts = [introducer, head, read_exactly(stream, 1)]
        while size := parts[-1][-1]:
            parts.append(read_exactly(stream, size + 1))
        yield b"".join(parts)


def gif_extension(label: bytes, data: bytes) -> bytes:
    pieces = (data[start : start + 255] for start in range(0, len(data), 255))
    return label + b"".join(bytes([len(piece)]) + piece for piece in pieces) + b"\0"


def gif_extension_data(block: bytes) -> bytes:
    pieces, position = [], 2
    while size := block[position]:
        pieces.append(block[position + 1 : position + 1 + size])
        position += 1 + size
    return b"".join(pieces)


def walk_riff(stream: IO[bytes], start: int, end: int) -> Iterator[tuple[bytes, int]]:
    """Yield each chunk's kind and size, with the stream at its payload."""
    while start + 8 <= end:
        stream.seek(start)
        kind, size = struct.unpack("<4sI", read_exactly(stream, 8))
        yield kind, size
        start += 8 + size + size % 2


def walk_webp(stream: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    stream.seek(4)
    end = 8 + int.from_bytes(stream.read(4), "little")
    if end > stream.seek(0, os.SEEK_END):
        raise TruncatedError
    return walk_riff(stream, 12, end)


def riff_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack("<4sI", kind, len(data)) + data + bytes(len(data) % 2)


def webp_file(chunks: list[bytes]) -> bytes:
    return riff_chunk(b"RIFF", b"".join([b"WEBP", *chunks]))
