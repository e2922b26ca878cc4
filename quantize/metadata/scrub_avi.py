"""The places in an AVI file that tell where it was recorded. Each becomes padding."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import IO

from quantize.metadata.containers import riff_chunk, walk_riff
from quantize.metadata.scrub_mp4 import LOCATION_NAME
from quantize.support.storage import Patch

# Padding, in which cameras and editors leave metadata; XMP and other XML; the lists of Nikon and Pentax;
# and a dashcam's log.
BLANKED = (b"JUNK", b"JUNQ", b"_PMX", b"iXML", b"aXML", b"ncdt", b"hydt", b"pntx", b"SLLT")
PLACE_TAGS = (b"IARL", b"LOCA", b"ICNT")  # the archive's place, the location and the country
CAMERAS_EXIF = b"AVIF"  # starts a `strd` chunk, which is otherwise for the decoder
INSIDE = {b"": (b"AVI ", b"AVIX"), b"AVI ": (b"hdrl",), b"hdrl": (b"strl",)}  # the lists that hold metadata
HEADER = 8  # bytes of a chunk's kind and size


def avi_patches(file: IO[bytes], end: int, start: int = 0, parent: bytes = b"") -> Iterator[Patch]:
    for kind, size in walk_riff(file, start, end):
        payload, head = file.tell(), file.read(4)
        # A file that was written to a pipe has no size of its own.
        stop = end if kind == b"RIFF" and not size else min(payload + size, end)
        name = head if kind in (b"RIFF", b"LIST") else kind
        if name in INSIDE.get(parent, ()):
            yield from avi_patches(file, stop, payload + 4, name)
        elif name in (b"INFO", b"INF0"):
            yield from _in_tags(file, name, payload, stop)
        elif name in BLANKED or LOCATION_NAME.search(name) or (name, head) == (b"strd", CAMERAS_EXIF):
            yield Patch(payload - HEADER, stop, struct.pack("<4sI", b"JUNK", size))


def _in_tags(file: IO[bytes], name: bytes, start: int, stop: int) -> Iterator[Patch]:
    """Yield a shorter list with padding after it, since readers take padding within it for a tag."""
    tags = [
        (kind, file.read(min(size, stop - file.tell()))) for kind, size in walk_riff(file, start + 4, stop)
    ]
    kept = [(kind, value) for kind, value in tags if not (kind in PLACE_TAGS or LOCATION_NAME.search(kind))]
    if kept != tags:
        shorter = riff_chunk(b"LIST", name + b"".join(riff_chunk(*tag) for tag in kept))
        spare = max(stop - start - len(shorter), 0)
        yield Patch(start - HEADER, stop, shorter + struct.pack("<4sI", b"JUNK", spare))
