"""WCSS, which judges a palette, and PSNR, which judges the pixels written."""

from __future__ import annotations

import math
from collections.abc import Iterable

from quantize import _core
from quantize.color.match import nearest_entries
from quantize.model import Bytes, Histogram, IndexedFrame, Palette
from quantize.options import Space
from quantize.parallel import parallel_map, spans
from quantize.settings import Distance

PIXELS_PER_TASK = 1 << 22


def wcss(histogram: Histogram, palette: Palette, space: Space, threads: int = 1) -> float:
    """Return the sum over all pixels of the squared distance to the nearest entry."""
    distances = nearest_entries(histogram.colors, palette.array, Distance(space), threads).distances
    return float((distances * histogram.counts).sum())


def psnr(originals: Iterable[Bytes], copies: Iterable[IndexedFrame], threads: int = 1) -> float | None:
    """Return decibels in 8-bit RGB, or None if no pixel differs. With alpha, on black and on white."""
    error, pixels = 0.0, 0
    for original, copy in zip(originals, copies, strict=True):
        error += _squared_error(original.reshape(-1, 4), copy.indices.reshape(-1), copy.palette, threads)
        pixels += copy.indices.size
    return 10 * math.log10(255**2 * 3 * pixels / error) if error else None


def _squared_error(pixels: Bytes, indices: Bytes, palette: Palette, threads: int) -> float:
    def compare(part: slice) -> float:
        return _core.squared_error(pixels[part], indices[part], palette.array)

    return sum(parallel_map(compare, spans(len(indices), PIXELS_PER_TASK), threads))
