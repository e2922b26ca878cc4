"""A palette of the colours that are allowed: any, or those of a set."""

from __future__ import annotations

from quantize.color.graphic import Graphic
from quantize.model import Histogram, Palette
from quantize.options import Color
from quantize.palette.fit import fit_palette
from quantize.settings import Fitting


def fit_allowed(
    histogram: Histogram,
    k: int,
    fitting: Fitting,
    threads: int = 1,
    pinned: tuple[Color, ...] = (),
    graphic: Graphic | None = None,
) -> Palette:
    if not fitting.allowed.is_confined:
        return fit_palette(histogram, k, fitting, threads, pinned, graphic)
    from quantize.palette.confined import fit_confined

    return fit_confined(histogram, k, fitting, threads, pinned, graphic)
