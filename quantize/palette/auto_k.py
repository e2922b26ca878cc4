"""How many dominant colours an image has: the k behind `auto` and the report."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from quantize.cluster.points import Points, collapse
from quantize.cluster.search import Plan
from quantize.cluster.selection import Choice, Survey
from quantize.cluster.tables import as_counts
from quantize.color.histogram import subsample
from quantize.color.spaces import to_colors, to_vectors
from quantize.model import Histogram, Palette
from quantize.options import CLEAR, Select
from quantize.settings import Fitting

# Past this, more colours only cut gradients finer and the selection scores say nothing.
MOST_DOMINANT = 16
SURVEY_PIXELS = 8192  # 500 for each centre
SCORED_PIXELS = 1000  # for silhouette and gap, which cost far more a pixel
MOSTLY_FLAT = 0.9  # the rest of such an image is the smoothing of its edges, which adds no colours
NOISE_LEVELS = 16  # channels that vary by no more than this are one colour with noise on it


class ColorCount:
    """The selection methods run on an image's visible colours.

    Every k, given or returned, counts palette entries, so it includes the one that fully
    transparent pixels take.
    """

    def __init__(
        self, histogram: Histogram, fitting: Fitting, ks: Iterable[int] = range(1, MOST_DOMINANT + 1)
    ) -> None:
        visible = histogram.visible
        self._fitting = fitting
        self._clear = len(histogram) - len(visible)
        self._colorful = len(visible) > 1 and int(np.ptp(visible.colors, axis=0).max()) > NOISE_LEVELS
        self._survey: Survey | None = None
        sizes = [k - self._clear for k in ks if self._clear < k <= MOST_DOMINANT]
        if sizes and len(visible):
            points = color_points(visible, fitting)
            if min(sizes) <= len(points):
                plan = Plan(fitting.distance.metric, effort="fast", seed=fitting.seed)
                self._survey = Survey(points, sizes, plan, sample=SCORED_PIXELS, exact_fit_counts=True)

    def choose(self, method: Select) -> Choice | None:
        """Return a method's own choice and curve, or None if no k could be tried."""
        if self._survey is None:
            return None
        choice = self._survey.choose(method)
        return replace(choice, k=choice.k + self._clear, ks=tuple(k + self._clear for k in choice.ks))

    def auto(self) -> int | None:
        """Return the choice of `fitting.select`, which for a colourful image passes over one colour."""
        if self._survey is None:
            return None
        return self._survey.choose(self._fitting.select, least=2 if self._colorful else 1).k + self._clear

    def groups(self) -> Palette:
        """Return the centres of the visible groups that `auto` counts, with their shares."""
        k = self.auto()
        if self._survey is None or k is None:
            return Palette((), ())
        fit, weights = self._survey.fits[self._survey.ks.index(k - self._clear)], self._survey.points.weights
        shares = np.bincount(fit.labels, weights, len(fit.centres)) / weights.sum()
        palette = Palette.from_array(to_colors(fit.centres, self._fitting.distance.space))
        return replace(palette, shares=tuple(shares.tolist()))


def choose_count(histogram: Histogram, fitting: Fitting) -> int:
    """Return the number of colours that `auto` stands for."""
    reserved = {*fitting.lock, CLEAR} if histogram.has_clear else set(fitting.lock)
    lacks_opaque = histogram.has_opaque and all(color[3] < 255 for color in reserved)
    return max(ColorCount(histogram, fitting).auto() or 1, len(reserved) + lacks_opaque)


def color_points(visible: Histogram, fitting: Fitting) -> Points:
    """Return a bounded sample of the colours as vectors. A faint shadow counts as little as it shows."""
    flat = visible[2 * visible.flat >= visible.counts]
    if len(flat) > 1 and flat.counts.sum() >= MOSTLY_FLAT * visible.counts.sum():
        visible = flat
    sample = subsample(visible, SURVEY_PIXELS, fitting.seed)
    vectors = to_vectors(sample.colors, fitting.distance.space, visible.has_alpha, visible.gamut)
    return collapse(vectors, as_counts(sample.counts * (sample.colors[:, 3] / 255)))[0]
