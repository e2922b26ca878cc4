"""From a histogram to a palette: which entries are settled beforehand, and k-means for the others."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from quantize.arrays import Bytes, Floats
from quantize.cluster.engine import cluster
from quantize.cluster.points import Points
from quantize.color.flat import flat_colors
from quantize.color.graphic import Graphic
from quantize.color.histogram import subsample
from quantize.color.match import match_colors
from quantize.color.spaces import to_colors, to_vectors
from quantize.errors import InputError
from quantize.model import Histogram, Palette
from quantize.options.effort import FitEffort
from quantize.options.settings import Fitting
from quantize.options.values import CLEAR, Color
from quantize.palette.emphasis import fitting_weights, lost_accents, missing_hues
from quantize.palette.graphic import cluster_graphic
from quantize.palette.opacity import in_opaque_class, with_class
from quantize.palette.order import in_table_order

MOST_CAREFUL = 32  # up to this k each entry is seen for itself, and a careful fit is cheap
MOST_SWAPPED = 64  # and up to this, one entry in the wrong place still shows

HUE_COUNTS = range(5, 65)  # with fewer entries the main colours need them all; with more, no hue is lost
HUE_BOOST, HUE_TRIES = 5.0, 3  # a missing hue weighs so much more in each further fit
ENTRIES_PER_ACCENT = 4


def fit_palette(
    histogram: Histogram,
    k: int,
    fitting: Fitting,
    threads: int = 1,
    pinned: tuple[Color, ...] = (),
    graphic: Graphic | None = None,
) -> Palette:
    """Return min(k, distinct) different colours, each of them the nearest to some pixel, or locked.

    `pinned` colours of the image are entries whatever their area. With a `graphic`, the palette is one to be
    used without a dither. Where `fitting` allows only some colours, there may be fewer.
    """
    free = _fit_freely(histogram, k, fitting, threads, pinned, graphic)
    if not fitting.allowed.is_confined:
        return free
    from quantize.palette.confined import confined

    return confined(free, histogram, k, fitting, pinned, graphic)


def _fit_freely(
    histogram: Histogram,
    k: int,
    fitting: Fitting,
    threads: int,
    pinned: tuple[Color, ...],
    graphic: Graphic | None,
) -> Palette:
    settled = list(dict.fromkeys((*fitting.lock, *pinned)))
    if len(histogram) <= k:
        everything = list(dict.fromkeys([*settled, *Palette.from_array(histogram.colors).colors]))
        if len(everything) <= k:
            return in_table_order(everything, fitting.lock, histogram)

    visible = histogram.visible
    # With k = 1, the visible pixels get the entry.
    if histogram.has_clear and CLEAR not in settled and k > 1:
        settled.append(CLEAR)
    lacks_opaque = visible.has_opaque and len(visible) and all(color[3] < 255 for color in settled)
    if fitting.lock and len(settled) + bool(lacks_opaque) > k:
        lost = "opaque" if len(settled) <= k else "transparent"
        raise InputError(f"the locked colours leave no room for the {lost} pixels; ask for more colours")
    if not fitting.plain:
        backgrounds = [color for color in flat_colors(visible, k).colors if color not in settled]
        settled += _affordable(backgrounds, k - len(settled), visible, settled)
    if len(settled) == k or not len(visible):
        return in_table_order(settled, fitting.lock)

    held = Palette(tuple(color for color in settled if color != CLEAR)).array
    if graphic:
        fitted = cluster_graphic(
            graphic, k - (CLEAR in settled), held, fitting.graphic_effort, fitting.seed, threads
        )
        entries = [*settled, *(color for color in Palette.from_array(fitted[len(held) :]).colors if color[3])]
        if visible.has_opaque and all(color[3] < 255 for color in entries):
            entries[-1] = (*entries[-1][:3], 255)
        return in_table_order(dict.fromkeys(entries), fitting.lock, histogram)

    effort = _effort(fitting, k, histogram.is_graphic)
    sample = subsample(visible, effort.sample, fitting.seed)
    if len(sample) < k or (visible.has_opaque and not sample.has_opaque):
        sample = visible
    fitted = _cluster_colors(sample, k - (CLEAR in settled), held, effort, fitting, threads)
    colors = np.vstack([Palette(tuple(settled)).array, fitted[len(held) :]])
    colors = _use_every_entry(colors, len(settled), sample, fitting)
    return in_table_order(Palette.from_array(colors).colors, fitting.lock)


def fewest_entries(histogram: Histogram, lock: Iterable[Color]) -> int:
    """Return the least k that holds the locked colours, and the image's clear and opaque pixels."""
    reserved = {*lock, CLEAR} if histogram.has_clear else set(lock)
    return len(reserved) + (histogram.has_opaque and all(color[3] < 255 for color in reserved))


