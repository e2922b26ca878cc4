"""The palette for a goal: the given one, or one fitted to the image."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from quantize.color.graphic import Graphic, GraphicMatch
from quantize.errors import InputError
from quantize.model import Histogram, Palette
from quantize.options.settings import Goal, Settings, Stages
from quantize.options.values import CLEAR, MAX_COLORS, Color
from quantize.palette.fit import fit_palette, least_k
from quantize.palette.monotonic import MonotonicPalettes
from quantize.palette.order import in_table_order
from quantize.pipeline.prepare import PreparedImage

ENTRIES_PER_BLEED, MOST_BLEED = 8, 15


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
    colors = count_for(histogram, goal, stages, pinned)
    return _fit(histogram, colors, goal, stages, marks_unchanged, threads, pinned, graphic)


def monotonic_palettes(
    image: PreparedImage, settings: Settings, graphic: Graphic | None, threads: int
) -> MonotonicPalettes:
    histogram, goal, stages = image.histogram, settings.goal, settings.stages

    def fit(colors: int, borrowed: tuple[Color, ...]) -> Palette:
        pinned = (*image.pinned, *borrowed)
        sized = partial(_fit, histogram, colors, goal, stages, image.marks_unchanged, threads, pinned)
        return fit_and_match(sized, graphic)[0]

    fewest = fewest_colors(histogram, goal, image.pinned) if image.pinned else least_k(histogram, goal.lock)
    return MonotonicPalettes(histogram, fit, fewest, stages.fitting, threads)


def changes_palette(image: PreparedImage, goal: Goal, stages: Stages) -> bool:
    """Whether frames may have palettes of their own. A number of colours, if asked for, is for all."""
    is_free = goal.colors == MAX_COLORS and not (goal.palette or stages.remapping.is_by_choice)
    has_room = len(goal.lock) < MAX_COLORS // 2
    can_gain = image.picture.is_animated and not (image.histogram.has_alpha or image.has_few_colors(goal))
    return image.format.changes_palette and is_free and has_room and can_gain


def table_for(palette: Palette, image: PreparedImage, goal: Goal) -> Palette:
    """An animation takes a clear entry for its unchanged pixels, if the format has room."""
    room = image.format.table_room
    # A given palette is the whole table, except in a GIF, which has no other way to leave a pixel alone.
    is_closed = goal.palette and image.format.cost_model != "lzw"
    wants_clear = image.marks_unchanged and not (is_closed or image.histogram.has_alpha)
    if wants_clear and room and palette.clear_index is None and len(palette) < room(len(palette)):
        return Palette((*palette.colors, CLEAR))
    return palette


def fit_and_match(
    fit: Callable[[Graphic | None], Palette], graphic: Graphic | None
) -> tuple[Palette, GraphicMatch | None]:
    """Fit a graphic as one, unless it would then band and must be fitted for a dither."""
    match = unbanded_match(graphic, fit(graphic)) if graphic else None
    return match.palette if match else fit(None), match


def unbanded_match(graphic: Graphic | None, palette: Palette) -> GraphicMatch | None:
    match = GraphicMatch(graphic, palette) if graphic else None
    return None if match and match.has_banding else match


def _fit(
    histogram: Histogram,
    colors: int,
    goal: Goal,
    stages: Stages,
    marks_unchanged: bool,
    threads: int,
    pinned: tuple[Color, ...],
    graphic: Graphic | None,
) -> Palette:
    # An animation marks unchanged pixels with a clear entry, which is worth more than a 256th colour.
    is_crowded = colors == MAX_COLORS < len(histogram) and not histogram.has_clear and CLEAR not in goal.lock
    if marks_unchanged and is_crowded and not stages.fitting.plain and len(goal.lock) < MAX_COLORS:
        fitted = fit_palette(histogram, colors - 1, stages.fitting, threads, pinned)
        return in_table_order(dict.fromkeys((CLEAR, *fitted.colors)), goal.lock)
    return fit_palette(histogram, colors, stages.fitting, threads, pinned, graphic)


def count_for(histogram: Histogram, goal: Goal, stages: Stages, pinned: tuple[Color, ...]) -> int:
    """Return the most entries that a fitted palette may have."""
    if (colors := goal.colors) == "auto":
        from quantize.palette.auto_k import choose_count

        colors = choose_count(histogram, stages.fitting)
    colors = min(colors, most_fitted(histogram, goal, pinned))
    return max(colors, min(fewest_colors(histogram, goal, pinned), MAX_COLORS)) if pinned else colors


def bleed_entries(goal: Goal) -> int:
    """Return the most clear entries that bleeding adds to the first."""
    if not goal.retouching.bleeds:
        return 0
    return min(max(goal.most_colors // ENTRIES_PER_BLEED, 1 if CLEAR in goal.lock else 0), MOST_BLEED)


def most_fitted(histogram: Histogram, goal: Goal, pinned: tuple[Color, ...]) -> int:
    """Return the entries that bleeding leaves. An image that needs no reducing gives none up."""
    most = goal.most_colors
    if not (goal.retouching.bleeds and histogram.has_clear) or len(histogram) <= most:
        return most
    return min(max(most - bleed_entries(goal), fewest_colors(histogram, goal, pinned)), most)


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
