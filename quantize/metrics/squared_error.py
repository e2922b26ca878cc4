"""WCSS, which judges a palette, and PSNR, which judges the pixels written."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from quantize import _core
from quantize.arrays import Bytes
from quantize.color.histogram import subsample
from quantize.color.match import COLORS_AT_ONCE, nearest_entries
from quantize.color.spaces import to_vectors
from quantize.model import Gamut, Histogram, IndexedFrame, Palette
from quantize.options.settings import Distance
from quantize.options.values import Space
from quantize.support.parallel import parallel_map, spans

PIXELS_PER_TASK = 1 << 22
RMS_SAMPLE = 1 << 12  # pixels


def wcss(histogram: Histogram, palette: Palette, space: Space, threads: int = 1) -> float:
    """Return the sum over all pixels of the squared distance to the nearest entry."""
    match = nearest_entries(histogram.colors, palette.array, Distance(space), histogram.gamut, threads)
    return float((match.distances * histogram.counts).sum())


def sampled_rms(histogram: Histogram, palette: Palette) -> float:
    """Estimate the RMS distance to the nearest entry, in Oklab levels."""
    sample = subsample(histogram, RMS_SAMPLE, seed=0)
    return math.sqrt(wcss(sample, palette, "oklab") / sample.pixels)


def psnr(originals: Iterable[Bytes], copies: Iterable[IndexedFrame], threads: int = 1) -> float | None:
    """Return decibels in 8-bit RGB, or None if no pixel differs. With alpha, on black and on white."""
    error, pixels = 0.0, 0
    for original, copy in zip(originals, copies, strict=True):
        error += _squared_error(original.reshape(-1, 4), copy.indices.reshape(-1), copy.palette, threads)
        pixels += copy.indices.size
    return decibels(error, pixels)


def true_color_errors(
    original: Bytes, copy: Bytes, space: Space, gamut: Gamut | None
) -> tuple[float, float | None]:
    """Return WCSS and PSNR for pixels without a palette, each of which stands for an entry of its own."""
    pair = original.reshape(-1, 4), copy.reshape(-1, 4)

    def squared_distance(space: Space, gamut: Gamut | None) -> float:
        total = 0.0
        for part in spans(len(pair[0]), COLORS_AT_ONCE):
            before, after = (to_vectors(pixels[part], space, True, gamut) for pixels in pair)
            total += float(np.square(before - after).sum())
        return total

    return squared_distance(space, gamut), decibels(squared_distance("rgb", None), len(pair[0]))


def decibels(squared_error: float, pixels: int) -> float | None:
    return 10 * math.log10(255**2 * 3 * pixels / squared_error) if squared_error else None


def _squared_error(pixels: Bytes, indices: Bytes, palette: Palette, threads: int) -> float:
    def compare(part: slice) -> float:
        return _core.squared_error(pixels[part], indices[part], palette.array)

    return sum(parallel_map(compare, spans(len(indices), PIXELS_PER_TASK), threads))
