"""Metadata in the form that each output format stores it."""

from __future__ import annotations

import struct

import deflate

from quantize.metadata import exif
from quantize.metadata.containers import GIF_COMMENT, gif_extension
from quantize.metadata.embedded import (
    AUTHOR,
    COMMENT,
    COPYRIGHT,
    GIF_XMP_HEAD,
    GIF_XMP_TAIL,
    METRES_AN_INCH,
    XMP,
    exif_dpi,
    exif_text,
    to_text,
)
from quantize.model import Metadata

LONG_TEXT = 256  # bytes; shorter text gains too little from compression to give up being legible


def png_chunks(metadata: Metadata) -> list[tuple[bytes, bytes]]:
    """Return (kind, payload) pairs, to be written before the pixels."""
    chunks = [(b"eXIf", metadata.exif)] if metadata.exif else []
    if metadata.dpi:
        chunks.append((b"pHYs", struct.pack(">IIB", *(round(d / METRES_AN_INCH) for d in metadata.dpi), 1)))
    chunks += [_png_text(keyword, value) for keyword, value in _texts(metadata)]
    if metadata.xmp:
        chunks.append((b"iTXt", XMP.encode() + bytes(5) + to_text(metadata.xmp).encode()))
    return chunks


def gif_extensions(metadata: Metadata) -> bytes:
    """Return extension blocks, to be written before the first image. GIF has no resolution and no EXIF."""
    comments = (value if keyword == COMMENT else f"{keyword}: {value}" for keyword, value in _texts(metadata))
    blocks = [gif_extension(GIF_COMMENT, comment.encode()) for comment in comments]
    if metadata.xmp:
        blocks.append(GIF_XMP_HEAD + to_text(metadata.xmp).encode() + GIF_XMP_TAIL)
    return b"".join(blocks)


def exif_tags(metadata: Metadata) -> exif.Tags:
    """Return the resolution and credits that `metadata.exif` does not hold already."""
    present, tags = exif.read_tags(metadata.exif) if metadata.exif else {}, exif.Tags()
    if metadata.dpi and metadata.dpi != exif_dpi(present):
        tags[exif.X_RESOLUTION], tags[exif.Y_RESOLUTION] = map(float, metadata.dpi)
        if exif.RESOLUTION_UNIT in present:  # without that tag, the unit is the inch
            tags[exif.RESOLUTION_UNIT] = exif.INCH
    for tag, credit in ((exif.ARTIST, metadata.author), (exif.COPYRIGHT, metadata.copyright)):
        if credit and credit != exif_text(present.get(tag)):
            tags[tag] = credit.encode()
    return tags


def _texts(metadata: Metadata) -> list[tuple[str, str]]:
    pairs = ((AUTHOR, metadata.author), (COPYRIGHT, metadata.copyright), *metadata.text)
    return [(keyword, value) for keyword, value in pairs if value]


def _png_text(keyword: str, value: str) -> tuple[bytes, bytes]:
    name, data = keyword.encode("latin-1", "replace")[:79] + b"\0", value.encode()
    is_long = len(data) > LONG_TEXT
    if is_long:
        data = bytes(deflate.zlib_compress(data, 12))
    if not value.isascii():
        return b"iTXt", name + bytes([is_long, 0, 0, 0]) + data
    return (b"zTXt", name + b"\0" + data) if is_long else (b"tEXt", name + data)
