"""The rate-aware remap: indices chosen for the least error plus the bits that they will take.

The kernels do the search. What is decided here is the price of a bit at each place in the image.
"""

from __future__ import annotations

import math
from functools import cached_property, partial

import numpy as np

from quantize import _core
from quantize.color.fixed_point import UNIT, FixedPointColors, red_emphasis, to_fixed_point
from quantize.color.histogram import subsample
from quantize.metrics.squared_error import wcss
from quantize.model import Bytes
from quantize.options import DEFAULT_LOSSY, MOST_LOSSY
from quantize.parallel import parallel_map
from quantize.remap.dither import ERROR_LIMIT, Held, Remapper, strips
from quantize.remap.lzw import Cells, Problem, code_lzw
from quantize.remap.rows import bit_depth, unpack_rows, zlib_stream

# The squared error, in 8-bit levels, that one bit is worth at the default `lossy`, for each level of
# the palette's own RMS error: a loss is only noticed beside what quantizing has done anyway.
PRICE = 1.1
LEAST_RMS = 0.3  # so that an image which its palette nearly fits can still be made smaller
COARSE_RMS = 12  # past this, with very few colours, the price goes as the error's square
LEVELS_TO_DOUBLE, FADE_IN = 12, 3  # of `lossy`; below the second the price goes to nothing
# Every pixel of an icon is looked at, while a large screenshot is made for a dense screen. So for
# graphics the price goes with the side, in these units and within these bounds.
GRAPHIC_SIDE, GRAPHIC_SCALES = 850, (0.35, 1.4)
LARGE_FRAME = 1 << 23  # pixels
ERROR_SAMPLE = 1 << 12  # pixels from which that RMS is estimated

# Texture hides error: the price goes as the root of (CALM + texture), in 8-bit levels.
CALM, TYPICAL_TEXTURE = 0.3, 2.3
TEXTURE_SPREAD = 0.17  # the share that a cell takes from each neighbour, so that cells do not show
LEAST_PRICE = 1e-3  # keeps the costs of a row within single precision
LEAST_WEIGHT = 1e-6  # the kernels bar an entry by a distance that must outweigh any saving in bits

# Ahead, below behind, below, below ahead. With less ahead, skies get level streaks; with more, upright ones.
SHARES = (0.47, 0.18, 0.29, 0.06)
DITHER_BOUND_COLORS = 4  # with so few, most bytes are dither, so more `lossy` must mean less of it
MOST_STRENGTH = 0.9  # an error that never fades would forbid every copy


def measure_weights(colors: FixedPointColors, price: float) -> Cells:
    """Return, for each cell of 4 x 4 pixels, the bits that a unit of squared error is worth there."""
    texture = np.empty([-(-side // _core.CELL) for side in colors.shape[:2]], np.float32)
    _core.measure_texture(colors, texture)
    masking = np.sqrt((CALM + smooth(texture, TEXTURE_SPREAD) / UNIT) / (CALM + TYPICAL_TEXTURE))
    # Taken in full, masking would leave a picture that is busy all over worse off than a calm one.
    masking /= math.sqrt(masking.mean(dtype=np.float64))
    emphasis = red_emphasis(colors[:: _core.CELL, :: _core.CELL, 1])
    weights: Cells = np.maximum(emphasis / (price * UNIT * UNIT * masking), LEAST_WEIGHT)
    return weights


def smooth(values: Cells, spread: float) -> Cells:
    """Along each of the first two axes, give each neighbour the share `spread`."""
    for _ in range(2):
        beside = np.concatenate([values[:1], values[:-1]]) + np.concatenate([values[1:], values[-1:]])
        values = (values * (1 - 2 * spread) + beside * spread).swapaxes(0, 1)
    return np.ascontiguousarray(values)


class RateAwareRemapper:
    """Remaps as `remapper` does, but trades error for bits, at the price that `lossy` sets."""

    def __init__(self, remapper: Remapper, lossy: float, frame_pixels: int) -> None:
        self.remapper, self._lossy, self._frame_pixels = remapper, lossy, frame_pixels
        # Then the aim is the dithered image, since the kernels' own diffusion would not give it.
        self._keeps_pattern = remapper.dithers and remapper.remapping.has_own_pattern

    def for_deflate(self, pixels: Bytes, held: Held | None) -> tuple[Bytes, bytes]:
        """Return the indices, and a zlib stream of them in rows as PNG stores them."""
        (height, width), remapping = pixels.shape[:2], self.remapper.remapping
        depth = bit_depth(len(self.remapper.palette))
        stream = np.empty((height, 1 + -(-width * depth // 8)), np.uint8)
        effort = remapping.large_search if self._frame_pixels > LARGE_FRAME else remapping.search
        search = _core.Search(**effort._asdict())

        def remap(rows: slice) -> Bytes:
            tokens = _core.remap_for_deflate(*self._problem(pixels, held, rows), search, depth, stream[rows])
            return _core.write_deflate(tokens, rows.stop == height)

        pieces = parallel_map(remap, strips(pixels), self.remapper.threads)
        return unpack_rows(stream[:, 1:], depth, width), zlib_stream(pieces, stream)

    def for_lzw(self, pixels: Bytes, held: Held | None) -> tuple[Bytes, bytes]:
        """Return the indices as shown, and their LZW data. A held MAY_SKIP pixel can be coded as clear."""
        return code_lzw(
            pixels, partial(self._problem, pixels, held), self.remapper.palette, self.remapper.threads
        )

    def _problem(self, pixels: Bytes, held: Held | None, rows: slice) -> Problem:
        remapper, pixels = self.remapper, np.ascontiguousarray(pixels[rows])
        held = None if held is None else np.ascontiguousarray(held[rows])
        if self._keeps_pattern:
            colors = remapper.entries[remapper.dither(pixels, held, rows.start)]
        else:
            colors = to_fixed_point(pixels, remapper.space)
        held, weights = remapper.hold_flat(pixels, held), measure_weights(colors, self._price)
        return colors, held, remapper.entries, weights, self._shares, ERROR_LIMIT

    @cached_property
    def _shares(self) -> list[float]:
        diffuses = self.remapper.dithers and not self._keeps_pattern
        strength = min(self.remapper.strength, MOST_STRENGTH) * diffuses
        if len(self.remapper.palette) <= DITHER_BOUND_COLORS:
            strength *= min(1, (MOST_LOSSY - self._lossy) / (MOST_LOSSY - DEFAULT_LOSSY))
        return [share * strength for share in SHARES]

    @cached_property
    def _price(self) -> float:
        histogram, lossy = self.remapper.histogram, self._lossy
        sample = subsample(histogram, ERROR_SAMPLE, seed=0)
        rms = math.sqrt(wcss(sample, self.remapper.palette, "oklab") / sample.counts.sum())
        scale = min(lossy / FADE_IN, 1) * round(float(2 ** ((lossy - DEFAULT_LOSSY) / LEVELS_TO_DOUBLE)), 6)
        if histogram.is_graphic:
            least, most = GRAPHIC_SCALES
            scale *= min(max(math.sqrt(self._frame_pixels) / GRAPHIC_SIDE, least), most)
        else:
            scale *= self.remapper.remapping.photo_price
        return max(PRICE * scale * max(rms, LEAST_RMS) * (1 + rms / COARSE_RMS), LEAST_PRICE)
