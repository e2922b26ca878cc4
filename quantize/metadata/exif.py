"""The few tags of an EXIF block's first directory that we read and write.

Pillow's reader warns about damaged blocks, which are common, and its writer moves maker notes.
"""

from __future__ import annotations

import math
import struct
from contextlib import suppress

ORIENTATION, ARTIST, COPYRIGHT = 0x0112, 0x013B, 0x8298
X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 0x011A, 0x011B, 0x0128
INCH, CENTIMETRE = 2, 3

Tags = dict[int, bytes | int | float]  # stored as ASCII, SHORT and RATIONAL

_ASCII, _SHORT, _LONG, _RATIONAL = 2, 3, 4, 5
_ENTRY_SIZE = 12
_DENOMINATOR = 10_000  # holds any whole number of pixels a metre exactly, as dots an inch
_HEADERS = {b"II*\0": "<", b"MM\0*": ">"}


def bare(exif: bytes) -> bytes | None:
    """Return the TIFF structure without JPEG's prefix, or None if there is none."""
    exif = exif.removeprefix(b"Exif\0\0")
    return exif if exif[:4] in _HEADERS and len(exif) >= 8 else None


def read_tags(exif: bytes) -> Tags:
    """Return the text and numbers of the first directory, leaving out what is damaged."""
    order, tags = _HEADERS[exif[:4]], Tags()
    for tag, entry in _entries(exif).items():
        if tag not in (ORIENTATION, ARTIST, COPYRIGHT, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT):
            continue
        kind, count, number = struct.unpack_from(order + "HII", entry, 2)
        if kind == _ASCII:
            text = entry[8 : 8 + count] if count <= 4 else exif[number : number + count]
            # A notice may have a second part, for the editor. More than that is a wrong count, which
            # would run on into the camera's data.
            parts = text.rstrip(b"\0").split(b"\0")
            tags[tag] = b"\0".join(parts) if tag == COPYRIGHT and len(parts) == 2 else parts[0]
        elif kind in (_SHORT, _LONG):
            tags[tag] = struct.unpack_from(order + "H", entry, 8)[0] if kind == _SHORT else number
        elif kind == _RATIONAL:
            with suppress(struct.error, ZeroDivisionError):
                numerator, denominator = struct.unpack_from(order + "II", exif, number)
                tags[tag] = numerator / denominator
    return tags


def with_tags(exif: bytes | None, tags: Tags) -> bytes:
    """Return `exif`, or a new block, with `tags` set. The directory is appended, so no offset moves."""
    if not tags:
        return exif or b""
    entries = _entries(exif) if exif else {}
    exif = exif + bytes(len(exif) % 2) if exif else b"II*\0\0\0\0\0"
    order, values = _HEADERS[exif[:4]], b""
    values_start = len(exif) + 2 + _ENTRY_SIZE * len(entries.keys() | tags.keys()) + 4
    for tag, value in sorted(tags.items()):
        if isinstance(value, bytes):
            kind, count, data = _ASCII, len(value) + 1, value + b"\0"
        elif isinstance(value, int):
            kind, count, data = _SHORT, 1, struct.pack(order + "H", value)
        else:
            numerator = round(value * _DENOMINATOR)
            common = math.gcd(numerator, _DENOMINATOR)
            kind, count = _RATIONAL, 1
            data = struct.pack(order + "II", numerator // common, _DENOMINATOR // common)
        if len(data) > 4:
            values += bytes(len(values) % 2)
            data, values = struct.pack(order + "I", values_start + len(values)), values + data
        entries[tag] = struct.pack(order + "HHI4s", tag, kind, count, data)
    directory = struct.pack(order + "H", len(entries)) + b"".join(entries[tag] for tag in sorted(entries))
    return exif[:4] + struct.pack(order + "I", len(exif)) + exif[8:] + directory + bytes(4) + values


def without_orientation(exif: bytes) -> bytes | None:
    """Return `exif` with that one entry cut out and every offset as it was; None if nothing is left."""
    entries = _entries(exif)
    removed = entries.pop(ORIENTATION, None)
    if not entries:
        return None
    if removed is None:
        return exif
    order = _HEADERS[exif[:4]]
    (start,) = struct.unpack_from(order + "I", exif, 4)
    end = start + 2 + _ENTRY_SIZE * (len(entries) + 1)
    directory = struct.pack(order + "H", len(entries)) + b"".join(entries.values())
    return exif[:start] + directory + exif[end : end + 4] + bytes(_ENTRY_SIZE) + exif[end + 4 :]


def _entries(exif: bytes) -> dict[int, bytes]:
    order, entries = _HEADERS[exif[:4]], {}
    with suppress(struct.error):
        (start,) = struct.unpack_from(order + "I", exif, 4)
        for index in range(struct.unpack_from(order + "H", exif, start)[0]):
            (entry,) = struct.unpack_from(f"{_ENTRY_SIZE}s", exif, start + 2 + _ENTRY_SIZE * index)
            entries[struct.unpack_from(order + "H", entry)[0]] = entry
    return entries
