"""An animation as layers: the box of each frame that has to be stored, ready to be remapped."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import LEAST_OPAQUE, Bytes, Mask, words
from quantize.color.fixed_point import UNIT, FixedPointColors, to_fixed_point
from quantize.color.spaces import ColorSpace
from quantize.model import Box, Gamut, Palette
from quantize.options.values import CLEAR, Color
from quantize.palette.scenes import Demand, demand_of
from quantize.remap.exact import look_up
from quantize.remap.rate_aware import measure_weights
from quantize.remap.steady import SteadyFrame
from quantize.remap.strips import Cells, Held
from quantize.support.stream import with_next


class Layer(NamedTuple):
    box: Box
    pixels: Bytes
    colors: FixedPointColors
    weights: Cells
    lifetimes: NDArray[np.float32]
    palette: Palette  # with a clear entry
    is_erased: bool  # before the next frame, in which some of its pixels turn clear

    @property
    def skip(self) -> int:
        return self.palette.colors.index(CLEAR)

    @property
    def can_lie_over(self) -> bool:
        """What is on screen would show through a pixel that is not opaque."""
        return not ((words(self.pixels) < LEAST_OPAQUE) & (self.lifetimes > 0)).any()

    def shown_once(self) -> Layer:
        """Where every frame stores the whole box, a pixel that lasts is no better value than another."""
        return self._replace(lifetimes=np.minimum(self.lifetimes, 1))

    def held(self, before: Bytes, under: Bytes, flat: tuple[Color, ...]) -> Held:
        """A pixel that stays is shown as `before`, and one of a `flat` area gets its very colour.

        Either may be skipped where that is what lies `under` the layer.
        """
        palette, held = self.palette, np.full(before.shape[:2], -1, np.int16)
        if entries := [index for index, color in enumerate(palette.colors) if color in flat]:
            _core.mark_flat(self.pixels, palette.array[entries], np.array(entries, np.uint8), held)
        same = look_up(before, palette)
        _core.hold_layer(before, under, self.lifetimes, same, palette.array, self.skip, held)
        return held

    def paint(self, indices: Bytes, screen: Bytes) -> Bytes:
        """Paint onto `screen`, and return the indices with all that changed nothing skipped."""
        _core.paint_layer(indices := indices.copy(), self.palette.array, self.skip, screen)
        return indices


@dataclass(frozen=True)
class Layering:
    palette: Palette | Callable[[Demand], Palette]  # that of all frames, or what gives each its own
    space: ColorSpace
    gamut: Gamut | None
    price: float  # the squared error that a bit is worth, in a pixel that is shown once
    erases: bool  # pixels may turn clear, and the format can only do that by erasing the layer before

    def layers(self, frames: Iterable[SteadyFrame]) -> Iterator[tuple[SteadyFrame, Layer | None]]:
        """A frame in which nothing changes has none."""
        if not self.erases:
            yield from ((frame, self._layer(frame, frame.lifetimes > 0, False)) for frame in frames)
            return
        layer = None
        for number, (frame, following) in enumerate(with_next(frames)):
            is_visible = words(frame.pixels) >= LEAST_OPAQUE
            stored = (frame.lifetimes > 0) & (is_visible | (number == 0))  # the first fills the canvas
            if layer and layer.is_erased:
                stored[layer.box.area] = is_visible[layer.box.area]
            vanishing = is_visible & (words((following or frame).pixels) < LEAST_OPAQUE)
            yield frame, (layer := self._layer(frame, stored | vanishing, bool(vanishing.any())))

    def _layer(self, frame: SteadyFrame, stored: Mask, is_erased: bool) -> Layer | None:
        box = Box.around(stored)
        if not stored[box.area].any():
            return None
        pixels, lifetimes = frame.pixels[box.area].copy(), frame.lifetimes[box.area].copy()
        colors = to_fixed_point(pixels, self.space)
        weights = measure_weights(colors, self.price).astype(np.float32)
        if not isinstance(palette := self.palette, Palette):
            palette = palette(demand_of(pixels, weights * UNIT * UNIT, lifetimes, self.gamut))
        return Layer(box, pixels, colors, weights, lifetimes, palette, is_erased)
