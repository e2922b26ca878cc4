"""A copy of an original that looks the same and holds only the metadata that a policy allows.

Each format has a list of what stays, so that a kind of chunk we have never met is dropped.
"""

from __future__ import annotations

from dataclasses import replace
from io import BytesIO

from quantize.metadata import containers
from quantize.metadata.blocks import gif_extensions, png_chunks
from quantize.metadata.boxes import JP2_SIGNATURE
from quantize.metadata.containers import png_chunk, riff_chunk
from quantize.metadata.embedded import PNG_TEXT_CHUNKS, Embedded
from quantize.metadata.mark import GIF_MARK, PNG_MARK, WEBP_MARK
from quantize.metadata.scrub_boxes import scrub_boxes
from quantize.metadata.scrub_comments import scrub_codestream, scrub_pnm, scrub_tga
from quantize.metadata.scrub_credits import is_carried_comment, lost_fields, small_exif
from quantize.metadata.scrub_jpeg import scrub_jpeg
from quantize.model import Metadata
from quantize.options.values import MetadataPolicy

# What a viewer needs: pixels, colour and animation. Our mark stays too, or the copy would be reduced again.
PNG_SHOWN = (
    *(b"IHDR", b"PLTE", b"IDAT", b"tRNS", b"bKGD", b"sBIT", b"acTL", b"fcTL", b"fdAT"),
    *(b"iCCP", b"sRGB", b"gAMA", b"cHRM", b"cICP", b"mDCV", b"cLLI", PNG_MARK),
)
GIF_SHOWN = (
    containers.GIF_IMAGE,
    containers.GIF_CONTROL,
    *containers.GIF_LOOPS,
    b"!\xff\x0bICCRGBG1012",
    GIF_MARK,
)
WEBP_SHOWN = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ICCP", b"ANIM", b"ANMF", WEBP_MARK)

FRAME_HEADER_SIZE = 16  # of WebP's ANMF chunk, before the chunks inside it


def scrub(data: bytes, format: str, policy: MetadataPolicy) -> bytes:
    """Return a file of the format that `identify` gave, without what `policy` drops.

    Pixels are not recompressed. A format that has no place for metadata is returned as it is.
    """
    if policy == "all":
        return data
    if format == "jpeg":
        return scrub_jpeg(data, policy)
    if format == "tiff":
        from quantize.metadata.scrub_tiff import scrub_tiff

        return scrub_tiff(data, policy)
    if format in ("avif", "heic") or data.startswith(JP2_SIGNATURE):
        return scrub_boxes(data, policy)
    if commented := {"jpeg2000": scrub_codestream, "pnm": scrub_pnm, "tga": scrub_tga}.get(format):
        return commented(data, policy)
    scrubber = {"png": _scrub_png, "gif": _scrub_gif, "webp": _scrub_webp}.get(format)
    return scrubber(BytesIO(data), policy) if scrubber else data


def _scrub_png(stream: BytesIO, policy: MetadataPolicy) -> bytes:
    found, left, chunks, is_late = Embedded(), Embedded(), [], False
    for chunk in containers.walk_png(stream):
        if (data := chunk.read(stream)) is None:
            continue
        is_late |= chunk.kind == b"IDAT"
        found.add_png_chunk(chunk.kind, data, is_late)
        is_credit = data.partition(b"\0")[0].title() in (b"Author", b"Copyright")
        is_carried = chunk.kind == b"pHYs" or (chunk.kind in PNG_TEXT_CHUNKS and is_credit)
        if chunk.kind in PNG_SHOWN or (is_carried and policy == "default"):
            left.add_png_chunk(chunk.kind, data)
            chunks.append(png_chunk(chunk.kind, data))
    lost = lost_fields(found, left, policy)
    as_exif = _png_bytes(Metadata(exif=small_exif(lost, found)))
    as_chunks = _png_bytes(replace(lost, exif=small_exif(Metadata(), found)))
    # The shorter form is no longer than the one that was dropped. A PNG may have only one pHYs.
    has_phys = any(chunk[4:8] == b"pHYs" for chunk in chunks)
    restored = as_exif if lost.dpi and has_phys else min(as_chunks, as_exif, key=len)
    return _ended(
        [containers.PNG_SIGNATURE, chunks[0], restored, *chunks[1:]], png_chunk(b"IEND", b""), stream
    )


def _png_bytes(metadata: Metadata) -> bytes:
    return b"".join(png_chunk(kind, data) for kind, data in png_chunks(metadata))


def _scrub_gif(stream: BytesIO, policy: MetadataPolicy) -> bytes:
    found, left = Embedded(), Embedded()
    screen, *rest = containers.walk_gif(stream)
    blocks = []
    for block in rest:
        found.add_gif_block(block)
        if block.startswith(GIF_SHOWN) or _is_credit(block, policy):
            left.add_gif_block(block)
            blocks.append(block)
    lost = lost_fields(found, left, policy)
    # At the end, because some viewers look for the loop count only right after the screen.
    return _ended([screen, *blocks, gif_extensions(lost)], containers.GIF_TRAILER, stream)


def _is_credit(block: bytes, policy: MetadataPolicy) -> bool:
    is_comment = block.startswith(containers.GIF_COMMENT)
    return is_comment and is_carried_comment(containers.gif_extension_data(block), policy)


def _scrub_webp(stream: BytesIO, policy: MetadataPolicy) -> bytes:
    chunks = [(kind, stream.read(size)) for kind, size in containers.walk_webp(stream)]
    (first, features), found = chunks[0], Embedded()
    if first != b"VP8X":
        return containers.webp_file([riff_chunk(*chunks[0])])
    for kind, data in chunks:
        found.add_webp_chunk(kind, data)
    block = small_exif(lost_fields(found, Embedded(), policy), found)
    flags = features[0] & ~(containers.WEBP_EXIF | containers.WEBP_XMP) | containers.WEBP_EXIF * bool(block)
    kept = [riff_chunk(first, bytes([flags]) + features[1:]), *_shown_in_webp(chunks[1:])]
    return containers.webp_file([*kept, riff_chunk(b"EXIF", block)] if block else kept)


def _shown_in_webp(chunks: list[tuple[bytes, bytes]]) -> list[bytes]:
    kept = []
    for kind, data in chunks:
        if kind == b"ANMF":
            frame = BytesIO(data)
            inside = containers.walk_riff(frame, FRAME_HEADER_SIZE, len(data))
            pixels = [riff_chunk(name, frame.read(size)) for name, size in inside if name in WEBP_SHOWN]
            data = b"".join([data[:FRAME_HEADER_SIZE], *pixels])
        if kind in WEBP_SHOWN:
            kept.append(riff_chunk(kind, data))
    return kept


def _ended(parts: list[bytes], ending: bytes, original: BytesIO) -> bytes:
    """Join the parts, with the ending unless that outgrows an original that had none. Viewers allow that."""
    has_room = sum(map(len, parts)) + len(ending) <= len(original.getvalue())
    return b"".join([*parts, ending] if has_room else parts)
