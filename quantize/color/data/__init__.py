"""Telling pictures whose values a program reads from pictures that people look at."""

from __future__ import annotations

from quantize.arrays import Bytes
from quantize.color.data.normals import is_normal_map
from quantize.color.data.numbers import holds_wide_numbers
from quantize.color.data.sample import take_sample
from quantize.model import Histogram

LEAST_SIDE, LEAST_COLORS = 8, 8  # less is no evidence


def recognise_data(pixels: Bytes, histogram: Histogram, name: str) -> str | None:
    """Return what a still of (height, width, 4) pixels seems to be, such as "a normal map", or None if it is
    an ordinary picture. `name` is its file's, and may be empty."""
    if min(pixels.shape[:2]) < LEAST_SIDE or len(histogram) < LEAST_COLORS:
        return None
    sample = take_sample(pixels)
    if is_normal_map(sample):
        return "a normal map"
    if holds_wide_numbers(sample):
        return "a terrain tile, whose colours are heights"
    return None
