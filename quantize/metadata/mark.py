"""A few bytes by which a later run knows a file that was reduced, and in place the options that made it."""

from __future__ import annotations

from dataclasses import replace

from quantize.metadata.containers import gif_extension, png_chunk, riff_chunk
from quantize.model import Picture

KEY_SIZE = 4
# In PNG, the last capital tells an editor to drop the chunk once it changes the pixels.
PNG_MARK, GIF_MARK, WEBP_MARK = b"quNT", b"!\xff\x0bQUANTIZE1.0", b"QUNT"
BMP_MARK = b"Q"  # the first of the header's four reserved bytes
_HEADS = {
    "png": KEY_SIZE.to_bytes(4) + PNG_MARK,
    "gif": GIF_MARK,
    "webp": WEBP_MARK + KEY_SIZE.to_bytes(4, "little"),
}


def mark(format: str, key: int) -> bytes:
    """Return the block that marks a file of a format. `key` has 32 bits."""
    data = key.to_bytes(KEY_SIZE)
    blocks = {
        "png": png_chunk(PNG_MARK, data),
        "gif": gif_extension(GIF_MARK, data),
        "bmp": BMP_MARK + data[1:],
    }
    return blocks.get(format) or riff_chunk(WEBP_MARK, data)


def as_reduced(picture: Picture, format: str) -> Picture:
    """Mark an animation, since its colours do not show that it was reduced already."""
    blocks = picture.metadata.blocks
    if not picture.is_animated or any(has_mark(block, format) for block in blocks):
        return picture
    return replace(picture, metadata=replace(picture.metadata, blocks=(mark(format, 0), *blocks)))


def has_mark(data: bytes, format: str, key: int | None = None) -> bool:
    """Whether a file is marked: with this key, or else with any."""
    if format == "bmp":
        return data.startswith(BMP_MARK if key is None else mark(format, key), 6)
    return (_HEADS[format] if key is None else mark(format, key)) in data
