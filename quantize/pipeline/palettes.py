"""How many entries a palette may have, and the entries that a format or a nine-patch adds to it."""

from __future__ import annotations

from quantize.errors import InputError
from quantize.model import Histogram, Palette
from quantize.options.constraints import retouching_of
from quantize.options.settings import Fitting, Settings
from quantize.options.values import CLEAR, MAX_COLORS, Color, Count
from quantize.palette.fit import fit_palette
from quantize.palette.order import in_table_order
from quantize.pipeline.prepare import PreparedImage


def most_colors(
    histogram: Histogram, colors: Count | None, settings: Settings, pinned: tuple[Color, ...]
) -> int:
    """Return the most entries that a fitted palette may have. `pinned` colours get theirs in any case."""
    most, fewest = (
        colors if isinstance(colors, int) else MAX_COLORS,
        fewest_colors(histogram, settings.fitting.lock, pinned),
    )
    # An image that needs no reducing gives no entry up to bleeding.
    if histogram.has_clear and len(histogram) > most:
        most = min(max(most - retouching_of(settings.options).bleed_entries, fewest), most)
    if colors == "auto":
        from quantize.palette.auto_k import choose_count

        most = min(choose_count(histogram, settings.fitting), most)
    return max(most, min(fewest, MAX_COLORS)) if pinned else most


def fewest_colors(histogram: Histogram, lock: tuple[Color, ...], pinned: tuple[Color, ...]) -> int:
    """Return the fewest entries that leave a picture: two visible ones, of which one is free."""
    return max(len({*lock, *pinned} - {CLEAR}) + 1, 2) + (histogram.has_clear or CLEAR in lock)


def fit_for_frames(histogram: Histogram, colors: int, fitting: Fitting, threads: int) -> Palette:
    """Fit a palette with a clear entry for unchanged pixels, which is worth more than a 256th colour."""
    is_crowded = (
        colors == MAX_COLORS < len(histogram) and not histogram.has_clear and CLEAR not in fitting.lock
    )
    if not is_crowded or fitting.plain or len(fitting.lock) >= MAX_COLORS:
        return fit_palette(histogram, colors, fitting, threads)
    fitted = fit_palette(histogram, colors - 1, fitting, threads)
    return in_table_order(dict.fromkeys((CLEAR, *fitted.colors)), fitting.lock)


def fit_shared(histogram: Histogram, settings: Settings, marks_unchanged: bool, threads: int) -> Palette:
    """Fit one palette to the colours of a batch."""
    colors = most_colors(histogram, settings.options.colors, settings, ())
    return (fit_for_frames if marks_unchanged else fit_palette)(histogram, colors, settings.fitting, threads)


def table_for(palette: Palette, image: PreparedImage, is_given: bool) -> Palette:
    """Add a clear entry for an animation's unchanged pixels, if the format has room."""
    room = image.format.table_room
    # A given palette is the whole table, except in a GIF, which has no other way to leave a pixel alone.
    is_closed = is_given and image.format.cost_model != "lzw"
    wants_clear = image.marks_unchanged and not (is_closed or image.histogram.has_alpha)
    if wants_clear and room and palette.clear_index is None and len(palette) < room(len(palette)):
        return Palette((*palette.colors, CLEAR))
    return palette


def completed(palette: Palette, histogram: Histogram, pinned: tuple[Color, ...]) -> Palette:
    """Add to a given palette the pinned colours and the clear entry that it lacks."""
    lacking = [color for color in pinned if color[3] and color not in palette.colors]
    lacking += [CLEAR] * (histogram.has_clear and palette.clear_index is None)
    if len(palette) + len(lacking) <= MAX_COLORS:
        return Palette((*palette.colors, *lacking))
    if CLEAR in lacking:
        raise InputError(
            "the image is transparent and the palette has no room for a clear entry; use --background"
        )
    raise InputError("the palette has no room for the colours of the nine-patch's border")
