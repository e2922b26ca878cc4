"""A graphic's pixels, each with its colour's number and a weight for how plainly an error there would show.

An error in a smooth area is repeated by the neighbours, so it shows from afar. One on the edge of a letter
does not, and most of a graphic's bytes lie on such edges.
"""

from __future__ import annotations

import math
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes, Floats
from quantize.color.fixed_point import UNIT, fixed_point_entries, to_fixed_point, xyb_space
from quantize.color.flat import flat_colors
from quantize.model import Histogram, Palette, mix, ramp
from quantize.support.caching import cached_property

# Without a dither nothing makes up for a wrong hue, so hue counts for more than in a photo. On a small image
# the score overrates blue against yellow, and Butteraugli shows what following it costs.
RED_GREEN, BLUE_YELLOW, SMALL_BLUE_YELLOW = 7.5, 1.15, 0.85
SMALL_SIDES = (288, 176)  # from the first down to the second, an image is taken ever more for a small one
RIM_STEP = 9  # levels; an outline may lie behind a rim of pixels that rounding left a level or two off
SMOOTH_STEP = 3  # levels; a neighbour this far away is half as smooth as an equal one
SMOOTH_GAIN = 24.0  # what a pixel among equals weighs beyond the 1 of a pixel on an edge
MOST_BANDING = 2.5  # the mean squared error of smooth areas, in levels, up to which their steps hardly show
FAINT_STEPS, WIDE_AREA = 0.3, 18_000  # the same for contours, and the pixels under which they show less
SAME_FILL = 2.5  # levels
LEAST_FILL = 12  # pixels inside an area of one colour, for it to be seen as a thing
LEAST_MARK, MOST_MARKS = 2, 200  # a dot in a legend is smaller, but with so many they are enlarged pixels
REACH = 3  # rows that the kernel looks beyond a pixel
# A number and a weight take twice the memory of a pixel, so a larger picture is measured again band by band.
MOST_HELD_PIXELS, BAND_PIXELS = 1 << 23, 1 << 19

NO_DIFFUSION = _core.Diffusion([0] * 6, 0, False, 0)

Value = TypeVar("Value", bound=np.generic)


class Band(NamedTuple):
    numbers: NDArray[np.int32]  # each pixel's place in the histogram
    weights: NDArray[np.float32]


