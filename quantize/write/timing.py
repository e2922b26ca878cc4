"""Durations in the units that a format has."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import accumulate, pairwise


def ticks(durations: Iterable[float], unit: float) -> list[int]:
    """Durations in whole units. Rounding the times, not the durations, keeps the total from drifting."""
    times = (round(time / unit) for time in accumulate(durations, initial=0))
    return [end - start for start, end in pairwise(times)]
