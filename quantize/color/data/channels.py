"""Textures whose channels are unrelated maps, such as roughness, metal and height."""

from __future__ import annotations

from quantize.arrays import Bytes
from quantize.color.data.sample import take_sample

# A cut-out may leave its whole photograph behind, but it shows more of it than this.
MOST_SHOWN, LEAST_DETAILED = 0.05, 0.6


def hides_a_picture(pixels: Bytes) -> bool:
    """Whether alpha is evidently no transparency, given pixels that still have their colour under alpha 0."""
    values, across, down = take_sample(pixels)
    if not values[3].any() and not pixels[..., 3].any():
        return bool((pixels != pixels[0, 0]).any())
    is_detailed = (across[:3] | down[:3]).any(axis=0)
    return bool((values[3] > 0).mean() <= MOST_SHOWN and is_detailed.mean() >= LEAST_DETAILED)
