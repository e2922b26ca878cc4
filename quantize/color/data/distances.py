"""Signed distance fields, whose levels say how far each pixel is from an outline."""

from __future__ import annotations

import math

import numpy as np

from quantize.color.data.sample import ALPHA, Levels, Sample, likeness, middle, share

LEAST_PLACES, LEAST_RANGE = 32, 100  # places on a slope; levels
# Levels a pixel. A gentler slope is lost in rounding, and a steeper one is a smoothed edge.
LEAST_SLOPE, MOST_SLOPE, MOST_MULTI_CHANNEL_SLOPE = 4, 70, 135
TOLERANCE = 0.12  # of the slope
LEAST_EVEN, LEAST_HINTED_EVEN = 0.6, 0.35  # the share of the places that have that slope
LEAST_SLANTED = 0.05  # the share of those places that slope along each diagonal
MOST_RADIAL = 0.5
LEAST_APART = 0.2  # the share of the places on a slope where a multi-channel field's channels are far apart


def is_distance_field(sample: Sample, is_hinted: bool) -> bool:
    """Whether alpha, grey, or the median of the colours (as in MSDF) measures distance."""
    red, green, blue, alpha = sample.corners
    low, high = np.minimum(red, green), np.maximum(red, green)
    median = np.minimum(np.maximum(low, blue), high)
    apart = (np.maximum(high, blue) - np.minimum(low, blue))[0]
    if apart.any() and any(sample.roughness[:ALPHA]):
        is_msdf = share(apart[median[0] % 255 > 0] > 128) >= LEAST_APART
        return is_msdf and _slopes_evenly(median, sample.offsets, MOST_MULTI_CHANNEL_SLOPE, is_hinted)
    return any(_slopes_evenly(field, sample.offsets, MOST_SLOPE, is_hinted) for field in (alpha, median))


def _slopes_evenly(field: Levels, offsets: Levels, most_slope: int, is_hinted: bool) -> bool:
    """Whether it is equally steep wherever it is not cut off, as distance is and a blur is not.

    So are a linear and a radial gradient, but they slope one way, or all around the centre.
    """
    low, high = field.min(), field.max()
    steps = field[1:] - field[0]
    on_slope = np.flatnonzero(((field > low) & (field < high)).all(axis=0) & steps.any(axis=0))
    if len(on_slope) < LEAST_PLACES or high - low < LEAST_RANGE:
        return False
    steps = steps.take(on_slope, axis=1)
    squares = (steps * steps).sum(axis=0)
    slope = math.sqrt(middle(squares))
    if not LEAST_SLOPE <= slope <= most_slope:
        return False
    even = share(abs(np.sqrt(squares) - slope) <= TOLERANCE * slope + 0.5)
    if is_hinted:
        return even >= LEAST_HINTED_EVEN
    if even < LEAST_EVEN:
        return False
    slants = (steps[0] * steps[1])[abs(steps).min(axis=0) > slope / 4]
    if min(np.count_nonzero(slants > 0), np.count_nonzero(slants < 0)) < LEAST_SLANTED * len(on_slope):
        return False
    return likeness(steps, offsets.take(on_slope, axis=1)) < MOST_RADIAL
