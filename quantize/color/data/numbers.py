"""Numbers that take several bytes of a pixel, as the heights of a terrain tile and packed depths do."""

from __future__ import annotations

import numpy as np

from quantize.color.data.sample import ALPHA, Levels, Sample

# Neighbouring channels as the high and the low byte, in either order.
BYTES = ((0, 1), (1, 2), (2, 3), (1, 0), (2, 1), (3, 2))
LEAST_ROUGHER = 8  # times that a low byte changes more than its high one
LEAST_CARRIES, LEAST_CARRIED = 5, 0.7  # a count; its share of the high byte's changes
LEAST_NOISE = 50  # the mean step between random bytes is 85
LEAST_QUARTER = 0.15
# Red, from the deepest sea to the highest peak. Terrain-RGB counts decimetres from -10,000 m,
# and Terrarium has metres from -32,768 in red and green.
TERRAIN_RGB_REDS, TERRARIUM_REDS = range(3), range(85, 163)


def is_terrain(sample: Sample) -> bool:
    """Whether it is a tile in Mapbox's Terrain-RGB or in Terrarium."""
    red, green, blue, _ = sample.roughness
    if LEAST_ROUGHER * red >= max(green, blue):
        return False
    reds, _, blues, _ = sample.values[:, sample.values[3] > 0]
    low, high = int(reds.min()), int(reds.max())
    # A plain may be too flat for a byte to overflow.
    if low == high == 1 and blue > LEAST_ROUGHER * green:
        return True
    if low == high == 128 and not blues.any():
        return True
    is_earthly = any(low in each and high in each for each in (TERRAIN_RGB_REDS, TERRARIUM_REDS))
    return is_earthly and has_wide_numbers(sample)


def has_wide_numbers(sample: Sample) -> bool:
    """Whether one channel is the low byte of another: it wraps round just where the other steps by 1, or it
    changes too fast to follow while the other is smooth."""
    for high, low in BYTES:
        if 0 < LEAST_ROUGHER * sample.roughness[high] < sample.roughness[low]:
            steps, low_steps = sample.steps[high], sample.steps[low]
            carries = np.count_nonzero((abs(steps) == 1) & (steps * low_steps < -128))
            if carries >= max(LEAST_CARRIES, LEAST_CARRIED * np.count_nonzero(steps)):
                return True
            is_noise = ALPHA not in (high, low) and sample.roughness[low] > LEAST_NOISE
            if is_noise and _is_spread_evenly(sample.values[low]):
                return True
    return False


def _is_spread_evenly(levels: Levels) -> bool:
    """Whether each quarter of a byte's range is well used, as it is not in a pattern of two colours."""
    return bool(np.bincount(levels // 64, minlength=4).min() >= LEAST_QUARTER * len(levels))
