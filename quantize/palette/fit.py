"""From a histogram to a palette: which colours are pinned beforehand, and k-means for the others."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from quantize.color.flat import flat_colors
from quantize.errors import InputError
from quantize.model import Histogram, Palette
from quantize.options.settings import Fitting
from quantize.options.values import CLEAR, Color
from quantize.palette.emphasis import HUE_COUNTS, Colors, with_lost_hues
from quantize.palette.graphic import GraphicFitter
from quantize.palette.order import in_table_order
from quantize.palette.photo import fit_photo, photo_sample


def fit_palette(
    histogram: Histogram,
    k: int,
    fitting: Fitting,
    threads: int = 1,
    pinned: Colors = (),
    graphic: GraphicFitter | None = None,
) -> Palette:
    """Return min(k, distinct) different colours, each of them the nearest to some pixel, or locked.

    `pinned` colours of the image are entries whatever their area. With a `graphic`, the palette is one to be
    used without a dither. Where `fitting` allows only some colours, there may be fewer.
    """
    free = _fit_freely(histogram, k, fitting, threads, pinned, graphic)
    if not fitting.allowed.is_confined:
        return free
    from quantize.palette.confined import confined

    return confined(free, histogram, k, fitting, pinned, graphic.graphic if graphic else None)


def _fit_freely(
    histogram: Histogram,
    k: int,
    fitting: Fitting,
    threads: int,
    pinned: Colors,
    graphic: GraphicFitter | None,
) -> Palette:
    """Return the palette of `fit_palette`, as if every colour were allowed."""
    pinned = tuple(dict.fromkeys((*fitting.lock, *pinned)))
    if len(histogram) <= k:
        everything = dict.fromkeys((*pinned, *Palette.from_array(histogram.colors).colors))
        if len(everything) <= k:
            return in_table_order(everything, fitting.lock, histogram)

    visible = histogram.visible
    # With k = 1, the visible pixels get the entry.
    if histogram.has_clear and CLEAR not in pinned and k > 1:
        pinned += (CLEAR,)
    if fitting.lock and len(pinned) + _lacks_opaque(visible, pinned) > k:
        lost = "opaque" if len(pinned) <= k else "transparent"
        raise InputError(f"the locked colours leave no room for the {lost} pixels; ask for more colours")
    flat = () if fitting.plain else _flat_entries(visible, k, pinned)
    pinned += flat
    if len(pinned) == k or not len(visible):
        return in_table_order(pinned, fitting.lock)

    sample, effort = (visible, fitting.effort) if graphic else photo_sample(histogram, k, fitting)
    fit = graphic.fit if graphic else partial(fit_photo, sample, effort)

    def around(pinned: Colors, start: Colors | None = None) -> Colors:
        seeds = None if start is None else Palette(start).array
        free = fit(k - len(pinned), Palette(pinned).array, seeds, fitting, threads)
        return tuple(dict.fromkeys((*pinned, *Palette.from_array(free).colors)))

    entries = around(pinned)
    if k in HUE_COUNTS and not fitting.plain:
        entries = with_lost_hues(sample, entries, pinned, flat, around)
    return in_table_order(entries, fitting.lock, histogram if graphic else None)


def fewest_entries(histogram: Histogram, lock: Iterable[Color]) -> int:
    """Return the least k that holds the locked colours, and the image's clear and opaque pixels."""
    reserved = {*lock, CLEAR} if histogram.has_clear else set(lock)
    return len(reserved) + _lacks_opaque(histogram, reserved)


def least_k(histogram: Histogram, lock: Colors) -> int:
    """Return the least k that is not refused. Without locks, clear and opaque pixels may share one entry."""
    return fewest_entries(histogram, lock) if lock else 1


def _flat_entries(visible: Histogram, k: int, pinned: Colors) -> Colors:
    """Return flat colours for up to half of the free entries, rounded up, leaving one for opaque pixels."""
    free = k - len(pinned)
    flat = tuple(color for color in flat_colors(visible, k).colors if color not in pinned)[: (free + 1) // 2]
    return flat[:-1] if len(flat) == free and _lacks_opaque(visible, pinned + flat) else flat


def _lacks_opaque(histogram: Histogram, entries: Iterable[Color]) -> bool:
    return len(histogram) > 0 and histogram.has_opaque and all(color[3] < 255 for color in entries)
