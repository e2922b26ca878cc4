"""An image as a palette."""

from __future__ import annotations

from collections.abc import Iterable
from io import BytesIO

import numpy as np
from PIL import Image

from quantize.errors import ArgumentError
from quantize.model import Bytes, Palette, words
from quantize.options import MAX_COLORS
from quantize.parallel import spans
from quantize.read.decode import decode

_CHUNK = 1 << 16  # pixels searched at a time, so that a photo is refused at its first rows
_INDEXED_FORMATS = ("png", "gif", "bmp", "tiff", "tga", "pcx")
_COLOR_INFO = ("transparency", "icc_profile", "gamma", "chromaticity", "srgb")


def read_image(source: bytes | Image.Image, max_pixels: int) -> Palette:
    """Return an indexed image's table in order, or another's colours in order of appearance."""
    picture = decode(source, max_pixels=max_pixels, metadata="none")
    seen = _distinct_colors(picture.pixels)
    image = source if isinstance(source, Image.Image) else _open(source, picture.source_format)
    if image is not None and image.mode == "P":
        table = _table(image)
        # Later frames of an animation may have tables of their own.
        if {color for color in seen.colors if color[3]} <= set(table.colors):
            return table
    return seen


def _open(data: bytes, format: str | None) -> Image.Image | None:
    """Open a decoded file again, for its table."""
    if format not in _INDEXED_FORMATS:
        return None
    try:
        image = Image.open(BytesIO(data), formats=[format.upper()])
    except (OSError, Image.DecompressionBombError):
        raise ArgumentError("its colour table cannot be read; save it again as a small PNG") from None
    return image.convert("P") if (format, image.mode) == ("gif", "L") else image  # Pillow hides a grey ramp


def _distinct_colors(frames: Iterable[Bytes]) -> Palette:
    seen: dict[int, None] = {}
    for chunk in (words(frame).ravel()[part] for frame in frames for part in spans(frame.size // 4, _CHUNK)):
        values, first = np.unique(chunk, return_index=True)
        seen |= dict.fromkeys(values[np.argsort(first)].tolist())
        if len(seen) > MAX_COLORS:
            raise ArgumentError(
                f"the image has more than {MAX_COLORS} colours; "
                "take a palette from it first, with `quantize palette IMAGE -k 16 -o palette.gpl`"
            )
    return Palette.from_array(np.array(list(seen), np.uint32).view(np.uint8).reshape(-1, 4))


def _table(image: Image.Image) -> Palette:
    """Decode a strip of every entry, so that the table is colour-managed as the pixels are."""
    mode = image.palette.mode if image.palette else "RGB"
    entries = image.getpalette(mode) or []
    count = len(entries) // len(mode)
    if count == 0:
        return Palette(())
    strip = Image.frombytes("P", (count, 1), bytes(range(count)))
    strip.putpalette(entries, mode)
    strip.info = {key: image.info[key] for key in _COLOR_INFO if key in image.info}
    colors = decode(strip, max_pixels=count, metadata="none").pixels.first.reshape(-1, 4).copy()
    # Decoding blanks a clear entry, but engines that use a colour key need its magenta.
    clear = colors[:, 3] == 0
    colors[clear, :3] = np.array(strip.convert("RGBA"))[0, clear, :3]
    return Palette.from_array(colors)
