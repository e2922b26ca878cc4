"""Reducing alpha to what a format or a palette can hold."""

from __future__ import annotations

from functools import partial

import numpy as np

from quantize.arrays import Bytes, is_opaque
from quantize.color.gamut import from_srgb
from quantize.model import Palette, Picture
from quantize.options.values import Color
from quantize.support.parallel import spans

PAGES = (26, 230)  # the dark and the light grey on which transparent images are judged
PIXELS_AT_ONCE = 1 << 20  # bounds the memory taken by wide integers


def pages_for(pixels: Bytes) -> tuple[int, ...]:
    """Return the grey pages on which to judge pixels. Opaque ones look the same on both."""
    return PAGES[:1] if is_opaque(pixels) else PAGES


def flattened(picture: Picture, background: Color) -> Picture:
    """Lay a picture on an opaque sRGB colour."""
    if picture.gamut:
        background = Palette.from_array(from_srgb(Palette((background,)).array, picture.gamut))[0]
    return picture.changed(partial(flatten, background=background))


def flatten(pixels: Bytes, background: Color) -> Bytes:
    """Lay (..., 4) pixels on an opaque colour, blending 8-bit values as browsers do."""
    if pixels[..., 3].min() == 255:
        return pixels
    flat = np.full_like(pixels, 255)
    source, target = pixels.reshape(-1, 4), flat.reshape(-1, 4)
    for part in spans(len(source), PIXELS_AT_ONCE):
        alpha = source[part, 3:].astype(np.uint16)
        target[part, :3] = (
            source[part, :3] * alpha + np.array(background[:3], np.uint16) * (255 - alpha) + 127
        ) // 255
    return flat


def threshold_alpha(pixels: Bytes) -> Bytes:
    """Make each pixel clear or opaque, whichever is nearer."""
    if pixels[..., 3].min() == 255:
        return pixels
    solid = pixels[..., 3:] >= 128
    hard: Bytes = pixels * solid
    hard[..., 3:] = solid * np.uint8(255)
    return hard
