"""The framing of a JPEG: its segments, whether its scans are all there, and where a photo ends."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

MARKER = re.compile(rb"\xff[^\0\x01\xd0-\xd8\xff]")  # one that is followed by a length, or the end
PIECE_SIZE = 1 << 16
START = b"\xff\xd8\xff"
END, SCAN, APP1, APP2 = 0xD9, 0xDA, 0xE1, 0xE2
FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
SEQUENTIAL_HUFFMAN, PROGRESSIVE = (0xC0, 0xC1), (0xC2, 0xCA)
EXIF = b"Exif\0\0"
PICTURE_INDEX = re.compile(rb"MPF\0.*(\xb0\x02\0\x07|\x02\xb0\x07\0)", re.DOTALL)  # only the main one has it
XMP_ATTACHMENTS = re.compile(rb"http://ns\.adobe\.com/.*(Container|hdrgm|GDepth|GCamera)", re.DOTALL)


class Segment(NamedTuple):
    marker: int
    payload: bytes
    start: int
    end: int


def walk_jpeg(data: bytes | bytearray, position: int = 0) -> Iterator[Segment]:
    """Yield the whole segments of one image."""
    while found := MARKER.match(data, position) or MARKER.search(data, _skip_coded(data, position)):
        marker, start = found[0][1], found.end()
        position = start if marker == END else start + int.from_bytes(data[start : start + 2])
        if position > len(data):
            return
        yield Segment(marker, bytes(data[start + 2 : position]), found.start(), position)
        if marker == END:
            return


def _skip_coded(data: bytes | bytearray, position: int) -> int:
    """Pass over coded data, in which a zero follows each 0xFF. A pattern takes several times as long."""
    while len(piece := np.frombuffer(data[position : position + PIECE_SIZE + 1], np.uint8)) > 1:
        is_marker = (piece[:-1] == 0xFF) & (piece[1:] > 0)
        if is_marker[first := int(is_marker.argmax())]:
            return position + first
        position += PIECE_SIZE
    return len(data)


def declared_size(data: bytes, position: int = 0) -> tuple[int, int]:
    """Return the width and height of an image."""
    frame = next((part.payload for part in walk_jpeg(data, position) if part.marker in FRAMES), b"")
    height, width = struct.unpack_from(">HH", frame.ljust(5, b"\0"), 1)
    return width, height


def area(data: bytes, position: int = 0) -> int:
    return math.prod(declared_size(data, position))


def has_every_scan(segments: list[Segment]) -> bool:
    """Whether each coefficient of each component is given down to its last bit."""
    frame = next(part for part in segments if part.marker in FRAMES)
    missing = {(component, number) for component in frame.payload[6::3] for number in range(64)}
    for scan in (part.payload for part in segments if part.marker == SCAN):
        first, last, bits = scan[-3:] if frame.marker in PROGRESSIVE else (0, 63, 0)
        if bits % 16 == 0:
            missing -= {
                (component, number) for component in scan[1:-3:2] for number in range(first, last + 1)
            }
    return not missing


def photo_ends(data: bytes) -> Iterator[int]:
    """Yield where each photo ends that another follows. A camera's previews and maps are part of theirs."""
    start = 0
    while photo := list(walk_jpeg(data, start)):
        end, has_exif = photo[-1].end, _has_exif(photo)
        announces = _has_index(photo) or any(XMP_ATTACHMENTS.match(part.payload) for part in photo)
        while data.startswith(START, end) and (other := list(walk_jpeg(data, end))):
            is_preview = has_exif and not _has_exif(other) and area(data, end) < area(data, start)
            if _has_index(other) or not (announces or is_preview):
                break
            end = other[-1].end
        yield (start := end)


def _has_exif(segments: list[Segment]) -> bool:
    return any(part.marker == APP1 and part.payload.startswith(EXIF) for part in segments)


def _has_index(segments: list[Segment]) -> bool:
    return any(part.marker == APP2 and PICTURE_INDEX.match(part.payload) for part in segments)
