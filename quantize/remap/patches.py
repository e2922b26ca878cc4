"""Which part of an animation's frame must be stored."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize.model import Bytes, Palette

Mask = NDArray[np.bool_]


class Box(NamedTuple):
    top: int
    left: int
    height: int
    width: int

    @classmethod
    def around(cls, mask: Mask) -> Box:
        """The least box that holds `mask`. No format stores an empty frame, so at least one pixel."""
        rows, columns = (np.flatnonzero(mask.any(axis=axis)).tolist() or [0] for axis in (1, 0))
        return cls(rows[0], columns[0], rows[-1] + 1 - rows[0], columns[-1] + 1 - columns[0])

    @property
    def area(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)


class Frame(NamedTuple):
    """One frame, compressed."""

    box: Box
    table: Palette | None  # None for true colour
    data: bytes
    is_over: bool = False  # APNG: its clear pixels let the last frame show
    is_erased: bool = False  # GIF: its box is cleared before the next frame


def ticks(durations: Sequence[float], unit: float) -> list[int]:
    """Durations in whole units. Rounding the times, not the durations, keeps the total from drifting."""
    times = (round(time / unit) for time in accumulate(durations, initial=0))
    return [end - start for start, end in pairwise(times)]


def same_color(a: Bytes, b: Bytes) -> Mask:
    same: Mask = (a.view(np.uint32) == b.view(np.uint32))[..., 0]
    return same
