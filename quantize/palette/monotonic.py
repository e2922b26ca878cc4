"""Palettes whose WCSS does not rise with their size, up to 16 colours, where elbows are read.

Fits weigh what people see and not WCSS, so a smaller one may come out ahead. Chaining each palette to the
next would cost up to 16 fits. Here k lies between two rounder numbers, as 6 does between 4 and 8, and its
WCSS is held between theirs. Of any two neighbours, one is then held by the other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from quantize.cluster.points import Points, nearest
from quantize.cluster.seeding import split_cells
from quantize.color.histogram import subsample
from quantize.color.spaces import to_vectors
from quantize.metrics.squared_error import wcss
from quantize.model import Histogram, Palette
from quantize.options.settings import Fitting
from quantize.options.values import Color
from quantize.palette.emphasis import Cells
from quantize.palette.order import in_table_order

MOST_MONOTONIC = 16
# The report's further rows, and the row before each. Only a graphic's WCSS jumps, where its dither ends.
ROW_BEFORE = {24: 16, 32: 24, 48: 32, 64: 48, 128: 64, 256: 128}
TOLERANCE = 1.005  # by which WCSS may rise, so that a palette can be found between two equal bounds
ROUGH_SAMPLE = 1 << 12  # pixels
ROUGH_MARGIN = 0.85  # the best of all palettes has more than this share of the WCSS of a rough one
RARE_COLORS = 32  # tried as a last resort

Fit = Callable[[int, tuple[Color, ...]], Palette]


class MonotonicPalettes:
    """Gives palettes of `fewest` colours or more, made by `fit(k, pinned)` and remembered in `known`."""

    def __init__(
        self,
        histogram: Histogram,
        fit: Fit,
        fewest: int,
        fitting: Fitting,
        threads: int,
        known: dict[int, Palette],
    ) -> None:
        self._histogram, self._fit, self._fewest, self._fitting = histogram, fit, fewest, fitting
        self._wcss = cache(lambda palette: wcss(histogram, palette, fitting.distance.space, threads))
        self._palettes = known

    def palette(self, k: int) -> Palette:
        """Return the palette for k colours."""
        if k not in self._palettes:
            self._palettes[k] = self._bounded(k)
        return self._palettes[k]

    def _bounded(self, k: int) -> Palette:
        """Return the fit for k, or else the first substitute whose WCSS lies within the bounds."""
        fitted, step = self._fit(k, ()), k & -k
        row_before = ROW_BEFORE.get(k, k) if self._histogram.is_flat else k
        lower = max(row_before if k > MOST_MONOTONIC else k - step or k // 2, self._fewest)
        if k <= lower or fitted.holds(self._histogram):
            return fitted
        is_between = step < k < MOST_MONOTONIC  # the others have no floor, so they seldom need another fit
        if not is_between and self._beats_any(fitted, lower):
            return fitted
        below, above = self.palette(lower), self.palette(k + step) if is_between else None
        least, most = self._wcss(above) / TOLERANCE if above else 0, self._wcss(below)

        def offers() -> Iterator[Palette]:
            yield fitted
            if above and self._wcss(fitted) < least:
                yield self._pruned(above, fitted, k)
            yield (grown := self._fit(k, below.colors))
            yield self._filled(below, (*(above or fitted).colors, *grown.colors), k, least)

        return next((offer for offer in offers() if least <= self._wcss(offer) <= most), below)

    def _beats_any(self, palette: Palette, k: int) -> bool:
        """Whether it is plainly better than any palette of k colours, which then need not be fitted."""
        sample, space = subsample(self._histogram, ROUGH_SAMPLE, seed=0), self._fitting.distance.space
        values = to_vectors(sample.colors, space, sample.has_alpha, sample.gamut)
        rough = split_cells(Points(values, sample.counts.astype(np.float64)), k).values
        rough_wcss = float((nearest(values, rough)[1] * sample.counts).sum())
        return wcss(sample, palette, space) < ROUGH_MARGIN * rough_wcss

    def _pruned(self, above: Palette, fitted: Palette, k: int) -> Palette:
        """Drop the entries that are missed least. Those of both palettes are locked, pinned or flat."""
        colors, cells = list(above.colors), Cells(subsample(self._histogram.visible, ROUGH_SAMPLE, seed=0))
        while len(colors) > k:
            is_spared = np.array([color in fitted.colors for color in colors])
            del colors[cells.least_useful(Palette(tuple(colors)).array, is_spared)[0]]
        return Palette(tuple(colors))

    def _filled(self, below: Palette, offers: tuple[Color, ...], k: int, least: float) -> Palette:
        """Add those offers to a smaller palette that leave its WCSS over `least`, and then rare colours."""
        rare = self._histogram.colors[np.argsort(self._histogram.counts, kind="stable")[:RARE_COLORS]]
        for color in (*offers, *Palette.from_array(rare).colors):
            more = Palette((*below.colors, color))
            if len(more) <= k and least <= self._wcss(more) < self._wcss(below):
                below = more
        return in_table_order(below.colors, self._fitting.lock, self._histogram)
