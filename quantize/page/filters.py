"""Filters over square windows, in whole numbers. On bytes they are many times as fast as SciPy's."""

from __future__ import annotations

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from quantize.arrays import Bytes, Labels, Mask

Plane = TypeVar("Plane", bound=NDArray[Any])  # (height, width), or with channels after those


def dilated(plane: Plane, radius: int) -> Plane:
    """Return the greatest value within `radius` of each pixel."""
    return _extreme(plane, radius, np.maximum)


def eroded(plane: Plane, radius: int) -> Plane:
    """Return the least value within `radius` of each pixel."""
    return _extreme(plane, radius, np.minimum)


def opened(plane: Plane, radius: int) -> Plane:
    """Remove what is high and narrower than the window."""
    return dilated(eroded(plane, radius), radius)


def closed(plane: Plane, radius: int) -> Plane:
    """Fill what is low and narrower than the window."""
    return eroded(dilated(plane, radius), radius)


def gradient(plane: Bytes) -> Bytes:
    """Return the range of each 3 x 3 pixels."""
    return dilated(plane, 1) - eroded(plane, 1)


def blurred(plane: Bytes) -> Bytes:
    """Return the mean of each 3 x 3 pixels, weighted 1, 2, 1 each way."""
    wide = np.pad(plane, 1, "edge").astype(np.uint16)
    for _ in range(2):
        wide = wide[1:] + wide[:-1]
        wide = wide[:, 1:] + wide[:, :-1]
    return ((wide + 8) >> 4).astype(np.uint8)


def cell_means(plane: Bytes, cell: int) -> Bytes:
    """Return the mean of each square of `cell` pixels a side."""
    return np.asarray(Image.fromarray(plane).reduce(cell))


def cell_maxima(plane: Plane, cell: int) -> Plane:
    """Return the greatest value in each square of `cell` pixels a side."""
    for _ in range(2):
        most = plane[::cell].copy()
        for rows in (plane[start::cell] for start in range(1, cell)):
            np.maximum(most[: len(rows)], rows, out=most[: len(rows)])
        plane = cast("Plane", most.T)
    return cast("Plane", np.ascontiguousarray(plane))


def repeated(cells: Plane, cell: int, shape: tuple[int, ...]) -> Plane:
    """Give each pixel the value of its cell."""
    return cast("Plane", cells.repeat(cell, axis=1)[:, : shape[1]].repeat(cell, axis=0)[: shape[0]])


def interpolated(cells: Bytes, cell: int, shape: tuple[int, ...]) -> Bytes:
    """Give each pixel a value between those of the cells around it."""
    box = 0, 0, shape[1] / cell, shape[0] / cell
    return np.asarray(Image.fromarray(cells).resize((shape[1], shape[0]), Image.Resampling.BILINEAR, box))


def regions(mask: Mask) -> tuple[Labels, int]:
    """Number the regions from 1, and count them. Pixels that touch at a corner are in one."""
    labels, count = ndimage.label(mask, np.ones((3, 3), bool))
    return labels, count


def _extreme(plane: Plane, radius: int, pick: np.ufunc) -> Plane:
    for axis in (0, 1):
        reach = 0
        while reach < radius:
            step = min(reach + 1, radius - reach)
            before, plane = plane.swapaxes(0, axis), plane.copy()
            after = plane.swapaxes(0, axis)
            pick(after[step:], before[:-step], out=after[step:])
            pick(after[:-step], before[step:], out=after[:-step])
            reach += step
    return plane
