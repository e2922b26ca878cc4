"""Normal maps, whose colours are directions: 128 is 0, and red, green and blue are x, y and z."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from quantize.color.data.sample import ALPHA, BLUE, GREEN, RED, Sample, likeness, middle, share
from quantize.model import Histogram

MOST_COLORS = 512
SHORTEST, LONGEST, LEAST_UNIT = 120, 136, 0.8  # levels, around a length of 127.5; a share of the colours
LEAST_OUTWARD, MOST_OPAQUE = 0.85, 0.05  # shares
LEAST_SPREAD = 3  # levels
MOST_LEAN = 0.5  # the mean tilt, as a share of the usual one
MOST_LIKENESS, MOST_HINTED_LIKENESS = 0.7, 0.9
LEAST_BUMPY, MOST_TILT_AT_REST = 1.5, 6  # levels a pixel; levels
MOST_TREND = 0.7
EDGE = 16  # levels; a greater step, as at the rim of an island in an atlas, counts as no more


def is_normal_map(sample: Sample, histogram: Histogram, is_hinted: bool) -> bool:
    """Whether the colours tilt every way around 128. Those of a lavender sky have unit length too, but they
    lie to one side, or on one line. Each colour counts once, so empty and flat areas do not matter."""
    # The first is an atlas's black, if it has any.
    colors = histogram.colors[1 :: -(-len(histogram) // MOST_COLORS)].T.astype(np.int32, order="C") - 128
    squares, means = colors * colors, colors.sum(axis=1) / colors.shape[1]
    spreads = np.sqrt(squares.sum(axis=1) / colors.shape[1])
    centred = np.flatnonzero(abs(means) < MOST_LEAN * np.maximum(spreads, LEAST_SPREAD)).tolist()
    tilts = colors - np.rint(means).astype(np.int32)[:, None]
    most = MOST_HINTED_LIKENESS if is_hinted else MOST_LIKENESS
    axes = [(a, b) for a, b in combinations(centred, 2) if likeness(tilts[a], tilts[b]) < most]
    if not axes:
        return False
    lengths = squares[:ALPHA].sum(axis=0)
    is_unit = share((lengths >= SHORTEST**2) & (lengths <= LONGEST**2)) >= LEAST_UNIT
    varied = [(a, b) for a, b in axes if min(spreads[a], spreads[b]) >= LEAST_SPREAD]
    if is_unit and any(ALPHA not in pair for pair in varied):
        return True  # in object space too
    # Many are not of unit length, or leave out z. Some of those move x to alpha.
    if (RED, GREEN) in axes and (share(colors[BLUE] >= 0) >= LEAST_OUTWARD or not sample.roughness[BLUE]):
        return bool(tilts[:BLUE].any()) and _is_relief(sample, RED, most)
    is_red_spare = not tilts[RED].any() or np.array_equal(colors[RED], colors[GREEN])
    is_soft = share(sample.values[ALPHA] == 255) < MOST_OPAQUE
    return (GREEN, ALPHA) in varied and is_red_spare and is_soft and _is_relief(sample, ALPHA, most)


def _is_relief(sample: Sample, x: int, most_likeness: float) -> bool:
    """Whether channel `x` and green are the tilts of a surface that is bumpy, or level on the whole.

    In a tinted photograph the two rise and fall together, and in a gradient they follow the place.
    """
    if likeness(*sample.steps[[x, GREEN]].clip(-EDGE, EDGE)) >= most_likeness:
        return False
    is_used = sample.values[[x, GREEN]].any(axis=0)
    tilts, offsets = sample.values[[x, GREEN]][:, is_used] - 128, sample.offsets[:, is_used]
    if any(sum(likeness(tilt, offset) ** 2 for offset in offsets) > MOST_TREND**2 for tilt in tilts):
        return False
    is_bumpy = min(sample.roughness[x], sample.roughness[GREEN]) >= LEAST_BUMPY
    return is_bumpy or (tilts.size > 0 and all(abs(middle(tilt)) <= MOST_TILT_AT_REST for tilt in tilts))
