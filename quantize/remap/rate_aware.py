"""The rate-aware remap: indices chosen for the least error plus the bits that they will take.

The kernels do the search. What is decided here is the price of a bit at each place in the image.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from quantize import _core
from quantize.arrays import Bytes
from quantize.color.fixed_point import UNIT, FixedPointColors, red_emphasis, to_fixed_point
from quantize.model import mix
from quantize.options.effort import SearchEffort
from quantize.options.values import DEFAULT_LOSSY, MOST_LOSSY
from quantize.remap.dither import Remapper
from quantize.remap.lzw import lzw_data, parse_lzw
from quantize.remap.rows import bit_depth, parse_deflate
from quantize.remap.strips import Cells, Held, Overlay, Problem, strips
from quantize.remap.strokes import endangers_strokes, find_strokes, for_pixels, is_coarse
from quantize.support.caching import cached_property

# The squared error, in 8-bit levels, that one bit is worth at the default `lossy`, for each level of
# the palette's own RMS error: a loss is only noticed beside what quantizing has done anyway.
PRICE = 1.1
LEAST_RMS = 0.3  # so that an image which its palette nearly fits can still be made smaller
COARSE_RMS = 12  # past this, with very few colours, the price goes as the error's square
LEVELS_TO_DOUBLE, FADE_IN = 12, 3  # of `lossy`; below the second the price goes to nothing
# Every pixel of an icon is looked at, while a large screenshot is made for a dense screen. So for
# flat artwork the price goes with the side, in these units and within these bounds.
FLAT_SIDE, FLAT_SCALES = 850, (0.35, 1.4)
FINE_GRAIN_COLORS = 128
NIBBLE_ROUNDS = 2  # with 4-bit indices many places look alike, so more candidates pay
LARGE_FRAME = 1 << 23  # pixels

# Texture hides error: the price goes as the root of (CALM + texture), in 8-bit levels.
CALM, TYPICAL_TEXTURE = 0.3, 2.3
TEXTURE_SPREAD = 0.17  # the share that a cell takes from each neighbour, so that cells do not show
MASKING_SAMPLE_ROWS = 96  # from which the mean of that over a frame is estimated
LEAST_PRICE = 1e-3  # keeps the costs of a row within single precision
LEAST_WEIGHT = 1e-6  # the kernels bar an entry by a distance that must outweigh any saving in bits

# Ahead, below behind, below, below ahead. With less ahead, skies get level streaks; with more, upright ones.
SHARES = (0.47, 0.18, 0.29, 0.06)
REACH = 0.65  # for the error that comes from the row above; that from the left is added unchecked
MOST_STRENGTH = 0.9  # an error that never fades would forbid every copy


def price_scale(lossy: float) -> float:
    """Return the price of a bit at a level of `lossy`, over that at the default."""
    return min(lossy / FADE_IN, 1) * round(float(2 ** ((lossy - DEFAULT_LOSSY) / LEVELS_TO_DOUBLE)), 6)


def measure_weights(colors: FixedPointColors, price: float) -> Cells:
    """Return, for each cell of 4 x 4 pixels, the bits that a unit of squared error is worth there."""
    emphasis = red_emphasis(colors[:: _core.CELL, :: _core.CELL, 1])
    weights: Cells = np.maximum(emphasis / (price * UNIT * UNIT * _masking(colors)), LEAST_WEIGHT)
    return weights


def _masking(colors: FixedPointColors) -> Cells:
    texture = np.empty([-(-side // _core.CELL) for side in colors.shape[:2]], np.float32)
    _core.measure_texture(colors, texture)
    return np.sqrt((CALM + smooth(texture, TEXTURE_SPREAD) / UNIT) / (CALM + TYPICAL_TEXTURE))


def smooth(values: Cells, spread: float) -> Cells:
    """Along each of the first two axes, give each neighbour the share `spread`."""
    for _ in range(2):
        beside = np.concatenate([values[:1], values[:-1]]) + np.concatenate([values[1:], values[-1:]])
        values = (values * (1 - 2 * spread) + beside * spread).swapaxes(0, 1)
    return np.ascontiguousarray(values)


def hold_strokes(remapper: Remapper, pixels: Bytes, held: Held, origin: tuple[int, int] = (0, 0)) -> Held:
    """Add to `held` the strokes, with the indices that they have without the lossy step."""
    is_stroke = for_pixels(find_strokes(to_fixed_point(pixels, remapper.space)).are_held, pixels) & (held < 0)
    plain = remapper.remap(pixels, np.where(held < 0, held, held % _core.MAY_SKIP), origin)
    return np.where(is_stroke, plain, held)


class RateAwareRemapper:
    """Remaps as `remapper` does, but trades error for bits, at the price that `lossy` sets."""

    def __init__(self, remapper: Remapper, lossy: float, frame_pixels: int) -> None:
        self.remapper, self._lossy, self._frame_pixels = remapper, lossy, frame_pixels
        # Then the aim is the dithered image, since the kernels' own diffusion would not give it.
        self._keeps_pattern = remapper.dithers and remapper.remapping.has_own_pattern

    def for_deflate(self, pixels: Bytes, held: Held | None) -> tuple[Bytes, bytes]:
        """Return the indices, and a zlib stream of them in rows as PNG stores them."""
        depth, threads = bit_depth(len(self.remapper.palette)), self.remapper.threads
        problems, effort = self._problems(pixels, held), self.effort
        if depth == 4:
            effort = effort._replace(rounds=max(effort.rounds, NIBBLE_ROUNDS))
        return parse_deflate(self._strips(pixels), problems, pixels.shape[1], depth, effort, threads)

    def for_lzw(self, pixels: Bytes, held: Held | None) -> tuple[Bytes, bytes]:
        """Return the indices, and their LZW data."""
        palette, threads = self.remapper.palette, self.remapper.threads
        indices, codes = parse_lzw(self._strips(pixels), self._problems(pixels, held), palette, threads)
        return indices, lzw_data(codes, palette)

    def aims(
        self, pixels: Bytes, held: Held | None, origin: tuple[int, int] = (0, 0)
    ) -> Callable[[slice], FixedPointColors]:
        """Return what gives the colours that some rows should show."""
        if not self._keeps_pattern:
            return lambda rows: to_fixed_point(pixels[rows], self.remapper.space)
        pattern = self.remapper.remap(pixels, held, origin)
        return lambda rows: self.remapper.entries[pattern[rows]]

    def problem(
        self,
        colors: FixedPointColors,
        held: Held | None,
        entries: FixedPointColors,
        weights: Cells,
        price: float,
        overlay: Overlay | None = None,
    ) -> Problem:
        """Return what a kernel needs for some rows, with weights that keep their strokes."""
        if endangers_strokes(price * UNIT * UNIT, len(entries)):
            weights = np.maximum(weights, find_strokes(colors).weights(len(entries)))
        return Problem(
            colors, held, entries, weights, self._shares, self.remapper.error_limit(REACH), overlay
        )

    def _strips(self, pixels: Bytes) -> list[slice]:
        """Cut a frame for threads, unless the grain is so coarse that each strip's own would show."""
        is_fine = self._lossy <= DEFAULT_LOSSY and len(self.remapper.palette) >= FINE_GRAIN_COLORS
        return strips(pixels) if is_fine else [slice(0, len(pixels))]

    def _problems(self, pixels: Bytes, held: Held | None) -> Callable[[slice], Problem]:
        remapper, pixels = self.remapper, np.ascontiguousarray(pixels)
        held = None if held is None else np.ascontiguousarray(held)
        aims = self.aims(pixels, held)
        if is_coarse(remapper.palette):
            held = hold_strokes(
                remapper, pixels, np.full(pixels.shape[:2], -1, np.int16) if held is None else held
            )
        # Taken in full, masking would leave a picture that is busy all over worse off than a calm one.
        tops = np.arange(0, len(pixels), _core.CELL * -(-len(pixels) // MASKING_SAMPLE_ROWS))
        sample = pixels.take(tops[:, None] + np.arange(_core.CELL), axis=0, mode="clip").reshape(
            -1, *pixels.shape[1:]
        )
        price = self.price / math.sqrt(
            _masking(to_fixed_point(sample, remapper.space)).mean(dtype=np.float64)
        )

        def problem(rows: slice) -> Problem:
            colors, flat = aims(rows), remapper.hold_flat(pixels[rows], None if held is None else held[rows])
            return self.problem(colors, flat, remapper.entries, measure_weights(colors, price), price)

        return problem

    @property
    def effort(self) -> SearchEffort:
        remapping = self.remapper.remapping
        return remapping.large_search if self._frame_pixels > LARGE_FRAME else remapping.search

    @cached_property
    def _shares(self) -> list[float]:
        diffuses = self.remapper.dithers and not self._keeps_pattern
        strength = min(self.remapper.strength, MOST_STRENGTH) * diffuses
        if is_coarse(
            self.remapper.palette
        ):  # then most bytes are dither, so more `lossy` must mean less of it
            strength *= min(1, max(MOST_LOSSY - self._lossy, 0) / (MOST_LOSSY - DEFAULT_LOSSY))
        return [share * strength for share in SHARES]

    @cached_property
    def price(self) -> float:
        histogram, lossy = self.remapper.histogram, self._lossy
        rms = self.remapper.rms
        least, most = FLAT_SCALES
        if_flat = min(max(math.sqrt(self._frame_pixels) / FLAT_SIDE, least), most)
        scale = price_scale(lossy) * mix(self.remapper.remapping.photo_price, if_flat, histogram.flatness)
        return max(PRICE * scale * max(rms, LEAST_RMS) * (1 + rms / COARSE_RMS), LEAST_PRICE)
