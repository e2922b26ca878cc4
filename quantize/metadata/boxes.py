"""The boxes that AVIF, HEIC, JPEG 2000, MP4 and MOV files are made of."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple, Protocol

from quantize.metadata.containers import TruncatedError

JP2_SIGNATURE = b"\0\0\0\x0cjP  "  # a bare JPEG 2000 codestream has no boxes
# The boxes that are looked into, and the bytes in each before the boxes inside it.
PARENTS = {b"meta": 4, b"iinf": 6, b"iprp": 0, b"jp2h": 0}


class Sliceable(Protocol):
    def __getitem__(self, place: slice, /) -> bytes: ...


class IsoBox(NamedTuple):
    kind: bytes
    start: int
    payload: slice


class Location(NamedTuple):
    """Where the bytes of an item lie."""

    item: int
    is_inline: bool  # in the `idat` box, and else in the file
    extents: list[slice]


def list_boxes(data: Sliceable, start: int, end: int, may_be_cut: bool = False) -> Iterator[IsoBox]:
    """Yield the boxes that follow one another, and refuse a truncated file unless it `may_be_cut`."""
    while start + 8 <= end:
        size, kind = struct.unpack(">I4s", data[start : start + 8])
        payload = start + (16 if size == 1 else 8)
        size = {0: end - start, 1: int.from_bytes(data[start + 8 : payload])}.get(size, size)
        if kind in (b"meta", b"mdat") and start + size > end and not may_be_cut:
            raise TruncatedError
        yield IsoBox(kind, start, slice(payload, min(start + size, end)))
        start += max(size, 8)


def walk_boxes(data: bytes, start: int = 0, end: int | None = None) -> Iterator[tuple[bytes, slice]]:
    """Yield each box's kind and where its payload lies, with its children in place of a parent."""
    for kind, _, payload in list_boxes(data, start, len(data) if end is None else end):
        if kind in PARENTS:
            yield from walk_boxes(data, payload.start + PARENTS[kind], payload.stop)
        else:
            yield kind, payload


def locate_items(iloc: bytes) -> Iterator[Location]:
    take = BytesIO(iloc).read
    version, sizes = take(4)[0], [int(digit, 16) for digit in take(2).hex()]
    id_size, extent_size = 4 if version == 2 else 2, sizes[0] + sizes[1] + sizes[3]
    for _ in range(min(int.from_bytes(take(id_size)), 0xFFFF)):
        fields = (id_size, 2 if version else 0, 2, sizes[2], 2)
        item, method, _, base, count = (int.from_bytes(take(size)) for size in fields)
        listed, extents = BytesIO(stored := take(count * extent_size)), []
        for _ in range(len(stored) // max(extent_size, 1)):
            _, start, length = (int.from_bytes(listed.read(sizes[at])) for at in (3, 0, 1))
            extents.append(slice(base + start, base + start + length))
        yield Location(item, bool(method), extents)
