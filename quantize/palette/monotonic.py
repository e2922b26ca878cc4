"""Palettes whose WCSS does not rise with their size.

Fits at k and k + 1 are independent, and weigh what people see and not WCSS, so either may come out ahead.
Growing each palette from the last would cost k fits. Here k lies between two rounder numbers, as 6 does
between 4 and 8 and 5 between 4 and 6, and its WCSS is held between theirs. That takes about log k fits,
and of any two neighbours one is held by the other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from quantize.arrays import Floats
from quantize.cluster.points import Points, nearest
from quantize.cluster.seeding import split_cells
from quantize.color.fixed_point import XYB, to_fixed_point
from quantize.color.flat import flat_colors
from quantize.color.histogram import subsample
from quantize.color.match import Match, nearest_entries
from quantize.color.spaces import to_vectors
from quantize.model import Histogram, Palette
from quantize.options.settings import Distance, Fitting
from quantize.options.values import CLEAR, Color
from quantize.palette.order import in_table_order

ROUGH_SAMPLE = 1 << 12  # pixels
ROUGH_MARGIN = 0.85  # the best of all palettes has more than this share of the WCSS of a rough one
MOST_BORROWED = 2  # entries that a fit takes over from the smaller palette, one at a time
TOLERANCE = 1.005  # by which WCSS may rise, so that a palette can be filled between two equal bounds
SPARE_COLORS = 32  # tried for that

Colors = tuple[Color, ...]


class MonotonicPalettes:
    """`fit` gives a palette of any size from `fewest` up, with some colours pinned."""

    def __init__(
        self,
        histogram: Histogram,
        fit: Callable[[int, Colors], Palette],
        fewest: int,
        fitting: Fitting,
        threads: int,
    ) -> None:
        self._histogram, self._fit, self._fewest = histogram, fit, fewest
        self._lock, self._distance, self._threads = fitting.lock, Distance(fitting.distance.space), threads
        self._palettes: dict[int, Palette] = {}
        self._errors: dict[Palette, float] = {}

    def palette(self, k: int) -> Palette:
        if k not in self._palettes:
            self._palettes[k] = self._bounded(k, self._fit(k, ()))
        return self._palettes[k]

    def _bounded(self, k: int, fitted: Palette) -> Palette:
        """A power of two is held from below only, so that it seldom waits for another fit."""
        step = k & -k
        lower = max(k - step or k // 2, self._fewest)
        if k <= lower or fitted.holds(self._histogram) or (step == k and self._beats_any(fitted, lower)):
            return fitted
        below, above = self.palette(lower), None if step == k else self.palette(k + step)
        least, most = self._wcss(above) if above else 0, self._wcss(below)
        if least <= self._wcss(fitted) <= most:
            return fitted
        grown = self._fit(k, below.colors)  # more entries cannot raise WCSS, but may lower it too far
        others = [grown, self._filled(below, (*grown.colors, *fitted.colors), k, least)]
        if above and self._wcss(fitted) < least:
            others.append(self._pruned(above, k))
        else:
            others += self._borrowing(fitted, below, k)
        within = [other for other in others if least / TOLERANCE <= self._wcss(other) <= most]
        return min(within, key=self._rank, default=grown)

    def _beats_any(self, palette: Palette, k: int) -> bool:
        """Whether it is plainly better than any palette of k colours, which then need not be fitted."""
        sample, space = self._sample, self._distance.space
        alpha = sample.has_alpha or bool(palette.array[:, 3].min() < 255)
        values, entries = (to_vectors(c, space, alpha, sample.gamut) for c in (sample.colors, palette.array))
        rough = split_cells(Points(values, sample.counts.astype(np.float64)), k).values
        ours, theirs = ((nearest(values, each)[1] * sample.counts).sum() for each in (entries, rough))
        return bool(ours < ROUGH_MARGIN * theirs)

    def _borrowing(self, fitted: Palette, below: Palette, k: int) -> Iterator[Palette]:
        """Fit again, around the entries of a smaller palette that the fit misses most."""
        theirs, borrowed = self._match(below.colors), list[Color]()
        for _ in range(min(MOST_BORROWED, len(below))):
            excess = (self._match(fitted.colors).distances - theirs.distances) * self._histogram.counts
            borrowed.append(below.colors[np.bincount(theirs.indices, excess.clip(0)).argmax()])
            yield (fitted := self._fit(k, tuple(borrowed)))

    def _pruned(self, above: Palette, k: int) -> Palette:
        """Drop the entries of a larger palette that have few pixels and a near neighbour."""
        colors, spared = list(above.colors), {CLEAR, *self._lock, *flat_colors(self._histogram, k).colors}
        pixels = np.bincount(self._match(above.colors).indices, self._histogram.counts, len(above))
        points = to_vectors(above.array, self._distance.space, True, self._histogram.gamut)
        gaps = np.square(points[:, None] - points).sum(axis=2) + np.diag(np.full(len(above), np.inf))
        weights = np.where([color in spared for color in colors], np.inf, np.sqrt(pixels + 1))
        for _ in range(len(above) - k):
            gone = (weights * gaps.min(axis=1)).argmin()
            colors.remove(above.colors[gone])
            weights[gone] = gaps[:, gone] = np.inf
        return in_table_order(colors, self._lock, self._histogram)

    def _filled(self, below: Palette, offers: Colors, k: int, least: float) -> Palette:
        """Add those offers to a smaller palette that leave its WCSS over `least`, and then rare colours."""
        colors, distances = list(below.colors), self._match(below.colors).distances
        inexact = np.flatnonzero(distances)
        slightest = inexact[np.argsort((distances * self._histogram.counts)[inexact], kind="stable")]
        spares = Palette.from_array(self._histogram.colors[slightest[:SPARE_COLORS]]).colors
        for color in (*offers, *spares):
            if len(colors) < k and color not in colors:
                closer = np.minimum(distances, self._match((color,)).distances)
                if self._total(closer) >= (least / TOLERANCE if color in spares else least):
                    colors, distances = [*colors, color], closer
        return in_table_order(colors, self._lock, self._histogram)

    def _rank(self, palette: Palette) -> tuple[int, float]:
        """Lower is better: entries in use, and then the error in XYB, which is not steep at black."""
        used = np.count_nonzero(np.bincount(self._match(palette.colors).indices))
        sample, space = self._sample, XYB.of(self._histogram.gamut)
        points, entries = (
            to_fixed_point(c, space).astype(np.float64) for c in (sample.colors, palette.array)
        )
        return -int(used), float((nearest(points, entries)[1] * sample.counts).sum())

    def _wcss(self, palette: Palette) -> float:
        if palette not in self._errors:
            self._errors[palette] = self._total(self._match(palette.colors).distances)
        return self._errors[palette]

    @cached_property
    def _sample(self) -> Histogram:
        return subsample(self._histogram, ROUGH_SAMPLE, seed=0)

    def _match(self, colors: Colors) -> Match:
        histogram, entries = self._histogram, Palette(colors).array
        return nearest_entries(histogram.colors, entries, self._distance, histogram.gamut, self._threads)

    def _total(self, distances: Floats) -> float:
        return float((distances * self._histogram.counts).sum())
