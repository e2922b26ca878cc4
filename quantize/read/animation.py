"""Whole frames from the patches that GIF and APNG store, as browsers play them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from quantize.model import Bytes
from quantize.read.base import Header

Disposal = Literal["keep", "clear", "restore"]


class Patch(NamedTuple):
    pixels: Bytes  # (height, width, 4)
    left: int
    top: int
    blends: bool  # over the canvas, or in place of it
    afterwards: Disposal


def compose(header: Header, patches: Iterable[Patch]) -> Bytes:
    """Return (frames, height, width, 4). The canvas starts clear, and patches are cut off at its edge."""
    frames = np.empty((header.frames, header.height, header.width, 4), np.uint8)
    canvas = np.zeros(frames.shape[1:], np.uint8)
    for number, patch in enumerate(patches):
        if header.frames == 1 and patch.pixels.shape == canvas.shape:
            frames = patch.pixels[None]  # the two arrays above stay unwritten, and so cost no memory
            continue
        height, width = patch.pixels.shape[:2]
        box = np.s_[patch.top : patch.top + height, patch.left : patch.left + width]
        under = canvas[box]
        pixels = patch.pixels[: under.shape[0], : under.shape[1]]
        if patch.blends and pixels.size:
            pixels = np.asarray(Image.alpha_composite(Image.fromarray(under), Image.fromarray(pixels)))
        frames[number] = canvas
        frames[number][box] = pixels
        if patch.afterwards != "restore":
            canvas[box] = pixels if patch.afterwards == "keep" else 0
    return frames
