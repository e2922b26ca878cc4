"""A TIFF's metadata. Its own tags that describe the picture are gathered into an EXIF block."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress

from tifffile import TiffFile, TiffFileError, TiffPage, TiffTag

from quantize.metadata.embedded import IPTC_RESOURCE, Embedded

# Description, make, model, orientation, resolution and its unit, software, date, artist and copyright.
DESCRIPTIVE = (270, 271, 272, 274, 282, 283, 296, 305, 306, 315, 33432)
DIRECTORIES = (34665, 34853)  # the camera's data and the location
XMP, IPTC, PHOTOSHOP, INTEROPERABILITY = 700, 33723, 34377, 40965
MOST_BYTES = 8 << 20  # of the block; many tags may point at the same large value
LONG, LAST_EXIF_TYPE = 4, 12


def tiff_metadata(page: TiffPage) -> Embedded:
    file, found = page.parent, Embedded()
    block = bytearray(b"II*\0\0\0\0\0" if file.byteorder == "<" else b"MM\0*\0\0\0\0")

    def append_directory(tags: Iterable[TiffTag], pointers: dict[int, int]) -> int:
        entries = {
            code: struct.pack(file.byteorder + "HHII", code, LONG, 1, at) for code, at in pointers.items()
        }
        for tag in tags:
            if tag.dtype <= LAST_EXIF_TYPE and len(block) + tag.valuebytecount <= MOST_BYTES:
                if len(value := _bytes(tag)) > 4:
                    block.extend(padded := value + bytes(len(value) % 2))
                    value = struct.pack(file.byteorder + "I", len(block) - len(padded))
                entries[tag.code] = struct.pack(
                    file.byteorder + "HHI4s", tag.code, tag.dtype, tag.count, value
                )
        start = len(block)
        block.extend(struct.pack(file.byteorder + "H", len(entries)))
        block.extend(b"".join(entries[code] for code in sorted(entries)) + bytes(4))
        return start

    pointers = {
        code: append_directory(_directory(file, page.tags[code].valueoffset), {})
        for code in DIRECTORIES
        if code in page.tags
    }
    start = append_directory((page.tags[code] for code in DESCRIPTIVE if code in page.tags), pointers)
    struct.pack_into(file.byteorder + "I", block, 4, start)
    found.add_exif(bytes(block))
    if XMP in page.tags:
        found.xmp = _bytes(page.tags[XMP])
    if IPTC in page.tags:
        found.add_iptc(_bytes(page.tags[IPTC]))
    elif PHOTOSHOP in page.tags:
        found.add_iptc(_bytes(page.tags[PHOTOSHOP]).partition(IPTC_RESOURCE)[2][4:])
    return found


def _bytes(tag: TiffTag) -> bytes:
    tag.parent.filehandle.seek(tag.valueoffset)
    return tag.parent.filehandle.read(tag.valuebytecount)


def _directory(file: TiffFile, start: int) -> Iterator[TiffTag]:
    """Yield a directory's tags, leaving out what is damaged."""
    with suppress(struct.error):
        file.filehandle.seek(start)
        (count,) = struct.unpack(file.tiff.tagnoformat, file.filehandle.read(file.tiff.tagnosize))
        for number in range(min(count, 0xFFFF)):
            with suppress(TiffFileError):
                tag = TiffTag.fromfile(file, offset=start + file.tiff.tagnosize + number * file.tiff.tagsize)
                if tag.code != INTEROPERABILITY:
                    yield tag
