"""The 16-bit coordinates in which pixels are dithered, about 16 units to an 8-bit level."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes
from quantize.color.alpha import PAGES
from quantize.color.spaces import FLARE, FLARE_ROOT, OPSINS, SPACES, ColorSpace, scale_rows
from quantize.model import Palette
from quantize.options.values import Color, Space

FixedPointColors = NDArray[np.int16]

UNIT = 16
WHITE = 255 * UNIT

# Oklab's cube root is infinitely steep at black, which would spend bits on differences that no screen
# shows. So its place is taken by XYB, the same construction with a little flare added.
_GAIN = WHITE / (1 - FLARE_ROOT)
STRONG_RED = 380  # where error counts double; skin is near 180 and pure red near 800


@cache
def xyb_space(red_green: float, blue_yellow: float) -> ColorSpace:
    """Return XYB with lightness first, and so much weight on its two colour axes."""
    axes, gains = ((0.5, 0.5, 0), (0.5, -0.5, 0), (-0.5, -0.5, 1)), (1, red_green, blue_yellow)
    rows = scale_rows(axes, [gain * _GAIN for gain in gains])
    return ColorSpace(rows, OPSINS, FLARE, offset=(-FLARE_ROOT * _GAIN, 0, 0))


XYB = xyb_space(red_green=6.0, blue_yellow=0.75)

_LAB, _LAB_GAIN = SPACES["lab"], WHITE / 100
LAB = ColorSpace(
    scale_rows(_LAB.after, (_LAB_GAIN, _LAB_GAIN / 2, _LAB_GAIN / 2)),  # halved to fit 16 bits
    _LAB.before,
    offset=(-16 * _LAB_GAIN, 0, 0),
    toe=_LAB.toe,
)
# RGB, turned so that its first axis is grey. Distances are unchanged but for a factor.
RGB = ColorSpace(
    scale_rows(((1, 1, 1), (1, 0, -1), (1, -2, 1)), (UNIT / 3, UNIT / 2.4495, UNIT / 4.2426)), linear=False
)

# Far-apart inks mix as light does. The axes are luminance and its differences from red and from blue,
# these scaled so that a grey is always nearer to black or white than to a primary.
_INK_AXES = ((0.2126, 0.7152, 0.0722), (0.7874, -0.7152, -0.0722), (-0.1488, -0.5006, 0.6494))
INK_LIGHT = ColorSpace(scale_rows(_INK_AXES, (WHITE, WHITE, WHITE)))
INK_LEVELS = ColorSpace(scale_rows(_INK_AXES, (UNIT, UNIT, UNIT)), linear=False)


def dither_space(space: Space, mixes_inks: bool) -> ColorSpace:
    if mixes_inks:
        return INK_LEVELS if space == "rgb" else INK_LIGHT
    return {"oklab": XYB, "lab": LAB, "rgb": RGB}[space]


def to_fixed_point(colors: Bytes, space: ColorSpace) -> FixedPointColors:
    """Return (..., 4) coordinates for (..., 4) colours."""
    points = np.empty(colors.shape, np.int16)
    _core.to_fixed_point(
        np.ascontiguousarray(colors).reshape(-1, 4), space.transform, PAGES, points.reshape(-1, 4)
    )
    return points


def red_emphasis(red_green: FixedPointColors) -> NDArray[np.float32]:
    """How much more error counts at these values of XYB's second coordinate.

    Texture in a strong red lies in its green and blue levels, which add little light but are well seen.
    """
    redness = np.maximum(red_green, 0) * np.float32(1 / STRONG_RED)
    emphasis: NDArray[np.float32] = 1 + redness * redness
    return emphasis


def fixed_point_entries(palette: Palette, space: ColorSpace) -> FixedPointColors:
    """Return a palette's coordinates, all distinct as the kernels need. A repeated colour is out of reach."""
    points = to_fixed_point(palette.array, space)
    if len(set(points.view(np.uint64).ravel().tolist())) == len(points):
        return points
    taken: set[tuple[int, ...]] = set()
    firsts: dict[Color, int] = {}
    for number, point in enumerate(points.tolist()):
        if firsts.setdefault(palette[number], number) < number:
            point[3] = points[number, 3] = _core.OUT_OF_REACH
        while tuple(point) in taken:
            point[1] += 1
            points[number] = point
        taken.add(tuple(point))
    return points
