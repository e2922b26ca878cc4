"""Lookup tables, in which a pixel's place is the question and its colour the answer."""

from __future__ import annotations

import numpy as np

from quantize.arrays import Bytes, words
from quantize.color.data.sample import Levels, Sample, share

PROBES = 5  # along each edge of the cube
LEAST_GAIN, LEAST_STEADY = 16, 0.9  # levels of red, green and blue together; a share of the steps
MOST_RAMP_STEP, LEAST_SMOOTH = 8, 0.95  # levels; a share of the steps


def is_color_cube(pixels: Bytes) -> bool:
    """Whether it is a cube of n x n x n colours, graded or not: in reading order (Hald), or as n square
    slices in a strip or a grid."""
    height, width = pixels.shape[:2]
    side = round((height * width) ** (1 / 3))
    if side**3 != height * width or width % side:
        return False
    probes = np.arange(PROBES) * side // PROBES
    slices, rows, columns = probes[:, None, None], probes[:, None], np.append(probes, (side - 1, side))
    starts = [(slices * side + rows) * side]
    if height % side == 0:
        down, across = np.divmod(slices, width // side)
        starts.append((down * side + rows) * width + across * side)
    taken = words(pixels).take(np.array(starts) + columns, mode="wrap")
    return any(map(_is_cube, taken[..., None].view(np.uint8)[..., :3].sum(axis=-1, dtype=np.int32)))


def _is_cube(light: Levels) -> bool:
    """Whether the light changes steadily along all three edges. Each row has one more probe, for the pixel
    after its end: there a cube starts again, and a plain gradient goes on."""
    cube, gain = light[..., :-1], light[..., -2] - light[..., 0]
    if share((light[..., -2] - light[..., -1]) * np.sign(gain) > abs(gain) // 2) <= 0.5:
        return False
    for axis in range(3):
        steps = np.diff(cube, axis=axis)
        total = int(steps.sum())
        if abs(total) < LEAST_GAIN * PROBES**2 or share(steps * np.sign(total) >= 0) < LEAST_STEADY:
            return False
    return True


def is_ramp(sample: Sample) -> bool:
    """Whether it is smooth throughout. So is any gradient, so this counts only beside a telling name."""
    steps = abs(sample.steps).max(axis=0)
    return share(steps[steps > 0] <= MOST_RAMP_STEP) >= LEAST_SMOOTH
