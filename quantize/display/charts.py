"""What a chart shows. The report's page draws it as SVG, and `plot` with matplotlib."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from matplotlib.ticker import MaxNLocator

from quantize.display.figures import compact

MARGIN = 0.06  # of an axis's span, left free at each end
BEYOND = 0.25  # of the span of the others, by which a dot without a finite height stands apart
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
    chord: tuple[Dot, Dot] | None = None  # the ends of a line that the curve is read against
    apart: Dot | None = None  # a dot that is not on the curve


def curve_chart(
    label: str,
    ks: Sequence[int],
    values: Sequence[float | None],
    marked: int | None,
    *,
    errors: Sequence[float | None] | None = None,
    log: bool = False,
    endless: Collection[int] = (),
) -> Chart:
    """Plot the values that are defined against k.

    A 0 on a log scale is drawn hollow at the foot of the axis, and so are the `endless` ks at its head.
    """
    curve = zip(ks, values, errors or [0] * len(ks), strict=True)
    dots = [Dot(k, k, value, error or 0) for k, value, error in curve if value is not None]
    zeros = [dot.k for dot in dots if log and dot.y <= 0]
    dots = [dot for dot in dots if dot.k not in zeros]
    heights = [dot.y + side * dot.error for dot in dots for side in (-1, 1)] or [1]
    # A dot that lies beyond the axis stands clear of the others.
    if log:
        beyond = [min(heights) / max(max(heights) / min(heights), 2) ** BEYOND] * bool(zeros)
        y = _log_axis(label, heights + beyond)
    else:
        beyond = [max(heights) + BEYOND * (max(heights) - min(heights) or 1)] * bool(endless)
        y = linear_axis(label, heights + beyond)
    for place in beyond:
        y = replace(
            y,
            ticks=[*(tick for tick in y.ticks if _is_apart(y, tick[0], place)), (place, "0" if log else "∞")],
        )
        dots += [Dot(k, k, place, is_clipped=True) for k in (zeros if log else endless)]
    return Chart(k_axis(ks), y, sorted(dots, key=lambda dot: dot.k), marked, f"k = {marked}")


def _is_apart(axis: Axis, tick: float, beyond: float) -> bool:
    return abs(axis.place(tick) - axis.place(beyond)) > 100 * BEYOND / 2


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


def _log_axis(label: str, values: Sequence[float]) -> Axis:
    span = max(values) / min(values)
    low, high = min(values) / max(span, 2) ** MARGIN, max(values) * max(span, 2) ** MARGIN
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    ticks = [step * 10.0**decade for decade in decades for step in ((1, 2, 5) if span < 100 else (1,))]
    if span < 10:  # too short for those
        ticks = [tick for tick, _ in linear_axis(label, values).ticks]
    return Axis(
        f"{label} (log scale)", low, high, [(t, compact(t)) for t in ticks if low <= t <= high], log=True
    )
