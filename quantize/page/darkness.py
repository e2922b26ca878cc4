"""How much of the paper's light each pixel takes, and how much of that may be noise."""

from __future__ import annotations

import numpy as np

from quantize.arrays import Bytes
from quantize.page.filters import blurred, repeated

LEAST_DARKNESS, NOISE_MARGIN, HIGHEST_FLOOR = 14, 3.5, 60  # the second is in deviations of the noise
SMOOTHED_FROM = 6  # the size of a cell, from which a pixel is finer than any writing
RUN, QUIETEST = 16, 10  # steps along a row, and a percentage of such runs
NOISY = 0.025  # a page is smoothed too if its noise is such a share of its light


def measure_noise(green: Bytes, paper: Bytes, cell: int) -> tuple[Bytes, bool]:
    """Return the darkness that noise may give each pixel, and whether that is after smoothing.

    `green` is the channel as it was captured, and `paper` has its level on the bare paper of each cell.
    """
    is_smoothed = cell >= SMOOTHED_FROM or _deviation(green) > NOISY * float(np.median(paper))
    # Evening the light out raises the noise with it.
    noise = _deviation(blurred(green) if is_smoothed else green) * 255.0 / paper
    floors = np.clip(NOISE_MARGIN * noise, LEAST_DARKNESS, HIGHEST_FLOOR).astype(np.uint8)
    return repeated(floors, cell, green.shape), is_smoothed


def measure_darkness(light: Bytes, is_smoothed: bool) -> Bytes:
    """Return each pixel's darkness beyond the paper's own, from (3, height, width) evened `light`."""
    # Green has the detail, which a JPEG's colour lacks. The darkest channel finds a yellow pen too.
    darkness: Bytes = 255 - (light[1] >> 1) - (light.min(axis=0) >> 1)
    darkness = blurred(darkness) if is_smoothed else darkness
    usual = np.uint8(min(np.percentile(darkness[::5, ::5], 25), 2 * LEAST_DARKNESS))
    return np.maximum(darkness, usual) - usual


def _deviation(plane: Bytes) -> float:
    """Return the standard deviation of the paper's grain and the sensor's noise."""
    sample = plane[::7, ::3].astype(np.int16)
    steps = np.abs(sample[:, 1:] - sample[:, :-1]).ravel()
    runs = steps[: len(steps) // RUN * RUN].reshape(-1, RUN).sum(axis=1)
    # Only the quietest runs are sure to miss the writing. Their steps average 0.85 of the deviation.
    return float(np.percentile(runs, QUIETEST)) / RUN / 0.85 if len(runs) else 0
