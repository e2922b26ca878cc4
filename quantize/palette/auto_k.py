"""How many dominant colours an image has: the k behind `auto` and the report."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np

from quantize.cluster.points import Points, collapse
from quantize.cluster.search import Plan
from quantize.cluster.selection import Choice, Survey
from quantize.cluster.tables import as_counts
from quantize.color.histogram import subsample
from quantize.color.spaces import to_colors, to_vectors
from quantize.model import Histogram, Palette
from quantize.options.settings import Fitting
from quantize.options.values import Select
from quantize.palette.fit import fewest_entries
from quantize.palette.inks import NOISE_LEVELS, flat_inks, without_fringes

# Past this, more colours only cut gradients finer and the selection scores say nothing.
MOST_DOMINANT = 16
SURVEY_PIXELS = 8192  # 500 for each centre
SCORED_PIXELS = 1000  # for silhouette and gap, which cost far more a pixel
SPREAD = "Spread"  # the survey's own sum of squares, which is no palette's WCSS

# What the methods looked at: a sample of all pixels, the flat colours alone, or inks without their fringes.
Basis = Literal["sample", "flat", "inks"]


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
        self.basis: Basis = "sample"
        sizes = [k - self._clear for k in ks if self._clear < k <= MOST_DOMINANT]
        if not sizes or not len(visible):
            return
        flat = flat_inks(visible)
        self.basis = "flat" if flat and len(flat) < len(visible) else "sample"
        self._survey = survey = self._survey_of(color_points(flat or visible, fitting), sizes)
        if survey and not flat and visible.is_flat:
            fit = survey.fits[survey.ks.index(survey.choose("elbow").k)]
            if (inks := without_fringes(survey.points, fit)) and len(inks) in sizes:
                self._survey, self.basis = self._survey_of(inks, sizes), "inks"

    def _survey_of(self, points: Points, sizes: list[int]) -> Survey | None:
        if min(sizes) > len(points):
            return None
        plan = Plan(self._fitting.distance.metric, effort="fast", seed=self._fitting.seed)
        return Survey(points, sizes, plan, sample=SCORED_PIXELS, exact_fit_counts=True)

    def choose(self, method: Select) -> Choice | None:
        """Return a method's own choice and curve, or None if no k could be tried."""
        if self._survey is None:
            return None
        choice = self._survey.choose(method)
        ks = tuple(k + self._clear for k in choice.ks)
        return replace(choice, k=choice.k + self._clear, ks=ks, wcss_name=SPREAD)

    def auto(self) -> int | None:
        """Return the choice of `fitting.select`, which for a colourful image passes over one colour."""
        if self._survey is None:
            return None
        return self._survey.choose(self._fitting.select, least=2 if self._colorful else 1).k + self._clear

    def groups(self, k: int) -> Palette:
        """Return the centres of the groups that were counted at k, with their shares, the largest first."""
        if self._survey is None:
            return Palette(())
        points, fit = self._survey.points, self._survey.fits[self._survey.ks.index(k - self._clear)]
        sizes = np.bincount(fit.labels, points.weights, len(fit.centres))
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        colors = to_colors(fit.centres[order], self._fitting.distance.space)  # in sRGB, as a page has them
        return Palette(Palette.from_array(colors).colors, tuple((sizes[order] / sizes.sum()).tolist()))


def choose_count(histogram: Histogram, fitting: Fitting) -> int:
    """Return the number of colours that `auto` stands for."""
    return max(ColorCount(histogram, fitting).auto() or 1, fewest_entries(histogram, fitting.lock))


def color_points(visible: Histogram, fitting: Fitting) -> Points:
    """Return a bounded sample of the colours as vectors. A faint shadow counts as little as it shows."""
    sample = subsample(visible, SURVEY_PIXELS, fitting.seed)
    vectors = to_vectors(sample.colors, fitting.distance.space, visible.has_alpha, visible.gamut)
    return collapse(vectors, as_counts(sample.counts * (sample.colors[:, 3] / 255)))[0]
