"""Threshold maps for ordered dithering: squares of levels 0 to 255 that tile the plane."""

from __future__ import annotations

from functools import cache
from random import Random

import numpy as np

from quantize.arrays import Bytes

BLUE_NOISE_SIDE = 64
BLUE_NOISE_SIGMA = 1.5  # Ulichney's choice
SEED_SHARE = 10  # one cell in this many starts with a dot


@cache
def bayer() -> Bytes:
    ranks = np.zeros((1, 1), np.uint8)
    for _ in range(3):
        ranks = np.block([[4 * ranks, 4 * ranks + 2], [4 * ranks + 3, 4 * ranks + 1]])
    return (4 * ranks).astype(np.uint8)


@cache
def blue_noise() -> Bytes:
    """Robert Ulichney's void-and-cluster method (1993), in whole numbers."""
    dots = _Dots()
    random = Random(0)
    while dots.present.sum() < dots.present.size // SEED_SHARE:
        cell = int(random.random() * dots.present.size)
        if not dots.present[cell]:
            dots.flip(cell)
    while dots.flip(dots.tightest_cluster()) != dots.flip(dots.largest_void()):
        pass
    seeds = np.flatnonzero(dots.present)
    order = [dots.flip(dots.tightest_cluster()) for _ in seeds][::-1]
    for seed in seeds.tolist():
        dots.flip(seed)
    order += [dots.flip(dots.largest_void()) for _ in range(dots.present.size - len(seeds))]
    return (np.argsort(order) * 256 // len(order)).astype(np.uint8).reshape(BLUE_NOISE_SIDE, -1)


class _Dots:
    """Dots on a torus, and how crowded each cell is."""

    def __init__(self) -> None:
        side = BLUE_NOISE_SIDE
        gaps = np.minimum(np.arange(side), side - np.arange(side))
        falloff = np.rint(65536 * np.exp(-(gaps**2) / (2 * BLUE_NOISE_SIGMA**2))).astype(np.int64)
        self._glow = np.tile(np.outer(falloff, falloff), (2, 2))
        self._crowding = np.zeros(side * side, np.int64)
        self.present = np.zeros(side * side, bool)

    def flip(self, cell: int) -> int:
        side = BLUE_NOISE_SIDE
        y, x = divmod(cell, side)
        glow = self._glow[side - y : 2 * side - y, side - x : 2 * side - x].ravel()
        self._crowding += -glow if self.present[cell] else glow
        self.present[cell] ^= True
        return cell

    def tightest_cluster(self) -> int:
        return int(np.where(self.present, self._crowding, -1).argmax())

    def largest_void(self) -> int:
        return int(np.where(self.present, np.iinfo(np.int64).max, self._crowding).argmin())
