"""What a file holds besides its picture, which a replacement must carry or else must not be made.

Each format has a list of what is known to be harmless or private, so that what we have never met stays.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple

from quantize.metadata import containers, embedded
from quantize.metadata.blocks import AFTER_PIXELS
from quantize.metadata.bmp_header import LINKED, BmpHeader
from quantize.metadata.embedded import PNG_TEXT_CHUNKS, Embedded
from quantize.metadata.limits import MOST_BLOCKS, MOST_TEXT
from quantize.metadata.mark import GIF_MARK, has_mark
from quantize.metadata.scrub import FRAME_HEADER_SIZE, PNG_SHOWN, WEBP_SHOWN
from quantize.options.values import Format

# Rewritten; private; hints about the old samples; Apple's index of the old IDAT; ImageMagick's orientation.
PNG_DROPPED = (*PNG_SHOWN, b"pHYs", b"eXIf", b"exIf", b"zxIf", b"tIME", b"hIST", b"sPLT", b"iDOT", b"orNT")
# Their names forbid copying them blindly, but they depend only on where the pixels are.
PNG_COPIED = (b"sCAL", b"sTER")
DROPPED_KEYWORDS = re.compile(
    rb"(?is)Author|Copyright|Software|Source|Creation Time|(create|modify)-date|XML:com\.adobe\.xmp"
    rb"|Raw profile type (exif|app1|xmp|iptc|8bim)"
    rb"|(date|exif|exifEX|aux|xmp|xmpMM|xap|iptc|photoshop|tiff|jpeg|png|icc):.*"  # ImageMagick's copies
)
DROPPED_COMMENTS = re.compile(
    rb"(?i)Created with (The )?GIMP( on a Mac)?|[\w ]{1,40} (https://)?ezgif\.com\S*"
)

GIF_PLAIN_TEXT, GIF_APPLICATION = b"!\x01", b"!\xff"
GIF_GAMMA = b"!\xff\x0bImageMagick"  # which no viewer applies
GIF_DROPPED = (
    containers.GIF_CONTROL,
    *containers.GIF_LOOPS,
    embedded.GIF_XMP_HEAD,
    *embedded.GIF_IPTC,
    GIF_MARK,
)
GIF_SQUARE = (0, 49)  # the aspect ratio of its pixels: not given, or one to one
WEBP_DROPPED = (*WEBP_SHOWN, b"EXIF", b"XMP ")
UNEVEN_PIXELS = "pixels that are not square"


class Extras(NamedTuple):
    blocks: tuple[bytes, ...] = ()  # for `Metadata.blocks`
    obstacle: str | None = None  # what no replacement can carry; a phrase that can follow "it holds"


class _Obstacle(Exception):
    """Ends a survey. The message is the phrase."""


def survey(data: bytes, format: Format, is_edited: bool = False) -> Extras:
    """Look through a file that `decode` accepted. With an obstacle, no blocks are returned."""
    walk = {"png": _png_blocks, "gif": _gif_blocks, "webp": _webp_blocks, "bmp": _bmp_blocks}[format]
    found, blocks, size = Embedded(), list[bytes](), 0
    try:
        for block in walk(data, found):
            if is_edited and (name := _private_name(block, format)):
                raise _Obstacle(f"{name} that may not fit the picture once it is cropped, resized or retimed")
            blocks.append(block)
            size += len(block)
            if len(blocks) > MOST_BLOCKS or size > MOST_TEXT:
                raise _Obstacle(f"over {MOST_BLOCKS} blocks or {MOST_TEXT >> 20} MiB of other data")
    except _Obstacle as obstacle:
        return Extras(obstacle=str(obstacle))
    if found.exif and re.search(rb"(?i)(workflow|prompt):\s?\{", found.exif):
        return Extras(obstacle="a ComfyUI workflow in its EXIF")
    excess = found.excess("all")
    return Extras(obstacle=excess[0]) if excess else Extras(tuple(blocks))


def _private_name(block: bytes, format: Format) -> str | None:
    """Name a block that is not text, and so may hold coordinates or the numbers of frames."""
    if format == "gif":
        return None if block.startswith(containers.GIF_COMMENT) else "an application's data"
    kind = block[4:8] if format == "png" else block[:4]
    return None if block == AFTER_PIXELS or kind in PNG_TEXT_CHUNKS else f"a chunk, {kind.decode('latin-1')},"


def _png_blocks(data: bytes, found: Embedded) -> Iterator[bytes]:
    """Yield the chunks to be copied. Text goes first, and the others stay on their side of the pixels."""
    stream, end = BytesIO(data), len(containers.PNG_SIGNATURE)
    seen, late, private = set[bytes](), list[bytes](), None
    for chunk in containers.walk_png(stream):
        kind, name, end = chunk.kind, chunk.kind.decode(), chunk.start + chunk.size + 4
        if kind == b"fcTL" and b"IDAT" in seen and b"acTL" in seen and b"fcTL" not in seen:
            raise _Obstacle("a still image for viewers that do not play APNG")
        if kind in PNG_SHOWN:
            seen.add(kind)
            continue
        if (payload := chunk.read(stream)) is not None:
            found.add_png_chunk(kind, payload, is_late=b"IDAT" in seen)
            if kind == b"pHYs" and payload[8:] != b"\1" and payload[:4] != payload[4:8]:
                raise _Obstacle(UNEVEN_PIXELS)
        is_text = kind in PNG_TEXT_CHUNKS
        if kind in PNG_DROPPED or (is_text and _is_dropped_text(data[chunk.start : end - 4])):
            continue
        if payload is None:
            raise _Obstacle(f"a damaged {name} chunk")
        if not (kind in PNG_COPIED or (name[0].islower() and name[3].islower())):
            raise _Obstacle(f"a chunk, {name}, that is not safe to copy to changed pixels")
        private = private if is_text else name
        if is_text or b"IDAT" not in seen:
            yield data[chunk.start - 8 : end]
        elif len(late) <= MOST_BLOCKS:
            late.append(data[chunk.start - 8 : end])
    if late:
        yield from (AFTER_PIXELS, *late)
    if private and found.orientation != 1:
        raise _Obstacle(f"a chunk, {private}, that may not fit the picture once it is turned upright")
    ending = containers.png_chunk(b"IEND", b"")
    if not ending.startswith(data[end : end + len(ending) + 1]):
        _check_nothing_follows(len(data) - end - len(ending) * data.startswith(ending[:8], end))


def _is_dropped_text(payload: bytes) -> bool:
    keyword, _, value = payload.partition(b"\0")
    is_stamp = keyword.title() == b"Comment" and DROPPED_COMMENTS.fullmatch(value.lstrip(b"\0"))
    return bool(is_stamp or DROPPED_KEYWORDS.fullmatch(keyword))


def _gif_blocks(data: bytes, found: Embedded) -> Iterator[bytes]:
    stream = BytesIO(data)
    blocks = containers.walk_gif(stream)
    end, has_image, follows_image = len(next(blocks)), False, False
    if data[12] not in GIF_SQUARE:
        raise _Obstacle(UNEVEN_PIXELS)
    for block in blocks:
        if data[end : stream.tell() - len(block)].strip(b"\0"):
            raise _Obstacle("stray bytes between its blocks")
        end = stream.tell()
        found.add_gif_block(block)
        if block.startswith(containers.GIF_IMAGE):
            if follows_image:
                raise _Obstacle("an application's data between its frames")
            has_image = True
        elif block.startswith(containers.GIF_COMMENT):
            comment = containers.gif_extension_data(block)
            is_credit = embedded.from_comment(comment).keyword != embedded.COMMENT
            if not (is_credit or DROPPED_COMMENTS.fullmatch(comment)):
                yield block
        elif block.startswith(GIF_PLAIN_TEXT):
            raise _Obstacle("plain text to be drawn over the picture")
        elif block.startswith(GIF_DROPPED) or (block.startswith(GIF_GAMMA) and block[15:21] == b"gamma="):
            continue
        elif block.startswith(GIF_APPLICATION):
            follows_image = has_image
            yield block
        else:
            raise _Obstacle(f"an extension of unknown kind {block[1]:#04x}")
    _check_nothing_follows(len(data[end:].lstrip(b"\0").removeprefix(containers.GIF_TRAILER)))


def _webp_blocks(data: bytes, found: Embedded) -> Iterator[bytes]:
    stream, end = BytesIO(data), 12
    for kind, size in containers.walk_webp(stream):
        start = stream.tell()
        if start + size > len(data):
            break
        end = start + size + size % 2
        if kind == b"ANMF":
            inside = containers.walk_riff(stream, start + FRAME_HEADER_SIZE, start + size)
            if any(name not in WEBP_SHOWN for name, _ in inside):
                raise _Obstacle("an unknown chunk inside a frame")
        elif kind not in WEBP_DROPPED:
            yield containers.riff_chunk(kind, stream.read(size))
        elif kind not in WEBP_SHOWN:
            found.add_webp_chunk(kind, stream.read(size))
    _check_nothing_follows(len(data) - end)


def _bmp_blocks(data: bytes, found: Embedded) -> Iterator[bytes]:
    """Yield no block, but refuse a BMP with data in its reserved bytes or around its pixels."""
    header, rest = BmpHeader.of(data), bytearray(data)
    if header.color_space == LINKED:
        raise _Obstacle("a link to a colour profile")
    if header.profile:  # which has been applied
        rest[header.profile] = bytes(len(rest[header.profile]))
    if (header.reserved and not has_mark(data, "bmp")) or any(rest[header.table_end : header.start]):
        raise _Obstacle("an application's data before its pixels")
    _check_nothing_follows(len(rest[header.end :].strip(b"\0")))  # Photoshop pads the file
    return iter(())


def _check_nothing_follows(count: int) -> None:
    if count > 0:
        raise _Obstacle(f"{count} byte{'s' * (count > 1)} after the end of the image")
