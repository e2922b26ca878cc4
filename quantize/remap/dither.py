"""Giving each pixel a palette index, without regard to file size: the nearest entry, or a dither."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.color.fixed_point import UNIT, WHITE, dither_space, fixed_point_entries, to_fixed_point
from quantize.color.flat import flat_colors, ripples
from quantize.color.histogram import count_colors
from quantize.color.match import match_colors
from quantize.model import Bytes, Histogram, Palette
from quantize.options import CLEAR, MAX_COLORS, Options
from quantize.parallel import parallel_map, spans
from quantize.remap import threshold_maps as masks

Held = NDArray[np.int16]  # for each pixel, the index that it must have, or -1

# Strips are remapped apart, so threads can share them. At this size the seams cost under 1% in bytes.
STRIP_PIXELS = 1 << 18
FEWEST_STRIP_ROWS = 32

# Ahead, two ahead, below behind, below, below ahead, two below.
FLOYD_STEINBERG = (7 / 16, 0, 3 / 16, 5 / 16, 1 / 16, 0)
ATKINSON = (1 / 6,) * 6
ATKINSON_STRENGTH = 0.75  # as he had it; with far-apart inks that would black out the shadows

# Under `auto`, enough error is diffused to hide banding and no more; and no more than this much from
# one pixel, so that a colour far from every entry leaves no stray dots.
PHOTO_STRENGTH, GRAPHIC_STRENGTH = 0.75, 0.5
ERROR_LIMIT = 24 * UNIT
ROUGH_BITS = 6  # in a hurry, photos match to within 4 levels and leave the rest to the diffusion


def strips(pixels: Bytes) -> list[slice]:
    height, width = pixels.shape[:2]
    return spans(height, max(FEWEST_STRIP_ROWS, STRIP_PIXELS // width))


class Remapper:
    """Maps pixels whose colours are in `histogram` to `palette`."""

    def __init__(self, histogram: Histogram, palette: Palette, options: Options) -> None:
        self.histogram, self.palette, self.options = histogram, palette, options
        self.space = dither_space(options)
        self.inks = fixed_point_entries(palette, self.space)
        self.is_exact = len(histogram) <= len(palette) and set(palette.colors).issuperset(
            Palette.from_array(histogram.colors).colors
        )
        self.dithers = options.dither_method != "none" and options.dither_strength != 0 and not self.is_exact

    def remap(self, pixels: Bytes, held: Held | None = None) -> Bytes:
        """Return the indices of (height, width, 4) pixels."""
        indices = np.empty(pixels.shape[:2], np.uint8)
        if not self.dithers:
            # An animation's colours can far outnumber the pixels of one frame.
            if len(self.histogram) <= indices.size:
                _core.look_up(pixels, self.histogram.colors, self._nearest, indices)
            else:
                colors = count_colors(pixels).colors
                _core.look_up(pixels, colors, self._match(colors), indices)
            return indices if held is None else np.where(held < 0, indices, held).astype(np.uint8)

        def dither(rows: slice) -> None:
            indices[rows] = self.dither(pixels[rows], None if held is None else held[rows], rows.start)

        parallel_map(dither, strips(pixels), self.options.threads)
        return indices

    def hold_flat(self, pixels: Bytes, held: Held | None) -> Held | None:
        """Add to `held` the pixels that no dither may disturb: clear ones and those of flat areas."""
        colors, indices = self._flat
        if not len(colors):
            return held
        flat = np.empty(pixels.shape[:2], np.int16)
        _core.mark_flat(pixels, colors, indices, flat)
        return flat if held is None else np.where(held < 0, flat, held)

    @cached_property
    def strength(self) -> float:
        """The share of each pixel's error that its neighbours make up for."""
        options = self.options
        if options.dither_strength is not None:
            return options.dither_strength
        if options.palette_is_given or options.dither_method not in ("auto", "atkinson"):
            return 1
        if options.dither_method == "atkinson":
            return ATKINSON_STRENGTH
        return GRAPHIC_STRENGTH if self.histogram.is_graphic else PHOTO_STRENGTH

    @cached_property
    def _nearest(self) -> Bytes:
        return self._match(self.histogram.colors)

    def _match(self, colors: Bytes) -> Bytes:
        return match_colors(colors, self.palette.array, self.options).indices.astype(np.uint8)

    @cached_property
    def _flat(self) -> tuple[Bytes, Bytes]:
        options = self.options
        colors = flat_colors(
            self.histogram, MAX_COLORS if options.palette_is_given else len(self.palette)
        ).colors
        if options.palette_is_given or options.dither_method != "auto":
            # Whoever chose the inks or the dither wants tones mixed, unless an entry is that very tone.
            colors = tuple(color for color in colors if color in self.palette.colors)
        if self.histogram.has_clear:
            colors += (CLEAR,)
        flat = Palette(colors).array
        if options.dither_method == "auto" and not options.palette_is_given and self.histogram.is_graphic:
            # Dither would turn a faint ripple into dots of the next entry, which may be far off.
            near = ripples(self.histogram, flat[flat[:, 3] == 255])
            flat = np.vstack([flat, near[np.isin(self._match(near), self._match(flat))]])
        return flat, self._match(flat)

    def dither(self, pixels: Bytes, held: Held | None, top: int) -> Bytes:
        """Return the indices of one strip, whose first row is row `top`."""
        method, strength = self.options.dither_method, self.strength
        shades, fixed = to_fixed_point(pixels, self.space), self.hold_flat(pixels, held)
        indices = np.empty(pixels.shape[:2], np.uint8)
        if method in ("bayer", "blue-noise"):
            mask = np.roll(masks.bayer() if method == "bayer" else masks.blue_noise(), -top, axis=0)
            _core.pattern(shades, fixed, self.inks, mask, strength, indices)
            return indices
        by_choice = method != "auto" or self.options.palette_is_given
        shares = [share * strength for share in (ATKINSON if method == "atkinson" else FLOYD_STEINBERG)]
        is_rough = self.options.effort == "fast" and not by_choice and not self.histogram.is_graphic
        diffusion = _core.Diffusion(
            shares, WHITE if by_choice else ERROR_LIMIT, by_choice, ROUGH_BITS * is_rough
        )
        _core.diffuse(shades, fixed, self.inks, diffusion, indices)
        return indices
