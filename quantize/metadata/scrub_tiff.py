"""A TIFF without its private metadata: what a viewer needs is copied to the same places of a blank file."""

from __future__ import annotations

import struct
from io import BytesIO

from tifffile import TiffFile, TiffFormat, TiffPage

from quantize.errors import InputError
from quantize.metadata import exif, xmp
from quantize.metadata.containers import TruncatedError
from quantize.metadata.embedded import Embedded
from quantize.metadata.jpeg_segments import START
from quantize.metadata.scrub_credits import lost_fields
from quantize.metadata.scrub_jpeg import blank_jpeg_metadata
from quantize.metadata.tiff_tags import XMP, tiff_metadata
from quantize.options.values import MetadataPolicy

SHOWN = frozenset(
    {
        *(*range(254, 267), 273, 274, *range(277, 282), 284, 286, 287, *range(290, 294), 297, 301),
        *(*range(317, 326), 330, *range(332, 343), 347, *range(529, 533), *range(32995, 32999), 34675, 50674),
        *(33550, 33922, 34264, 34735, 34736, 34737, 42113),  # GeoTIFF's, without which a map is no map
    }
) - {337}  # the printer's name
CARRIED = (exif.X_RESOLUTION, exif.Y_RESOLUTION, exif.RESOLUTION_UNIT, exif.ARTIST, exif.COPYRIGHT)
OLD_JPEG, BYTE = 6, 1
JPEG = (7, 33007, 34892)  # the usual code, and those of some scanners and of DNG
MOST_PAGES = 10_000


def scrub_tiff(data: bytes, policy: MetadataPolicy) -> bytes:
    copy, wanted = bytearray(len(data)), SHOWN.union(CARRIED if policy == "default" else ())
    with TiffFile(BytesIO(data)) as file:
        header = slice(16 if file.is_bigtiff else 8)
        copy[header] = data[header]
        for page in _pages(file):
            tags = [tag for tag in page.tags if tag.code in wanted]
            values = [(tag.valueoffset, tag.valuebytecount) for tag in tags]
            for start, size in (*values, *zip(page.dataoffsets, page.databytecounts, strict=True)):
                if start + size > len(data):
                    raise TruncatedError
                part = data[start : start + size]
                # Each strip or tile may be a whole JPEG file, and so may the tables that they share.
                is_jpeg = page.compression in JPEG and part.startswith(START)
                copy[start : start + size] = blank_jpeg_metadata(part) if is_jpeg else part
            entries = {tag.code: data[tag.offset : tag.offset + file.tiff.tagsize] for tag in tags}
            if packet := _lost_credits(page, policy):
                # The tag that held them has left room in the directory for this one.
                entries[XMP] = _xmp_entry(packet, page, copy)
            directory = _directory(data, page.offset, [entries[code] for code in sorted(entries)], file.tiff)
            copy[page.offset : page.offset + len(directory)] = directory
    return bytes(copy)


def _pages(file: TiffFile) -> list[TiffPage]:
    """Return every page, and the smaller versions that some have."""
    pages = [page.aspage() for page in file.pages]
    for page in pages:
        if page.compression == OLD_JPEG:
            raise InputError("the metadata of a TIFF with old-style JPEG cannot be removed; export it anew")
        if len(pages) > MOST_PAGES:
            raise InputError(f"it has over {MOST_PAGES} pages")
        pages += [each.aspage() for each in page.pages or ()]
    if not pages:
        raise TruncatedError
    return pages


def _lost_credits(page: TiffPage, policy: MetadataPolicy) -> bytes:
    """Return XMP with the credits that stood only in a dropped tag."""
    found = tiff_metadata(page)
    lost = lost_fields(found, Embedded(exif=found.exif), policy)
    return xmp.packet_of(lost.author, lost.copyright) if lost.author or lost.copyright else b""


def _xmp_entry(packet: bytes, page: TiffPage, copy: bytearray) -> bytes:
    """Put the packet in the old one's place, or else at the end, and return the entry that points to it."""
    old, layout = page.tags.get(XMP), page.parent.tiff
    if old and len(packet) <= old.valuebytecount:
        start = old.valueoffset
    else:
        copy += bytes(len(copy) % 2)
        start = len(copy)
    copy[start : start + len(packet)] = packet
    place = struct.pack(layout.tagformat2, len(packet), struct.pack(layout.offsetformat, start))
    return struct.pack(layout.tagformat1, XMP, BYTE) + place


def _directory(data: bytes, start: int, entries: list[bytes], layout: TiffFormat) -> bytes:
    """Return the directory at `start` with only these entries, and as long as it was."""
    (count,) = struct.unpack_from(layout.tagnoformat, data, start)
    link = start + layout.tagnosize + count * layout.tagsize
    parts = [struct.pack(layout.tagnoformat, len(entries)), *entries, data[link : link + layout.offsetsize]]
    return b"".join(parts).ljust(link + layout.offsetsize - start, b"\0")
