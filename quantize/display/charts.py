"""What a chart shows. The report's page draws it as SVG, and `plot` with matplotlib."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.ticker import MaxNLocator

from quantize.display.figures import compact

MARGIN = 0.06  # of an axis's span, left free at each end
MOST_TICKS = 6


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: list[tuple[float, str]]
    log: bool = False

    def place(self, value: float) -> float:
        """Return how far along the axis a value lies, in percent."""
        low, value, high = (math.log(v) if self.log else v for v in (self.low, value, self.high))
        return round(100 * (value - low) / (high - low), 2)

    def place_down(self, value: float) -> float:
        """Return the same from the far end, as SVG counts heights."""
        return round(100 - self.place(value), 2)


@dataclass(frozen=True)
class Dot:
    k: int
    x: float
    y: float
    error: float = 0
    is_clipped: bool = False  # it lies beyond the axis, and is drawn at its end


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    dots: list[Dot]
    marked: int | None  # the k to point out
    mark: str
    goal: float | None = None  # a height to draw a line at


def curve_chart(
    label: str,
    ks: Sequence[int],
    values: Sequence[float | None],
    marked: int | None,
    *,
    errors: Sequence[float | None] | None = None,
    log: bool = False,
) -> Chart:
    """Plot the values that are defined against k. A curve that reaches 0 gets no log scale."""
    curve = zip(ks, values, errors or [0] * len(ks), strict=True)
    dots = [Dot(k, k, value, error or 0) for k, value, error in curve if value is not None]
    heights = [dot.y + side * dot.error for dot in dots for side in (-1, 1)] or [0]
    y = _log_axis(label, heights, compact) if log and min(heights) > 0 else linear_axis(label, heights)
    return Chart(k_axis(ks), y, dots, marked, f"k = {marked}")


def k_axis(ks: Sequence[int]) -> Axis:
    """Label every k if they are few; else the even ones, or as many as fit."""
    low, high = min(ks), max(ks)
    step = max(1, math.ceil((high - low) / 8))
    ticks = [(float(k), str(k)) for k in range(low, high + 1) if k % step == 0]
    return Axis("k", low - 0.5, high + 0.5, ticks)


def linear_axis(
    label: str, values: Sequence[float], text: Callable[[float], str] = compact, most_ticks: int = MOST_TICKS
) -> Axis:
    margin = MARGIN * (max(values) - min(values) or abs(values[0]) or 1)
    low, high = min(values) - margin, max(values) + margin
    ticks = MaxNLocator(most_ticks, steps=[1, 2, 5, 10]).tick_values(low, high)
    return Axis(label, low, high, [(tick, text(round(tick, 12))) for tick in ticks if low <= tick <= high])


def _log_axis(label: str, values: Sequence[float], text: Callable[[float], str]) -> Axis:
    span = max(values) / min(values)
    if span < 10:  # too short for round ticks, and near enough to straight
        return linear_axis(label, values, text)
    low, high = min(values) / span**MARGIN, max(values) * span**MARGIN
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    ticks = [step * 10.0**decade for decade in decades for step in ((1, 2, 5) if span < 100 else (1,))]
    return Axis(
        f"{label} (log scale)", low, high, [(t, text(t)) for t in ticks if low <= t <= high], log=True
    )
