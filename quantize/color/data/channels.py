"""Textures whose channels are separate maps, such as roughness, metal and height."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from quantize.arrays import Bytes
from quantize.color.data.sample import ALPHA, LEAST_SIDE, Sample, likeness, share, take_sample

# A cut-out may leave its whole photograph behind, but it shows more of it than this.
MOST_SHOWN, LEAST_DETAILED = 0.05, 0.6
LEAST_MAP, LEAST_DETAILED_MAP = 0.1, 2  # levels a pixel
MOST_LIKENESS, MOST_HINTED_LIKENESS = 0.25, 0.8
LEAST_VARIED = 0.4  # the share of the steps that are not 0
MOST_EVEN = 0.7  # the mean step over the root of the mean square, which is 0.8 in noise


def has_unrelated_channels(sample: Sample, is_hinted: bool) -> bool:
    """Whether each channel has edges of its own. In a picture, they are in the same places."""
    maps = [channel for channel in range(ALPHA) if sample.roughness[channel] >= LEAST_MAP]
    alike = (likeness(sample.steps[a], sample.steps[b]) for a, b in combinations(maps, 2))
    if is_hinted:
        return len(maps) == 1 or any(each < MOST_HINTED_LIKENESS for each in alike)
    detailed = [sample.steps[each] for each in maps if sample.roughness[each] >= LEAST_DETAILED_MAP]
    return (
        len(detailed) > 1
        and all(each < MOST_LIKENESS for each in alike)
        and sum(share(steps != 0) >= LEAST_VARIED for steps in detailed) > 1
        and any(likeness(abs(steps), np.ones_like(steps)) < MOST_EVEN for steps in detailed)
    )


def hides_a_picture(pixels: Bytes) -> bool:
    """Whether alpha is evidently no transparency, given pixels that still have their colour under alpha 0."""
    corners = take_sample(pixels).corners
    if (shown := share(corners[ALPHA, 0] > 0)) > MOST_SHOWN:
        return False
    if not shown and not pixels[..., 3].any():
        return bool((pixels != pixels[0, 0]).any())
    is_detailed = (corners[:ALPHA, 1:] != corners[:ALPHA, :1]).any(axis=(0, 1))
    return min(pixels.shape[:2]) >= LEAST_SIDE and share(is_detailed) >= LEAST_DETAILED
