"""A thousand pixels from all over a picture, each with the steps to its neighbours.

Sums are of whole numbers, so every machine gives the same answer.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import LEAST_VISIBLE, Bytes, words

Levels = NDArray[np.int32]

RED, GREEN, BLUE, ALPHA = range(4)
LEAST_SIDE = 8  # a smaller picture is no evidence
MOST_PLACES, LEAST_PIXELS_A_PLACE = 1024, 2
# Martin Roberts's R2 sequence, as x and y out of 2**32. Unlike a grid, it does not fall in step with tiles.
PLACES = np.arange(1, MOST_PLACES + 1) * np.array([[3242174889], [2447445414]], np.int64) % 2**32
OFFSETS = (PLACES >> 24).astype(np.int32) - 128


class Sample(NamedTuple):
    corners: Levels  # (4, 3, n): each channel of a pixel, of the one to its right and of the one below
    steps: Levels  # (4, 2 * n): to the right, then down; 0 at the edge of a clear area
    roughness: list[float]  # each channel's mean step, among visible pixels

    @property
    def values(self) -> Levels:
        return self.corners[:, 0]

    @property
    def offsets(self) -> Levels:
        """Each place's x and y from the picture's centre, (2, n), from -128 to 127."""
        return OFFSETS[:, : self.corners.shape[2]]


def take_sample(pixels: Bytes) -> Sample:
    height, width = pixels.shape[:2]
    across, down = PLACES[:, : -(-height * width // LEAST_PIXELS_A_PLACE)]
    places = (down * (height - 1) >> 32) * width + (across * (width - 1) >> 32)
    taken = words(pixels).take(places + np.array([[0], [1], [width]]), mode="clip")
    corners = taken[..., None].view(np.uint8).transpose(2, 0, 1).astype(np.int32, order="C")
    is_visible = np.minimum(taken[1:], taken[0]) >= LEAST_VISIBLE
    steps = ((corners[:, 1:] - corners[:, :1]) * is_visible).reshape(4, -1)
    return Sample(corners, steps, (abs(steps).sum(axis=1) / max(np.count_nonzero(is_visible), 1)).tolist())


def likeness(a: Levels, b: Levels) -> float:
    """Return how nearly one series is a multiple of the other: 1 if it is, and 0 if they are unrelated."""
    return abs(int((a * b).sum())) / math.sqrt(max(int((a * a).sum()) * int((b * b).sum()), 1))


def share(mask: NDArray[np.bool_]) -> float:
    return int(np.count_nonzero(mask)) / max(mask.size, 1)


def middle(values: Levels) -> int:
    """Return the median, or 0 of nothing."""
    return int(np.sort(values, axis=None)[values.size // 2]) if values.size else 0
