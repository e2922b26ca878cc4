"""The palette for a goal: the given one, or one fitted to the image."""

from __future__ import annotations

from quantize.errors import InputError
from quantize.model import Histogram, Palette
from quantize.options import CLEAR, MAX_COLORS
from quantize.palette.fit import fit_palette, in_table_order
from quantize.settings import Goal, Stages


def palette_for(
    histogram: Histogram, goal: Goal, stages: Stages, marks_unchanged: bool, threads: int
) -> Palette:
    """Return the largest palette that the goal allows."""
    if goal.palette:
        return _with_clear_entry(Palette(goal.palette), histogram)
    if (colors := goal.colors) == "auto":
        from quantize.palette.auto_k import choose_count

        colors = choose_count(histogram, stages.fitting)
    # An animation marks unchanged pixels with a clear entry, which is worth more than a 256th colour.
    is_crowded = colors == MAX_COLORS < len(histogram) and not histogram.has_clear and CLEAR not in goal.lock
    if marks_unchanged and is_crowded and stages.remapping.dither != "none" and len(goal.lock) < MAX_COLORS:
        fitted = fit_palette(histogram, colors - 1, stages.fitting, threads)
        return in_table_order((CLEAR, *fitted.colors), goal.lock)
    return fit_palette(histogram, colors, stages.fitting, threads)


def _with_clear_entry(palette: Palette, histogram: Histogram) -> Palette:
    if not histogram.has_clear or palette.clear_index is not None:
        return palette
    if len(palette) == MAX_COLORS:
        raise InputError(
            "the image is transparent and the palette has no room for a clear entry; use --background"
        )
    return Palette((*palette.colors, CLEAR))
