"""Resizing into a box."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from quantize.arrays import Bytes, is_opaque
from quantize.model import Frame, Picture
from quantize.options.values import Bounds
from quantize.support.stream import Stream

REDUCING_GAP = 3.0  # from this factor on, Pillow first averages whole blocks, which cannot be seen


class Framing(NamedTuple):
    width: int
    height: int
    crop: tuple[float, float, float, float] = (0, 0, 1, 1)  # left, top, right and bottom, as shares


def framing(width: float, height: float, bounds: Bounds | float | None, covers: bool) -> Framing:
    """Fit a size inside `bounds` without enlarging it, fill them exactly, or scale it by a number."""
    if not isinstance(bounds, tuple):
        return Framing(max(1, round(width * (bounds or 1))), max(1, round(height * (bounds or 1))))
    most_width, most_height = bounds
    across, down = (most_width or width) / width, (most_height or height) / height
    if covers and most_width and most_height:
        spare_x, spare_y = ((1 - each / max(across, down)) / 2 for each in (across, down))
        return Framing(most_width, most_height, (spare_x, spare_y, 1 - spare_x, 1 - spare_y))
    return framing(width, height, min(across, down, 1), covers)


def resized(picture: Picture, to: Framing) -> Picture:
    """Samples are mixed as they are stored, so a wide gamut stays what it is."""
    if (to.width, to.height) == (picture.width, picture.height):
        return picture
    resize = partial(resize_pixels, to=to)
    return with_size(
        picture, to, picture.frames.map(lambda frame: Frame(resize(frame.pixels), frame.duration))
    )


def with_size(picture: Picture, to: Framing, frames: Stream[Frame]) -> Picture:
    """The resolution follows, so that the picture is as large in print as it was."""
    scale, dpi = to.width / (picture.width * (to.crop[2] - to.crop[0])), picture.metadata.dpi
    return replace(
        picture,
        frames=frames,
        width=to.width,
        height=to.height,
        metadata=replace(picture.metadata, dpi=dpi and (dpi[0] * scale, dpi[1] * scale)),
        storage=replace(picture.storage, table=None, pixels=None),
        is_resized=True,
    )


def resize_pixels(pixels: Bytes, to: Framing) -> Bytes:
    from PIL import Image

    height, width = pixels.shape[:2]
    if to == Framing(width, height):
        return pixels
    left, top, right, bottom = to.crop
    box = left * width, top * height, right * width, bottom * height

    def resample(image: Image.Image) -> np.ndarray:
        return np.array(image.resize((to.width, to.height), Image.Resampling.LANCZOS, box, REDUCING_GAP))

    if is_opaque(pixels):
        out: Bytes = resample(Image.frombuffer("RGBX", (width, height), np.ascontiguousarray(pixels)))
        out[..., 3] = 255
        return out
    # Each colour counts by its alpha. In 8 bits, as Pillow would do that, faint pixels lose their colour.
    alpha = pixels[..., 3].astype(np.float32)
    cover = resample(Image.fromarray(alpha))
    out = np.empty((to.height, to.width, 4), np.uint8)
    for channel in range(3):
        light = resample(Image.fromarray(pixels[..., channel] * alpha))
        out[..., channel] = np.rint(light / np.maximum(cover, 0.5)).clip(0, 255)
    out[..., 3] = np.rint(cover).clip(0, 255)
    out[out[..., 3] == 0] = 0
    return out
