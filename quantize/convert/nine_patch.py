"""Android's nine-patch images, whose outermost pixels are instructions that its build refuses if inexact."""

from __future__ import annotations

import os
from typing import NamedTuple

import numpy as np

from quantize.color.histogram import count_colors
from quantize.model import Bytes, Palette, Picture
from quantize.options import Color
from quantize.read.decode import Source
from quantize.remap.exact import look_up
from quantize.remap.strips import Held

SUFFIX = ".9.png"
MOST_COLORS = 4  # clear or white, black and red; a compiled nine-patch has no such border


class Border(NamedTuple):
    colors: tuple[Color, ...]
    pixels: Bytes  # of the whole image

    def held(self, palette: Palette) -> Held:
        held = look_up(self.pixels, palette).astype(np.int16)
        held[1:-1, 1:-1] = -1
        return held


def nine_patch_border(source: Source, picture: Picture) -> Border | None:
    name = (
        os.fspath(source) if isinstance(source, str | os.PathLike) else str(getattr(source, "filename", ""))
    )
    if not name.lower().endswith(SUFFIX) or picture.is_animated:
        return None
    pixels = picture.pixels.first
    edges = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    colors = count_colors(edges[None]).colors
    return Border(Palette.from_array(colors).colors, pixels) if len(colors) <= MOST_COLORS else None
