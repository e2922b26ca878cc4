"""The few tags of an EXIF block that we read and write.

Pillow's reader warns about damaged blocks, which are common, and its writer moves maker notes.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping
from contextlib import suppress

ORIENTATION, ARTIST, COPYRIGHT = 0x0112, 0x013B, 0x8298
X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 0x011A, 0x011B, 0x0128
INCH, CENTIMETRE = 2, 3
EMPTY_EXIF = b"II*\0\x08\0\0\0" + bytes(6)  # one directory, with no entry

Tags = dict[int, bytes | int | float]  # stored as ASCII, SHORT and RATIONAL

_ASCII, _SHORT, _LONG, _RATIONAL = 2, 3, 4, 5
_ENTRY_SIZE = 12
_CAMERA_DIRECTORY = 0x8769
_PIXEL_SIZE = 0xA002, 0xA003  # width and height, in the camera's directory
_BROWSER_DPI = 72
_THUMBNAIL_PLACES = ((0x0201, 0x0202), (0x0111, 0x0117))  # the starts and sizes of a JPEG, or of strips
_DENOMINATOR = 10_000  # holds any whole number of pixels a metre exactly, as dots an inch
_MOST_DPI = (1 << 32) // _DENOMINATOR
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
        elif tag == _CAMERA_DIRECTORY:
            kind, count, data = _LONG, 1, struct.pack(order + "I", value)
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


def shown_size(exif: bytes, size: tuple[int, int]) -> tuple[int, int] | None:
    """Return the size at which browsers show a picture of `size` pixels, if the block makes that another.

    By the HTML standard it is the size that the block declares, where its resolution gives the same.
    """
    tags, starts = read_tags(exif), _numbers(exif, _entries(exif).get(_CAMERA_DIRECTORY))
    camera = dict(_listed(exif, starts[0])) if starts else {}
    declared = [side for tag in _PIXEL_SIZE for side in _numbers(exif, camera.get(tag))]
    dpi = [each for each in map(tags.get, (X_RESOLUTION, Y_RESOLUTION)) if isinstance(each, float)]
    if tags.get(RESOLUTION_UNIT) != INCH or (len(declared), len(dpi)) != (2, 2):
        return None
    shown = declared[0], declared[1]
    sides = zip(size, shown, dpi, strict=True)
    agrees = all(abs(side * _BROWSER_DPI - scaled * each) < each < _MOST_DPI for side, scaled, each in sides)
    return shown if agrees and shown != size else None


def with_pixel_size(tags: Tags, size: tuple[int, int]) -> bytes:
    """Return a new block with `tags`, and a camera's directory that declares only this size."""
    entries = (struct.pack("<HHII", tag, _LONG, 1, side) for tag, side in zip(_PIXEL_SIZE, size, strict=True))
    header = b"II*\0\0\0\0\0"
    camera = struct.pack("<H", len(size)) + b"".join(entries) + bytes(4)
    return with_tags(header + camera, {**tags, _CAMERA_DIRECTORY: len(header)})


def without_orientation(exif: bytes) -> bytes | None:
    """Return `exif` with that one entry cut out and every offset as it was; None if nothing is left."""
    return with_numbers(exif, {ORIENTATION: None}) if _entries(exif).keys() - {ORIENTATION} else None


def with_numbers(exif: bytes, numbers: Mapping[int, int | None]) -> bytes:
    """Return `exif` with those of the tags that it has set anew, or cut out for None. No offset moves."""
    order, changed = _HEADERS[exif[:4]], bytearray(exif)
    for start in (_first_directory(exif), *_numbers(exif, _entries(exif).get(_CAMERA_DIRECTORY))[:1]):
        stored, entries = _listed(exif, start), []
        for tag, entry in stored:
            if tag not in numbers:
                entries.append(entry)
            elif (number := numbers[tag]) is not None:
                kind, layout = (_SHORT, "H2x") if number <= 0xFFFF else (_LONG, "I")
                entries.append(struct.pack(order + "HHI" + layout, tag, kind, 1, number))
        if stored:
            end = start + 2 + _ENTRY_SIZE * len(stored)
            link = exif[end : end + 4]
            directory = struct.pack(order + "H", len(entries)) + b"".join(entries) + link
            changed[start : end + len(link)] = directory.ljust(end + len(link) - start, b"\0")
    return bytes(changed)


def without_thumbnail(exif: bytes) -> bytes:
    """Return `exif` without the directory that follows its first, and with that one's picture wiped."""
    order, first = _HEADERS[exif[:4]], _first_directory(exif)
    link = first + 2 + _ENTRY_SIZE * len(_listed(exif, first))
    if first < 8 or link + 4 > len(exif):
        return exif
    (second,) = struct.unpack_from(order + "I", exif, link)
    entries, changed = dict(_listed(exif, second)), bytearray(exif)
    changed[link : link + 4] = bytes(4)
    for tags in _THUMBNAIL_PLACES:
        starts, sizes = (_numbers(exif, entries.get(tag)) for tag in tags)
        if not (starts and sizes):
            continue
        start, end = min(starts), min(starts) + sum(sizes)
        # A wrong offset must not wipe other tags.
        is_clear_of_first = start > link + 3 or 8 <= start <= end <= first
        if is_clear_of_first and (start > second or exif.startswith(b"\xff\xd8", start)):
            changed[start:end] = bytes(end - start) if end < len(changed) else b""
    return bytes(changed)


def _first_directory(exif: bytes) -> int:
    return int(struct.unpack_from(_HEADERS[exif[:4]] + "I", exif, 4)[0])


def _entries(exif: bytes) -> dict[int, bytes]:
    return dict(_listed(exif, _first_directory(exif)))


def _listed(exif: bytes, start: int) -> list[tuple[int, bytes]]:
    """Return the tags and whole entries of the directory at `start`. One inside the header has none."""
    order, entries = _HEADERS[exif[:4]], []
    with suppress(struct.error):
        for index in range(struct.unpack_from(order + "H", exif, start)[0] if start >= 8 else 0):
            (entry,) = struct.unpack_from(f"{_ENTRY_SIZE}s", exif, start + 2 + _ENTRY_SIZE * index)
            entries.append((struct.unpack_from(order + "H", entry)[0], entry))
    return entries


def _numbers(exif: bytes, entry: bytes | None) -> tuple[int, ...]:
    """Return the values of an entry that holds offsets or sizes; none if it is absent or damaged."""
    order = _HEADERS[exif[:4]]
    with suppress(struct.error):
        kind, count, start = struct.unpack(order + "2xHII", entry or b"")
        layout = f"{order}{count}{'H' if kind == _SHORT else 'I'}"
        if entry and struct.calcsize(layout) <= 4:
            return struct.unpack_from(layout, entry, 8)
        return struct.unpack_from(layout, exif, start)
    return ()
