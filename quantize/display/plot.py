"""A chart drawn by matplotlib."""

from __future__ import annotations

import threading
from io import BytesIO

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from quantize.display.charts import Chart
from quantize.display.notebook import picture

LINE, MARK, GRID, CHORD = "#3a63c8", "#c2410c", "#e6e3dd", "#66635c"
NOTEBOOK_WIDTH = 560  # CSS pixels

_drawing = threading.Lock()  # matplotlib is not safe across threads


def draw(chart: Chart, axes: Axes | None = None) -> Axes:
    """Draw on `axes`, or on those of a new pyplot figure."""
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.subplots(layout="constrained")[1]
    xs, ys, errors = ([getattr(dot, name) for dot in chart.dots] for name in ("x", "y", "error"))
    axes.set_yscale("log" if chart.y.log else "linear")
    axes.plot(xs, ys, "o-", color=LINE, markersize=5)
    if chart.chord:
        axes.plot(*zip(*((dot.x, dot.y) for dot in chart.chord), strict=True), ":", color=CHORD)
    if any(errors):
        axes.errorbar(xs, ys, errors, fmt="none", color=LINE, capsize=4)
    for dot in chart.dots:
        if dot.k == chart.marked:
            axes.axvline(dot.x, color=MARK, linestyle="--", linewidth=1)
            axes.plot(dot.x, dot.y, "o", color=MARK, markersize=10, label=chart.mark)
            axes.legend(frameon=False)
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high))
    axes.minorticks_off()
    for drawn, axis in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        drawn.set_label_text(axis.label)
        drawn.set_ticks([value for value, _ in axis.ticks], [text for _, text in axis.ticks])
    axes.grid(axis="y", color=GRID)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def plot_png(chart: Chart, title: str) -> bytes:
    with _drawing:
        figure = Figure(figsize=(8, 5), dpi=120)
        axes = draw(chart, figure.add_axes((0.11, 0.12, 0.85, 0.77)))
        axes.set_title(title, loc="left", fontweight="bold", pad=14)
        buffer = BytesIO()
        figure.savefig(buffer, format="png", metadata={"Software": None})
    return buffer.getvalue()


def plot_html(chart: Chart, title: str) -> str:
    return picture(plot_png(chart, title), "png", title, NOTEBOOK_WIDTH)
