"""Durations in the units that a format has."""

from __future__ import annotations


class Clock:
    """Rounds the times, not the durations, which keeps the total from drifting."""

    def __init__(self, unit: float) -> None:
        self._unit, self._time = unit, 0.0

    def ticks(self, duration: float) -> int:
        """Return the whole units of the next frame."""
        start, self._time = self._time, self._time + duration
        return round(self._time / self._unit) - round(start / self._unit)
