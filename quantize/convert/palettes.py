"""The palette for a goal: the given one, or one fitted to the image."""

from __future__ import annotations

from quantize.color.graphic import Graphic
from quantize.errors import InputError
from quantize.model import Histogram, Palette
from quantize.options import CLEAR, MAX_COLORS, Color
from quantize.palette.fit import fit_palette, in_table_order
from quantize.settings import Goal, Stages


def palette_for(
    histogram: Histogram,
    goal: Goal,
    stages: Stages,
    marks_unchanged: bool,
    threads: int,
    pinned: tuple[Color, ...] = (),
    graphic: Graphic | None = None,
) -> Palette:
    """Return the largest palette that the goal allows, which holds the `pinned` colours in any case."""
    if goal.palette:
        return _completed(Palette(goal.palette), histogram, pinned)
    if (colors := goal.colors) == "auto":
        from quantize.palette.auto_k import choose_count

        colors = choose_count(histogram, stages.fitting)
    # An animation marks unchanged pixels with a clear entry, which is worth more than a 256th colour.
    is_crowded = colors == MAX_COLORS < len(histogram) and not histogram.has_clear and CLEAR not in goal.lock
    if marks_unchanged and is_crowded and not stages.fitting.plain and len(goal.lock) < MAX_COLORS:
        fitted = fit_palette(histogram, colors - 1, stages.fitting, threads)
        return in_table_order((CLEAR, *fitted.colors), goal.lock)
    if pinned:
        colors = max(colors, min(fewest_colors(histogram, goal, pinned), MAX_COLORS))
    return fit_palette(histogram, colors, stages.fitting, threads, pinned, graphic)


def fewest_colors(histogram: Histogram, goal: Goal, pinned: tuple[Color, ...]) -> int:
    """Return the fewest entries that leave a picture: two visible ones, of which one is free."""
    return max(len({*goal.lock, *pinned} - {CLEAR}) + 1, 2) + (histogram.has_clear or CLEAR in goal.lock)


def _completed(palette: Palette, histogram: Histogram, pinned: tuple[Color, ...]) -> Palette:
    lacking = [color for color in pinned if color[3] and color not in palette.colors]
    lacking += [CLEAR] * (histogram.has_clear and palette.clear_index is None)
    if len(palette) + len(lacking) <= MAX_COLORS:
        return Palette((*palette.colors, *lacking))
    if CLEAR in lacking:
        raise InputError(
            "the image is transparent and the palette has no room for a clear entry; use --background"
        )
    raise InputError("the palette has no room for the colours of the nine-patch's border")
