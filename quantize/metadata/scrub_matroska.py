"""The places in a WebM or MKV file that tell where it was recorded. Each becomes padding."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO, NamedTuple

from quantize.metadata.jpeg_segments import START
from quantize.metadata.scrub_jpeg import blank_jpeg_metadata
from quantize.metadata.scrub_mp4 import LOCATION_NAME
from quantize.support.storage import Patch

# Elements, as in RFC 9559.
SEGMENT, CLUSTER, VOID, CHECKSUM = 0x18538067, 0x1F43B675, 0xEC, 0xBF
TAGS, TAG, SIMPLE_TAG, TAG_NAME = 0x1254C367, 0x7373, 0x67C8, 0x45A3
ATTACHMENTS, ATTACHED_FILE, FILE_DATA = 0x1941A469, 0x61A7, 0x465C
LONGEST_HEADER = 12  # bytes of an element's kind and size
DEEPEST = 16  # tags within tags; what lies deeper goes unread, so it is removed


class Element(NamedTuple):
    kind: int
    start: int
    payload: int
    stop: int


def matroska_patches(file: IO[bytes], size: int) -> Iterator[Patch]:
    for element in _elements(file, 0, size):
        if element.kind in (TAGS, ATTACHMENTS):
            yield from _within(file, element)
        elif element.kind == VOID:  # editors leave old tags behind there
            yield Patch(element.payload, element.stop)


def _elements(file: IO[bytes], start: int, end: int) -> Iterator[Element]:
    """Yield the elements up to the first that is impossible. A segment gives way to those that it holds."""
    while start < end:
        file.seek(start)
        head = file.read(LONGEST_HEADER).ljust(LONGEST_HEADER, b"\0")
        kind_length = _length(head[0])
        size_length = _length(head[kind_length])
        if kind_length > 4 or size_length > 8:
            return
        kind, payload = int.from_bytes(head[:kind_length]), start + kind_length + size_length
        unknown = (1 << 7 * size_length) - 1  # which a recorder writes, as it cannot go back
        size = int.from_bytes(head[kind_length : kind_length + size_length]) & unknown
        stop = payload if kind == SEGMENT or (kind == CLUSTER and size == unknown) else payload + size
        if payload <= end:
            yield Element(kind, start, payload, min(stop, end))
        start = stop


def _length(first: int) -> int:
    """Return the bytes of the number that starts with this one."""
    return 9 - first.bit_length()


def _within(file: IO[bytes], parent: Element, depth: int = 0) -> list[Patch]:
    """Return the patches for tags or attachments. A checksum over what changes goes too."""
    children, patches = list(_elements(file, parent.payload, parent.stop)), list[Patch]()
    for child in children:
        if depth > DEEPEST or (child.kind == TAG_NAME and LOCATION_NAME.search(_read(file, child))):
            return [_voided(parent)]
        if child.kind in (TAG, SIMPLE_TAG, ATTACHED_FILE):
            patches += _within(file, child, depth + 1)
        elif child.kind == FILE_DATA and _read(file, child, len(START)) == START:
            blanked = blank_jpeg_metadata(cover := _read(file, child))
            patches += [Patch(child.payload, child.stop, blanked)] * (blanked != cover)
    if parent.kind == TAG and patches == [_voided(child) for child in children if child.kind == SIMPLE_TAG]:
        return [_voided(parent)]  # a tag may not be empty
    return patches + [_voided(child) for child in children if patches and child.kind == CHECKSUM]


def _read(file: IO[bytes], element: Element, most: int | None = None) -> bytes:
    file.seek(element.payload)
    return file.read(most or element.stop - element.payload)


def _voided(element: Element) -> Patch:
    length = min(element.stop - element.start - 1, 8)
    size = element.stop - element.start - 1 - length
    return Patch(element.start, element.stop, bytes([VOID]) + (1 << 7 * length | size).to_bytes(length))
