"""The places in an MP4 or MOV file that tell where it was recorded. Only the index is read."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from itertools import islice, repeat, takewhile
from typing import IO

from quantize.errors import InputError
from quantize.metadata.boxes import IsoBox, Sliceable, list_boxes
from quantize.metadata.jpeg_segments import START
from quantize.metadata.scrub_jpeg import blank_jpeg_metadata
from quantize.support.storage import Patch

# XMP, makers' blocks and dashcams' logs. Editors also leave old metadata behind in free space.
BLANKED = (b"uuid", b"XMP_", b"sefd", b"udat", b"gps ", b"gps0", b"GPS ", b"free", b"skip")
# The `uuid` boxes that players read: the projection of a 360° video, and the header of a protected one.
PLAYED_UUIDS = tuple(
    map(bytes.fromhex, ("ffcc8263f8554a938814587a02521fdd", "d08a4f1810f34a82b6c832d8aba183d3"))
)
# User data stays only if it is known, since cameras put EXIF and GPS there under names of their own.
HARMLESS_USER_DATA = re.compile(
    rb"\xa9...|name|tnam|titl|auth|perf|cprt|dscp|gnre|albm|yrrc|kywd|rtng|clsf"  # texts
    rb"|chpl|kind|tsel|strk|tagc|hnti|hinf|LOOP|SelO|AllF|WLOC"  # chapters, the roles of tracks, and playback
)
LOCATION_NAME = re.compile(rb"location|gps|xyz|latitude|longitude|exif|xmp", re.IGNORECASE)
# The sample formats of GoPro, 360° cameras, Sony, DJI and Parrot, which log a position many times a second.
LOCATION_TRACKS = (b"gpmd", b"camm", b"rtmd", b"djmd", b"mett")
APPLE_TRACK = b"mebx"  # which lists what it logs by name
CANON_RAW = b"ftypcrx "  # made of the same boxes, and unreadable without its own
HEADER = 8  # bytes of a box's size and kind


def mp4_patches(file: IO[bytes], size: int) -> Iterator[Patch]:
    """Yield what to overwrite; nothing unless the file is an MP4 or MOV."""
    data = _FileSlices(file)
    boxes = _inside(data, slice(0, size))
    if data[4:12] == CANON_RAW or all(box.kind != b"moov" for box in boxes):
        return
    media = [box.payload for box in boxes if box.kind == b"mdat"]
    yield from _patches(data, boxes, None if any(box.kind == b"moof" for box in boxes) else media)


class _FileSlices:
    """Reads the slices of a file as they are asked for."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def __getitem__(self, place: slice) -> bytes:
        self._file.seek(place.start)
        return self._file.read(max(0, place.stop - place.start))


def _inside(data: Sliceable, place: slice, skip: int = 0) -> list[IsoBox]:
    """Return the boxes in `place`, up to the first whose size is impossible."""
    boxes = list_boxes(data, place.start + skip, place.stop, may_be_cut=True)
    return list(takewhile(lambda box: box.payload.start <= box.payload.stop, boxes))


def _patches(data: Sliceable, boxes: list[IsoBox], media: list[slice] | None) -> Iterator[Patch]:
    """Yield the patches within `boxes`. `media` is where samples lie, or None if the file is fragmented."""
    for box in boxes:
        start = box.payload.start
        if box.kind in (b"moov", b"trak", b"mdia"):
            yield from _patches(data, _inside(data, box.payload), media)
        elif box.kind == b"minf":
            yield from _logged_positions(data, box, media)
        elif box.kind == b"meta":
            yield from _in_tags(data, box)
        elif box.kind == b"udta":
            for item in _inside(data, box.payload):
                if item.kind == b"meta":
                    yield from _in_tags(data, item)
                elif LOCATION_NAME.search(item.kind) or not HARMLESS_USER_DATA.fullmatch(item.kind):
                    yield _blanked(item)
        elif box.kind in BLANKED and data[start : start + 16] not in PLAYED_UUIDS:
            yield _blanked(box)


def _blanked(box: IsoBox) -> Patch:
    return Patch(box.start, box.payload.stop, _free(box.payload.stop - box.start))


