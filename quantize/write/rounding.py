"""Moving pixels a little, so that what a row filter leaves of them takes few values and so few bits."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes, Mask, words
from quantize.write.png_samples import are_grey

Weights = NDArray[np.float32]

# A residual costs more the larger it is, and so many bits more for each step that does not divide it.
STEPS, BITS_TO_DOUBLE = {3: 4, 6: 3}, 0.7
REACH = 8  # levels that a sample may move
CHANNEL_WEIGHTS = (0.6, 1, 0.25, 0.6)
GREYING = 0.5  # the share of green's error that red and blue copy, since a change of hue shows more
HALVING_GRAIN = 6  # levels of grain, under which an error counts half

_SIZES = np.abs(np.arange(256).astype(np.int8).astype(int))
BITS = (
    np.round(BITS_TO_DOUBLE * np.log2(1 + _SIZES / min(STEPS)), 3)
    + sum(bits * (_SIZES % step > 0) for step, bits in STEPS.items())
).astype(np.float32)


class Predictor(NamedTuple):
    """How a format predicts a sample from those before it."""

    filter: int
    subtracts_green: bool = False


def rounded(pixels: Bytes, weights: Weights, predictor: Predictor) -> Bytes:
    """Return the pixels moved. `weights` are the bits that a squared error in each is worth; 0 holds it."""
    out = np.empty_like(pixels)
    _core.round_residuals(pixels, weights, *predictor, REACH, BITS, CHANNEL_WEIGHTS, GREYING, out)
    if are_grey(pixels):
        out[..., 0] = out[..., 2] = out[..., 1]
    return out


def error_weights(pixels: Bytes) -> Weights:
    """Return 1 for smooth pixels, less where grain hides an error, and 0 for all of a flat area."""
    green = (pixels[..., 1].astype(np.uint16) * pixels[..., 3] >> 8).astype(np.int16)
    grain = _sum_around(np.abs(9 * green - _sum_around(green)))  # 81 times the mean distance from the mean
    weights = np.divide(81 * HALVING_GRAIN, 81 * HALVING_GRAIN + grain, dtype=np.float32)
    weights[_flat_areas(pixels)] = 0
    return weights


def _flat_areas(pixels: Bytes) -> Mask:
    """Return the pixels that are part of a square of 3 x 3 of one colour."""
    every = words(pixels)
    is_middle = np.logical_and.reduce([each == every for each in _around(every)])
    is_flat: Mask = np.logical_or.reduce(_around(is_middle))
    return is_flat


def _sum_around(values: NDArray[np.int16]) -> NDArray[np.int16]:
    return sum(_around(values), np.zeros_like(values))


def _around(values: np.ndarray) -> list[np.ndarray]:
    """Return nine views, in which each place has one of its neighbours or itself."""
    padded, (height, width) = np.pad(values, 1, "edge"), values.shape
    return [padded[top : top + height, left : left + width] for top in range(3) for left in range(3)]
