"""The boxes that AVIF, HEIC and JPEG 2000 files are made of."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from quantize.metadata.containers import TruncatedError

# The boxes that are looked into, and the bytes in each before the boxes inside it.
PARENTS = {b"meta": 4, b"iinf": 6, b"iprp": 0, b"jp2h": 0}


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