def _free(size: int) -> bytes:
    """Return the header of so many bytes of free space."""
    return struct.pack(">I4s", size, b"free") if size < 1 << 32 else struct.pack(">I4sQ", 1, b"free", size)


def _in_tags(data: Sliceable, meta: IsoBox) -> Iterator[Patch]:
    """Yield the patches for a `meta` box, in which titles and the like stay."""
    # MP4 has a version and flags before the boxes, and QuickTime does not.
    has_version = data[meta.payload.start : meta.payload.start + 4] == bytes(4)
    boxes = _inside(data, meta.payload, 4 * has_version)
    if all(box.kind != b"ilst" for box in boxes):
        yield _blanked(meta)
        return
    keys = (key for box in boxes if box.kind == b"keys" for key in _inside(data, box.payload, 8))
    names = {number.to_bytes(4): data[key.payload] for number, key in enumerate(keys, 1)}
    for box in boxes:
        if box.kind == b"ilst":
            # Free space is not allowed among the items, so it follows the shortened list.
            items = b"".join(_kept_tag(data, item, names) for item in _inside(data, box.payload))
            shorter = struct.pack(">I4s", HEADER + len(items), box.kind) + items
            spare = box.payload.stop - box.start - len(shorter)
            yield Patch(box.start, box.payload.stop, shorter + _free(spare) if spare >= HEADER else shorter)
        elif box.kind not in (b"hdlr", b"mhdr", b"keys", b"ctry", b"lang"):
            yield _blanked(box)


def _kept_tag(data: Sliceable, item: IsoBox, names: dict[bytes, bytes]) -> bytes:
    """Return an item of a list of tags, or nothing if it is a location. A cover loses its own metadata."""
    parts = _inside(data, item.payload)
    own_names = (data[part.payload] for part in parts if part.kind == b"name")
    if any(map(LOCATION_NAME.search, (names.get(item.kind, item.kind), *own_names))):
        return b""
    kept = bytearray(data[item.start : item.payload.stop])
    for part in parts:
        value = slice(part.payload.start + 8 - item.start, part.payload.stop - item.start)  # after its type
        if part.kind == b"data" and kept[value].startswith(START):
            kept[value] = blank_jpeg_metadata(bytes(kept[value]))
    return bytes(kept)


def _logged_positions(data: Sliceable, minf: IsoBox, media: list[slice] | None) -> Iterator[Patch]:
    """Yield patches that empty the samples of a track, if it logs positions."""
    samples = (box for box in _inside(data, minf.payload) if box.kind == b"stbl")
    tables = {box.kind: box.payload for each in samples for box in _inside(data, each.payload)}
    description = data[tables[b"stsd"]] if b"stsd" in tables else b""
    format = description[12:16]
    if not (format in LOCATION_TRACKS or (format == APPLE_TRACK and LOCATION_NAME.search(description))):
        return
    if media is None:
        raise InputError("its track of positions is in fragments and cannot be removed; export it anew")
    for start, size in _samples({kind: data[place] for kind, place in tables.items()}):
        if any(place.start <= start and start + size <= place.stop for place in media):
            # Apple's samples are boxes, and one whose kind is 0 is padding.
            yield Patch(start, start + size, size.to_bytes(4) if format == APPLE_TRACK else b"")


def _samples(tables: dict[bytes, bytes]) -> Iterator[tuple[int, int]]:
    """Yield the start and size of each of a track's samples, which lie one after another in chunks."""
    kind, layout = (b"co64", ">Q") if b"co64" in tables else (b"stco", ">I")
    counts = {first: count for first, count, _ in struct.iter_unpack(">3I", tables[b"stsc"][8:])}
    common_size, total = struct.unpack_from(">4x2I", tables[b"stsz"])
    listed = (size for (size,) in struct.iter_unpack(">I", tables[b"stsz"][12:]))
    sizes, count = repeat(common_size, total) if common_size else listed, 0
    for number, (start,) in enumerate(struct.iter_unpack(layout, tables[kind][8:]), 1):
        count = counts.get(number, count)
        for size in islice(sizes, count):
            yield start, size
            start += size
