"""AVIF, HEIC and JPEG 2000 without their private metadata. It is overwritten, so that no offset moves."""

from __future__ import annotations

from collections.abc import Iterator

from quantize.metadata import xmp
from quantize.metadata.boxes import IsoBox, list_boxes, locate_items, walk_boxes
from quantize.metadata.embedded import Embedded
from quantize.metadata.exif import EMPTY_EXIF
from quantize.metadata.scrub_comments import scrub_codestream
from quantize.metadata.scrub_credits import lost_fields, small_exif
from quantize.options.values import MetadataPolicy

PARENTS = (b"moov", b"trak")
SHOWN = (
    *(b"ftyp", b"meta", b"mini", b"mdat", b"moof"),
    *(*PARENTS, b"mvhd", b"mvex", b"tkhd", b"tref", b"edts", b"mdia"),
    *(b"jP  ", b"rreq", b"jp2h", b"jp2c", b"jpch", b"jplh", b"ftbl", b"comp"),
)


def scrub_boxes(data: bytes, policy: MetadataPolicy) -> bytes:
    copy = bytearray(data)
    for kind, start, payload in _boxes(data, 0, len(data)):
        if kind == b"meta":
            _scrub_items(data, payload, copy, policy)
        elif kind == b"jp2c":
            copy[payload] = scrub_codestream(data[payload], policy)
        elif kind not in SHOWN:
            copy[start + 4 : start + 8] = b"free"
            copy[payload] = bytes(len(data[payload]))
    return bytes(copy)


def _boxes(data: bytes, start: int, end: int) -> Iterator[IsoBox]:
    for box in list_boxes(data, start, end):
        yield from _boxes(data, box.payload.start, box.payload.stop) if box.kind in PARENTS else [box]


def _scrub_items(data: bytes, meta: slice, copy: bytearray, policy: MetadataPolicy) -> None:
    for kind, extents in _metadata_items(data, meta):
        stored, found = b"".join(data[extent] for extent in extents), Embedded()
        if kind == b"Exif":
            found.add_exif(stored[4 + int.from_bytes(stored[:4]) :])
            block = bytes(4) + (small_exif(lost_fields(found, Embedded(), policy), found) or EMPTY_EXIF)
            left = (block if len(block) <= len(stored) else bytes(4) + EMPTY_EXIF).ljust(len(stored), b"\0")
        elif kind == b"mime":
            credits = Embedded(xmp=stored).carried(policy)
            packet = xmp.packet_of(credits.author, credits.copyright)
            left = (packet if len(packet) <= len(stored) else b"").ljust(len(stored))
        else:
            left = bytes(len(stored))
        for extent in extents:
            size = len(data[extent])
            copy[extent], left = left[:size], left[size:]


def _metadata_items(data: bytes, meta: slice) -> Iterator[tuple[bytes, list[slice]]]:
    """Yield the type and the places of each item that is no picture: EXIF, XMP and makers' own."""
    boxes, kinds = list(walk_boxes(data, meta.start + 4, meta.stop)), {}
    for entry in (data[payload] for kind, payload in boxes if kind == b"infe"):
        id_end = 8 if entry.startswith(b"\3") else 6
        kinds[int.from_bytes(entry[4:id_end])] = entry[id_end + 2 : id_end + 6]
    places = dict(boxes)
    for item, is_inline, extents in locate_items(data[places[b"iloc"]]) if b"iloc" in places else ():
        if kinds.get(item) in (b"Exif", b"mime", b"uri "):
            base = places[b"idat"].start if is_inline else 0
            yield kinds[item], [slice(base + extent.start, base + extent.stop) for extent in extents]
