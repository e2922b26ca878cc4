"""JPEG 2000 codestreams, PNM and TGA without their comments. One that is a credit follows the policy."""

from __future__ import annotations

import re
import struct

from quantize.metadata.scrub_credits import is_carried_comment
from quantize.options.values import MetadataPolicy

CODESTREAM_START = b"\xff\x4f"
COMMENT, TILE_START, TILE_DATA, CODESTREAM_END = 0xFF64, 0xFF90, 0xFF93, 0xFFD9

PNM_COMMENT = re.compile(rb"#([^\r\n]*)")
# The header of a binary image: its kind, width and height and, unless it is a bitmap, its largest value.
PNM_NUMBER = rb"(?:\s|#[^\r\n]*+)++(\d++)"
PNM_HEADER = re.compile(rb"\s*P(?:(4)|([56]))%s%s(?(2)%s)(?:#[^\r\n]*+)?\s" % ((PNM_NUMBER,) * 3))
PNM_PLAIN = re.compile(rb"\s*P[123](?:[^#P]++|#[^\r\n]*+)*+")

TGA_HEADER_SIZE = 18
TGA_FOOTER = struct.Struct("<2I18s")  # where the extension and the developers' directory are
TGA_SIGNATURE = b"TRUEVISION-XFILE.\0"
# Within the extension: the author, and then comments, date, job and software. Colour and alpha follow.
TGA_AUTHOR, TGA_COMMENTS, TGA_NOTES_END, TGA_EXTENSION_SIZE = 2, 43, 470, 495


def scrub_codestream(data: bytes, policy: MetadataPolicy) -> bytes:
    """Return a JPEG 2000 codestream with spaces for its comments, so that no length changes."""
    copy, position, tile_end = bytearray(data), len(CODESTREAM_START), 0
    while position + 4 <= len(data):
        marker, size = struct.unpack_from(">2H", data, position)
        if marker == CODESTREAM_END or (marker == TILE_DATA and tile_end <= position):
            break  # a last tile may give no length
        if marker == TILE_START:
            tile_end = position + int.from_bytes(data[position + 6 : position + 10])
        text = slice(position + 6, position + 2 + size)
        if marker == COMMENT and not is_carried_comment(data[text], policy):
            copy[text] = b" " * len(data[text])
        position = tile_end if marker == TILE_DATA else text.stop
    return bytes(copy)


def scrub_pnm(data: bytes, policy: MetadataPolicy) -> bytes:
    """Return a file of one or more images with its comments emptied, which no reader parses differently."""

    def emptied(comment: re.Match[bytes]) -> bytes:
        return comment[0] if is_carried_comment(comment[1].strip(), policy) else b"#"

    parts, position = [], 0
    while text := PNM_HEADER.match(data, position) or PNM_PLAIN.match(data, position):
        position = text.end() + (_raster_size(text) if text.re is PNM_HEADER else 0)
        parts += [PNM_COMMENT.sub(emptied, text[0]), data[text.end() : position]]
    return b"".join([*parts, data[position:]])


def _raster_size(header: re.Match[bytes]) -> int:
    _, kind, width, height, largest = (int(group or 0) for group in header.groups())
    if not kind:
        return (width + 7) // 8 * height
    return width * height * (3 if kind == 6 else 1) * (2 if largest > 255 else 1)


def scrub_tga(data: bytes, policy: MetadataPolicy) -> bytes:
    """Return a TGA with zeros for its ID, the notes in its extension, and the fields of developers."""
    copy = bytearray(data)

    def blank(start: int, size: int) -> None:
        copy[start : start + size] = bytes(len(data[start : start + size]))

    if not is_carried_comment(data[TGA_HEADER_SIZE : TGA_HEADER_SIZE + data[0]], policy):
        blank(TGA_HEADER_SIZE, data[0])
    if not data.endswith(TGA_SIGNATURE):
        return bytes(copy)
    extension, directory, _ = TGA_FOOTER.unpack(data[-TGA_FOOTER.size :])
    if extension and data.startswith(TGA_EXTENSION_SIZE.to_bytes(2, "little"), extension):
        first = TGA_COMMENTS if policy == "default" else TGA_AUTHOR
        blank(extension + first, TGA_NOTES_END - first)
    if directory:
        size = 2 + 10 * struct.unpack_from("<H", data, directory)[0]
        for field in struct.iter_unpack("<2x2I", data[directory + 2 : directory + size]):
            blank(*field)
        blank(directory, size)
    return bytes(copy)
