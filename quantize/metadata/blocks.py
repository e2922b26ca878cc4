"""Metadata in the form that each output format stores it."""

from __future__ import annotations

import struct
from itertools import dropwhile, takewhile

import deflate

from quantize.metadata import exif
from quantize.metadata.containers import GIF_COMMENT, gif_extension, gif_extension_data, png_chunk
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
from quantize.model import Gamut, Metadata

LONG_CREDIT = 256  # bytes; a shorter one gains too little from compression to give up being legible
AFTER_PIXELS = b""  # among a PNG's `Metadata.blocks`, it stands before those that follow the pixels


def png_color_chunks(gamut: Gamut | None) -> list[tuple[bytes, bytes]]:
    """Return (kind, payload) pairs, to be written before the palette."""
    if gamut is None:
        return []
    # The profile is for viewers that do not know cICP, whose last two bytes say RGB of full range.
    chunks = [(b"cICP", bytes([*gamut.code_points, 0, 1]))] if gamut.code_points else []
    return [*chunks, (b"iCCP", b"ICC profile\0\0" + bytes(deflate.zlib_compress(gamut.profile, 12)))]


def png_chunks(metadata: Metadata) -> list[tuple[bytes, bytes]]:
    """Return (kind, payload) pairs, to be written before the pixels."""
    chunks = [(b"eXIf", metadata.exif)] if metadata.exif else []
    if metadata.dpi:
        chunks.append((b"pHYs", struct.pack(">IIB", *(round(d / METRES_AN_INCH) for d in metadata.dpi), 1)))
    # The credits come after other text, since Excalidraw looks only at the first tEXt.
    chunks += [(block[4:8], block[8:-4]) for block in takewhile(bool, metadata.blocks)]
    copied = set(metadata.blocks)
    stored = (text.chunk or _png_text(text.keyword, text.value) for text in metadata.text)
    chunks += [chunk for chunk in stored if png_chunk(*chunk) not in copied]
    chunks += [
        _png_text(*credit, packs=len(credit[1].encode()) > LONG_CREDIT) for credit in _credits(metadata)
    ]
    if metadata.xmp:
        chunks.append((b"iTXt", XMP.encode() + bytes(5) + to_text(metadata.xmp).encode()))
    return chunks


def late_png_chunks(metadata: Metadata) -> list[tuple[bytes, bytes]]:
    """Return those to be written after the pixels."""
    return [(block[4:8], block[8:-4]) for block in dropwhile(bool, metadata.blocks) if block]


def gif_extensions(metadata: Metadata) -> bytes:
    """Return extension blocks, to be written before the first image. GIF has no resolution and no EXIF."""
    copied = {
        to_text(gif_extension_data(block)) for block in metadata.blocks if block.startswith(GIF_COMMENT)
    }
    pairs = [*_credits(metadata), *((text.keyword, text.value) for text in metadata.text if text.value)]
    comments = (value if keyword == COMMENT else f"{keyword}: {value}" for keyword, value in pairs)
    blocks = [gif_extension(GIF_COMMENT, comment.encode()) for comment in comments if comment not in copied]
    if metadata.xmp:
        blocks.append(GIF_XMP_HEAD + to_text(metadata.xmp).encode() + GIF_XMP_TAIL)
    return b"".join([*metadata.blocks, *blocks])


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


def _credits(metadata: Metadata) -> list[tuple[str, str]]:
    pairs = (AUTHOR, metadata.author), (COPYRIGHT, metadata.copyright)
    return [(keyword, value) for keyword, value in pairs if value]


def _png_text(keyword: str, value: str, packs: bool = False) -> tuple[bytes, bytes]:
    name, data = keyword.encode("latin-1", "replace")[:79] + b"\0", value.encode()
    if packs:
        data = bytes(deflate.zlib_compress(data, 12))
    if not value.isascii():
        return b"iTXt", name + bytes([packs, 0, 0, 0]) + data
    return (b"zTXt", name + b"\0" + data) if packs else (b"tEXt", name + data)