class WeightedPixels:
    """Gives the `Band` of any rows of a graphic, and knows how the areas of each colour lie."""

    def __init__(self, pixels: Bytes, histogram: Histogram) -> None:
        self.histogram, self.smallness = histogram, ramp(math.sqrt(pixels.size / 4), *SMALL_SIDES)
        blue_yellow = round(mix(BLUE_YELLOW, SMALL_BLUE_YELLOW, self.smallness), 2)
        self.space = xyb_space(RED_GREEN, blue_yellow).of(histogram.gamut)
        self.points = to_fixed_point(histogram.colors, self.space)
        self.shape, self._pixels = pixels.shape[:2], pixels
        totals = np.zeros((len(histogram), 5))
        for rows in (bands := self.bands()):
            band = self._measure(rows, totals)
        self._whole = band if len(bands) == 1 else None
        self.color_weights, self._inside, self._soft_edges, self._hard_edges, self._rims = totals.T
        self.busy_pixels = max(1, histogram.pixels - int(histogram.flat.sum()))

    def bands(self, multiple: int = 1) -> list[slice]:
        """Cut the picture into parts that are cheap to hold, at multiples of so many rows."""
        height, width = self.shape
        rows = height if height * width <= MOST_HELD_PIXELS else BAND_PIXELS // width + 1
        rows += -rows % multiple
        return [slice(top, min(top + rows, height)) for top in range(0, height, rows)]

    def __getitem__(self, rows: slice) -> Band:
        if self._whole:
            return Band(self._whole.numbers[rows], self._whole.weights[rows])
        return self._measure(rows, np.zeros((len(self.histogram), 5)))

    def spread(self, values: NDArray[Value]) -> NDArray[Value]:
        """Give each pixel the value of its colour."""
        spread = np.empty(self.shape, values.dtype)
        for rows in self.bands():
            spread[rows] = values.take(self[rows].numbers)
        return spread

    def _measure(self, rows: slice, totals: Floats) -> Band:
        """Return some rows, and add what surrounds their pixels to each colour's `totals`."""
        top = max(rows.start - REACH, 0)
        pixels, own = self._pixels[top : rows.stop + REACH], slice(rows.start - top, rows.stop - top)
        numbers, weights = np.empty(pixels.shape[:2], np.int32), np.empty(pixels.shape[:2], np.float32)
        model = self.histogram.colors, self.points, SMOOTH_STEP * UNIT, RIM_STEP * UNIT, SMOOTH_GAIN
        _core.measure_smoothness(pixels, own.start, own.stop, *model, numbers, weights, totals)
        return Band(numbers[own], weights[own])

    @property
    def is_shaded(self) -> bool:
        """Whether it is more gradients than text and lines."""
        return bool(self._soft_edges.sum() > self._hard_edges.sum())

    @property
    def is_gradient(self) -> bool:
        """Whether nearly all of its edges are the steps of gradients."""
        return bool(self._soft_edges.sum() > 3 * self._hard_edges.sum())

    @cached_property
    def smoothness(self) -> Floats:
        """For each colour, from 0 if its pixels lie on edges to 1 if they lie among equals."""
        return (self.color_weights / self.histogram.counts - 1) / SMOOTH_GAIN

    @cached_property
    def tempered_weights(self) -> Floats:
        """Each colour's weight, as the 3/4 power of its pixels, so that much text does not drown an icon."""
        return self.color_weights / np.sqrt(np.sqrt(self.histogram.counts))

    @cached_property
    def fills(self) -> Palette:
        """The flat colours with a clear outline, unlike the steps of a gradient: bars, panels, swatches."""
        is_outlined = (self._hard_edges + self._rims > self._soft_edges - self._rims) & (
            self.histogram.colors[:, 3] > 0
        )
        is_fill = is_outlined & (self._inside >= LEAST_MARK)
        if np.count_nonzero(is_fill) > MOST_MARKS:
            is_fill &= self._inside >= LEAST_FILL
        return Palette.from_array(self.histogram.colors[is_fill])

    @cached_property
    def distinct_fills(self) -> Palette:
        """The fills, without those that cannot be told from another, such as the cells of a heat map."""
        points, kept = fixed_point_entries(self.fills, self.space) / UNIT, list[int]()
        for number, point in enumerate(points):
            if (np.square(points[kept] - point).sum(axis=1) > SAME_FILL * SAME_FILL).all():
                kept.append(number)
        return Palette.from_array(self.fills.array[kept])


class GraphicMatch:
    """Each colour of a graphic on its nearest entry of a palette."""

    def __init__(self, graphic: WeightedPixels, palette: Palette) -> None:
        self.graphic, self.palette = graphic, palette
        self.entries = fixed_point_entries(palette, graphic.space)
        self.indices = np.empty(len(graphic.points), np.uint8)
        no_errors = np.zeros((2, len(self.indices), 4), np.float32)
        _core.diffuse(
            graphic.points[None], None, self.entries, NO_DIFFUSION, 0, no_errors, self.indices[None]
        )
        gaps = (graphic.points - self.entries.take(self.indices, axis=0)).astype(np.int32)
        self.errors: Floats = np.einsum("ij,ij->i", gaps, gaps) / (UNIT * UNIT)  # squared, in levels

    @cached_property
    def flat(self) -> Palette:
        """The fills, and the colours of the areas that are large enough for an entry of their own."""
        large = flat_colors(self.graphic.histogram, len(self.palette))
        return Palette((*large.colors, *self.graphic.fills.colors))

    @cached_property
    def busy_error(self) -> float:
        """The error, shared out over the pixels that are not flat: between its plain and its weighted sum."""
        graphic = self.graphic
        plain, weighted = (
            (self.errors * each).sum() for each in (graphic.histogram.counts, graphic.color_weights)
        )
        return math.sqrt(plain * weighted) / graphic.busy_pixels

    @cached_property
    def contours(self) -> float:
        """The error of wide gradients, over that up to which their steps do not show as lines."""
        graphic, smoothness = self.graphic, self.graphic.smoothness
        pixels = graphic.histogram.counts * smoothness * smoothness * smoothness * (self.errors > 0)
        area = float(pixels.sum())
        return (
            float((pixels * self.errors).sum()) * area / (FAINT_STEPS * (area * area + WIDE_AREA * WIDE_AREA))
        )

    @cached_property
    def has_banding(self) -> bool:
        """Whether smooth areas are so far off that they need a dither."""
        graphic = self.graphic
        smooth = graphic.smoothness * graphic.histogram.counts
        area = max(graphic.busy_pixels, smooth[self.errors > 0].sum())
        return bool((self.errors * smooth).sum() > MOST_BANDING * area)
