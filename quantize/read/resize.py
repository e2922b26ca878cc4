"""Resizing into a box, and pixel art onto its grid."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from quantize.arrays import Bytes, is_opaque
from quantize.color.grid import Grid, find_grid
from quantize.model import Frame, Picture
from quantize.options.values import Bounds, Filter
from quantize.read.crop import cut_out
from quantize.support.stream import Stream
from quantize.updates import updates_of

REDUCING_GAP = 3.0  # from this factor on, Pillow first averages whole blocks, which cannot be seen
WHOLE = (0, 0, 1, 1)


class Framing(NamedTuple):
    width: int
    height: int
    crop: tuple[float, float, float, float] = WHOLE  # left, top, right and bottom, as shares
    filter: Filter = "auto"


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
    """Return a picture at another size. Samples are mixed as stored, so a wide gamut stays what it is."""
    if (to.width, to.height) == (picture.width, picture.height):
        return picture
    grid = None if to.filter == "lanczos" else grid_of(picture)
    resize = (grid and _exact_resize(grid, to)) or partial(resize_pixels, to=to)
    return with_size(
        picture, to, picture.frames.map(lambda frame: Frame(resize(frame.pixels), frame.duration))
    )


def grid_of(picture: Picture) -> Grid | None:
    """Return the grid of enlarged pixel art. A GIF's frames are put together only if the first has one."""

    def frames() -> Iterator[Bytes]:
        yield next(iter(updates_of(picture.frames))).pixels
        if picture.is_animated:
            yield from islice(picture.pixels, 1, None)

    return find_grid(frames())


def at_own_size(picture: Picture, grid: Grid) -> Picture:
    """Return a picture that has one pixel for each cell, and is otherwise described as before."""
    frames = picture.frames.map(partial(cut_out, part=grid.cells))
    return replace(picture, frames=frames, width=len(grid.widths), height=len(grid.heights)).held()


def _exact_resize(grid: Grid, to: Framing) -> Callable[[Bytes], Bytes] | None:
    """Return what resizes pixel art without mixing its cells, if each gets a whole number of pixels."""
    rows, columns = len(grid.heights), len(grid.widths)
    if to.crop == WHOLE and not (to.height % rows or to.width % columns):
        even = Grid(np.full(rows, to.height // rows), np.full(columns, to.width // columns))
        return lambda pixels: even.enlarged(grid.cells(pixels))
    left, top, right, bottom = to.crop
    for sides, length in zip(grid, (to.height / (bottom - top), to.width / (right - left)), strict=True):
        cells = sides.sum() / sides[1:-1].mean()  # those that are cut short count as a part
        if abs(max(round(length / cells), 1) * cells - length) > 1:
            return None
    return partial(resize_pixels, to=to._replace(filter="nearest"))


def with_size(picture: Picture, to: Framing, frames: Stream[Frame]) -> Picture:
    """Return a picture with resized `frames`, and a resolution that keeps its size in print."""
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
    if (to.width, to.height, to.crop) == (width, height, WHOLE):
        return pixels
    left, top, right, bottom = to.crop
    box = left * width, top * height, right * width, bottom * height
    if to.filter == "nearest":
        return np.array(Image.fromarray(pixels).resize((to.width, to.height), Image.Resampling.NEAREST, box))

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
