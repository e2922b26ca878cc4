"""Animations whose frames have palettes of their own, written without forcing them onto one."""

from __future__ import annotations

import numpy as np

from quantize.color.histogram import count_colors
from quantize.model import Bytes, Picture
from quantize.options import MAX_COLORS, Format, Options
from quantize.palette.fit import fit_palette
from quantize.remap.dither import Remapper
from quantize.remap.patches import Box, Frame, same_color
from quantize.write import gif, png
from quantize.write.encode import Encoder
from quantize.write.webp import encode_webp


def encode_unreduced(picture: Picture, format: Format, options: Options) -> bytes | None:
    """Return a file that shows every pixel as it is, or None if the format cannot."""
    if format == "webp":
        return encode_webp(picture.pixels, picture, options.effort)
    if format == "png":
        return png.png_file(picture, None, [_png_frame(picture, n, options) for n in range(picture.frames)])
    gif.check_size(picture)
    visible = picture.pixels[..., 3] > 0
    erases = bool((visible[:-1] & ~visible[1:]).any())
    frames = [_gif_frame(picture, n, erases, options) for n in range(picture.frames)]
    return gif.gif_file(picture, list(filter(None, frames))) if all(frames) else None


def _changes(picture: Picture, number: int) -> tuple[Box, list[Bytes]]:
    """Return the box that changed and its pixels: first as a patch to lay over the last, if one will do."""
    pixels = picture.pixels[number]
    if number == 0:
        return Box(0, 0, picture.height, picture.width), [pixels]
    changed = ~same_color(pixels, picture.pixels[number - 1])
    box = Box.around(changed)
    pixels, changed = np.ascontiguousarray(pixels[box.area]), changed[box.area]
    return box, [pixels * changed[..., None], pixels] if (pixels[changed, 3] == 255).all() else [pixels]


def _png_frame(picture: Picture, number: int, options: Options) -> Frame:
    box, patches = _changes(picture, number)
    data = png.compress_rows(
        patches[0].reshape(box.height, -1), options.preset.deflate_level, try_filters=False
    )
    return Frame(box, None, data, is_over=len(patches) > 1)


def _gif_frame(picture: Picture, number: int, erases: bool, options: Options) -> Frame | None:
    box, patches = _changes(picture, number)
    if erases:
        box, patches = Box(0, 0, picture.height, picture.width), [picture.pixels[number]]
    for patch in patches:
        histogram = count_colors(patch)
        if len(histogram) <= MAX_COLORS:
            remapper = Remapper(histogram, fit_palette(histogram, options), options)
            return Encoder(Picture(patch[None]), remapper).gif_frames()[0]._replace(box=box, is_erased=erases)
    return None
