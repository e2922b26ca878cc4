"""A JPEG with only the segments that a viewer needs, and the fields that a policy carries."""

from __future__ import annotations

import struct

from quantize.metadata.containers import TruncatedError
from quantize.metadata.embedded import METRES_AN_INCH, Embedded
from quantize.metadata.jpeg_segments import APP1, APP2, END, EXIF, SCAN, Segment, declared_size, walk_jpeg
from quantize.metadata.scrub_credits import lost_fields, small_exif
from quantize.options.values import MetadataPolicy

APP0, APP13, APP14, APP15, COMMENT = 0xE0, 0xED, 0xEE, 0xEF, 0xFE
JFIF, XMP = b"JFIF\0", b"http://ns.adobe.com/xap/1.0/\0"
COLOR_SEGMENTS = {APP2: b"ICC_PROFILE\0", APP14: b"Adobe"}  # Adobe's tells RGB and CMYK from YCbCr
UNITS_AN_INCH = {1: 1.0, 2: 100 * METRES_AN_INCH}  # by JFIF's code; 0 gives only the shape of a pixel
JFIF_FIELDS = struct.Struct(">7sB2H")  # name and version, unit, densities; then comes a thumbnail


def scrub_jpeg(data: bytes, policy: MetadataPolicy) -> bytes:
    """Return the first picture without its private metadata. Previews and video after it are dropped."""
    segments, found = list(walk_jpeg(data)), Embedded()
    if all(segment.marker != SCAN for segment in segments):
        raise TruncatedError
    jfif, exif, shown = b"", b"", []
    for segment, next_start in zip(segments, [*(part.start for part in segments[1:]), None], strict=True):
        marker, payload = segment.marker, segment.payload
        if marker == APP0 and payload.startswith(JFIF) and len(payload) >= JFIF_FIELDS.size:
            jfif = _jfif(payload, found, policy)
        elif marker == APP1 and payload.startswith(EXIF):
            exif += payload.removeprefix(EXIF)
        elif marker == APP1 and payload.startswith(XMP):
            found.xmp = payload.removeprefix(XMP)
        elif marker == APP13:
            found.add_wrapped_iptc(payload)
        elif marker == COMMENT:
            found.add_comment(payload)
        elif _is_shown(segment):
            shown.append(data[segment.start : next_start if marker == SCAN else segment.end])
    found.add_exif(exif)
    block = small_exif(lost_fields(found, Embedded(dpi=found.dpi), policy), found, declared_size(data))
    return b"".join([data[:2], jfif, _segment(APP1, EXIF + block) if block else b"", *shown])


def blank_jpeg_metadata(data: bytes) -> bytes:
    """Return a JPEG that lies within another file, as long as it was, with zeros for its metadata."""
    copy = bytearray(data)
    for segment in walk_jpeg(data):
        if segment.marker == END:
            copy[segment.end :] = bytes(len(data) - segment.end)
        elif segment.marker == COMMENT or not _is_shown(segment):
            # Decoders tell the colour space by JFIF's presence.
            kept = segment.payload[: JFIF_FIELDS.size] if segment.payload.startswith(JFIF) else b""
            copy[segment.end - len(segment.payload) : segment.end] = kept.ljust(len(segment.payload), b"\0")
    return bytes(copy)


def _is_shown(segment: Segment) -> bool:
    if segment.marker in COLOR_SEGMENTS:
        return segment.payload.startswith(COLOR_SEGMENTS[segment.marker])
    return not APP0 <= segment.marker <= APP15


def _jfif(payload: bytes, found: Embedded, policy: MetadataPolicy) -> bytes:
    head, unit, across, down = JFIF_FIELDS.unpack_from(payload)
    if policy == "none":
        unit, across, down = (0, 1, 1) if across == down else (0, across, down)
    if scale := UNITS_AN_INCH.get(unit):
        found.dpi = across * scale, down * scale
    return _segment(APP0, JFIF_FIELDS.pack(head, unit, across, down) + bytes(2))


def _segment(marker: int, payload: bytes) -> bytes:
    return struct.pack(">2BH", 0xFF, marker, len(payload) + 2) + payload
