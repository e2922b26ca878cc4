"""A seeded sample of weighted rows."""

from __future__ import annotations

from random import Random

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Floats


def draw_evenly(weights: Floats, size: int, seed: int) -> tuple[NDArray[np.intp], Floats]:
    """Draw `size` times by weight. Return the indices that were hit, and how often each was.

    One draw comes from each equal slice of the total weight. When rows are ordered in space, every
    region then gets its share, which independent draws would only give on average.
    """
    random = Random(seed).random
    ends = np.cumsum(weights)
    places = np.array([index + random() for index in range(size)]) * (ends[-1] / size)
    chosen, hits = np.unique(np.searchsorted(ends[:-1], places, side="right"), return_counts=True)
    return chosen, hits.astype(np.float64)
