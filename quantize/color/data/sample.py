"""A few hundred pixels from all over a picture, each with the steps to its neighbours."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from quantize.arrays import Bytes, Counts, words

PLACES = 1024
# Roberts's R2 sequence, in 32 bits. Unlike a grid, it does not fall in step with tiles.
ACROSS, DOWN = (np.arange(1, PLACES + 1, dtype=np.int64) * step % 2**32 for step in (3242174889, 2447445414))


class Sample(NamedTuple):
    """Each is (4, n), a row for each channel."""

    values: Counts
    across: Counts  # the pixel to the right, less this one
    down: Counts


def take_sample(pixels: Bytes) -> Sample:
    height, width = pixels.shape[:2]
    places = (DOWN * (height - 1) >> 32) * width + (ACROSS * (width - 1) >> 32)
    taken = words(pixels).take(places + np.array([[0], [1], [width]]), mode="clip")
    here, right, below = taken[..., None].view(np.uint8).transpose(0, 2, 1).astype(np.int64, order="C")
    return Sample(here, right - here, below - here)
