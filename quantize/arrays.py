"""The kinds of array that stages exchange, and small helpers for them."""

from __future__ import annotations

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Counts = NDArray[np.int64]
Floats = NDArray[np.float64]
Labels = NDArray[np.int32]
Mask = NDArray[np.bool_]
Real = TypeVar("Real", np.float32, np.float64)

LEAST_VISIBLE, LEAST_OPAQUE = 0x01000000, 0xFF000000  # of pixels as `words`


def words(pixels: Bytes) -> NDArray[np.uint32]:
    """View RGBA pixels as one number each, with alpha in the top byte."""
    return pixels.view("<u4")[..., 0]


def is_opaque(pixels: Bytes) -> bool:
    return bool(words(pixels).min() >= LEAST_OPAQUE)


def ramps(values: NDArray[Real], start: float, end: float) -> NDArray[Real]:
    """Map `start` to 0 and `end` to 1, and clip what lies beyond them."""
    return np.clip((values - start) / (end - start), 0, 1)