def least_k(histogram: Histogram, lock: tuple[Color, ...]) -> int:
    """Return the least k that is not refused. Without locks, clear and opaque pixels may share one entry."""
    return fewest_entries(histogram, lock) if lock else 1


def _effort(fitting: Fitting, k: int, is_graphic: bool) -> FitEffort:
    careful, quick = fitting.effort, fitting.photo_effort
    if k <= MOST_CAREFUL or is_graphic:
        return careful
    return quick._replace(swaps=careful.swaps, passes=quick.passes + 2) if k <= MOST_SWAPPED else quick


def _affordable(backgrounds: list[Color], free: int, visible: Histogram, settled: list[Color]) -> list[Color]:
    """Flat colours take at most half of the free entries, rounded up, and leave one for opaque pixels."""
    chosen = backgrounds[: (free + 1) // 2]
    needs_opaque = visible.has_opaque and all(c[3] < 255 for c in settled + chosen)
    return chosen[:-1] if needs_opaque and len(chosen) == free else chosen


def _cluster_colors(
    sample: Histogram, k: int, held: Bytes, effort: FitEffort, fitting: Fitting, threads: int
) -> Bytes:
    """Return k colours, of which the first stand for `held`."""
    alpha = sample.has_alpha

    def to_points(colors: Bytes) -> Floats:
        vectors = to_vectors(colors, fitting.distance.space, alpha, sample.gamut)
        return with_class(vectors, colors) if alpha else vectors

    def fit(held: Bytes) -> Bytes:
        centres = cluster(
            Points(values, weights),
            k,
            locked=to_points(held),
            manhattan=fitting.distance.manhattan,
            max_passes=effort.passes,
            swaps=effort.swaps,
            seed=fitting.seed,
            threads=threads,
        ).centres
        colors = to_colors(centres[:, :4], fitting.distance.space, sample.gamut)
        if alpha:
            colors[in_opaque_class(centres), 3] = 255
        return colors

    values = to_points(sample.colors)
    weights = (
        sample.counts.astype(np.float64) if fitting.plain else fitting_weights(sample, fitting.distance.space)
    )
    colors = fit(held)
    if fitting.plain or k not in HUE_COUNTS:
        return colors
    # Making room for one hue can cost another its entry, so both kinds are looked for after every fit.
    most_held, boosts = len(held) + (k - len(held)) // ENTRIES_PER_ACCENT, 0
    while True:
        if len(held) < most_held and len(accents := lost_accents(sample, colors)):
            held = np.vstack([held, accents])[:most_held]
        elif boosts < HUE_TRIES and len(missing := missing_hues(sample, colors)):
            weights[missing] *= HUE_BOOST
            boosts += 1
        else:
            return colors
        colors = fit(held)


def _use_every_entry(colors: Bytes, settled: int, histogram: Histogram, fitting: Fitting) -> Bytes:
    """Rounding can make entries equal or leave one unused. Give those to the colours that are worst off."""
    colors = colors.copy()
    if histogram.has_opaque and colors[:, 3].max() < 255 and settled < len(colors):
        colors[settled + np.argmax(colors[settled:, 3]), 3] = 255
    while True:
        match = match_colors(histogram.colors, colors, fitting.distance, histogram.gamut)
        unused = settled + np.flatnonzero(np.bincount(match.indices, minlength=len(colors))[settled:] == 0)
        if not len(unused):
            return colors
        errors = match.distances * histogram.counts
        worst = np.argsort(-errors, kind="stable")[: min(len(unused), np.count_nonzero(errors))]
        if not len(worst):
            return np.delete(colors, unused, axis=0)
        colors[unused[: len(worst)]] = histogram.colors[worst]
