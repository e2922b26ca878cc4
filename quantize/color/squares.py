"""The highest, the lowest and the total of the values in the square around each pixel.

A reach is the number of pixels on either side of the square's middle.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def highest(values: NDArray[Any], reach: int) -> NDArray[Any]:
    return _picked(np.maximum, values, reach)


def lowest(values: NDArray[Any], reach: int) -> NDArray[Any]:
    return _picked(np.minimum, values, reach)


def total(values: NDArray[Any], reach: int) -> NDArray[np.int32]:
    """Return the sum of each square. The running sums may wrap around, which their differences undo."""
    sums, side = np.pad(values, (reach + 1, reach), mode="edge").astype(np.int32), 2 * reach + 1
    for _ in range(2):
        sums = sums.cumsum(axis=1, dtype=np.int32)
        sums = (sums[:, side:] - sums[:, :-side]).T
    return sums


def _picked(pick: np.ufunc, values: NDArray[Any], reach: int) -> NDArray[Any]:
    """Pick from runs that double in length, down and then across."""
    values = np.pad(values, reach, mode="edge")
    for _ in range(2):
        length = 1
        while step := min(length, 2 * reach + 1 - length):
            values, length = pick(values[step:], values[:-step]), length + step
        values = values.T
    return values
