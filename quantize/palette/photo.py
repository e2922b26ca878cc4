"""k-means for a picture that will be dithered."""

from __future__ import annotations

from functools import partial

import numpy as np

from quantize.arrays import Bytes, Floats
from quantize.cluster.engine import cluster
from quantize.cluster.points import Points
from quantize.color.histogram import subsample
from quantize.color.match import match_colors
from quantize.color.spaces import FLARE, LINEAR
from quantize.model import Histogram
from quantize.options.effort import FitEffort
from quantize.options.settings import Fitting
from quantize.options.values import Space
from quantize.palette.opacity import from_points, to_points

MOST_CAREFUL = 32  # up to this k each entry is seen for itself, and a careful fit is cheap
MOST_SWAPPED = 64  # and up to this, one entry in the wrong place still shows
TRANSLUCENT_WEIGHT = 2  # a vector averages the error on two pages, but one page is seen at a time
LEAST_DARK_WEIGHT = 0.03


def photo_sample(histogram: Histogram, k: int, fitting: Fitting) -> tuple[Histogram, FitEffort]:
    """Return the visible colours to fit k entries on, and the effort that is worth spending."""
    effort, quick, visible = fitting.effort, fitting.photo_effort, histogram.visible
    if k > MOST_CAREFUL and not histogram.is_flat:
        effort = quick._replace(swaps=effort.swaps, passes=quick.passes + 2) if k <= MOST_SWAPPED else quick
    sample = subsample(visible, effort.sample, fitting.seed)
    return visible if len(sample) < k or (visible.has_opaque and not sample.has_opaque) else sample, effort


def fit_photo(
    sample: Histogram,
    effort: FitEffort,
    count: int,
    pinned: Bytes,
    start: Bytes | None,
    fitting: Fitting,
    threads: int,
) -> Bytes:
    """Return `count` colours to go with the `pinned` ones, from the colours of `start` if given."""
    space, visible = fitting.distance.space, pinned[pinned[:, 3] > 0]
    place = partial(to_points, space=space, alpha=sample.has_alpha, gamut=sample.gamut)
    weights = sample.counts.astype(np.float64) if fitting.plain else fitting_weights(sample, space)
    centres = cluster(
        Points(place(sample.colors), weights),
        len(visible) + count,
        start="split" if start is None else place(start),
        locked=place(visible),
        manhattan=fitting.distance.manhattan,
        max_passes=effort.passes,
        swaps=effort.swaps,
        seed=fitting.seed,
        threads=threads,
    ).centres[len(visible) :]
    colors = np.vstack([pinned, from_points(centres, space, sample.gamut)])
    return _use_every_entry(colors, len(pinned), sample, fitting)[len(pinned) :]


def _use_every_entry(colors: Bytes, pinned: int, sample: Histogram, fitting: Fitting) -> Bytes:
    """Give the entries that rounding left equal or unused to the colours that are worst off."""
    if sample.has_opaque and colors[:, 3].max() < 255 and pinned < len(colors):
        colors[pinned + np.argmax(colors[pinned:, 3]), 3] = 255
    while True:
        match = match_colors(sample.colors, colors, fitting.distance, sample.gamut)
        unused = pinned + np.flatnonzero(np.bincount(match.indices, minlength=len(colors))[pinned:] == 0)
        if not len(unused):
            return colors
        errors = match.distances * sample.counts
        worst = np.argsort(-errors, kind="stable")[: min(len(unused), np.count_nonzero(errors))]
        if not len(worst):
            return np.delete(colors, unused, axis=0)
        colors[unused[: len(worst)]] = sample.colors[worst]


def fitting_weights(sample: Histogram, space: Space) -> Floats:
    """Return how much each colour matters, which is not quite its count of pixels."""
    colors = sample.colors
    weights: Floats = sample.counts.astype(np.float64)
    weights[colors[:, 3] < 255] *= TRANSLUCENT_WEIGHT
    if space == "oklab":
        # Oklab puts level 6 as far from black as mid grey is from light grey. No screen does.
        light = np.array(LINEAR)
        seen = np.maximum(np.square(light / (light + FLARE)), LEAST_DARK_WEIGHT)
        brightest = np.maximum(np.maximum(colors[:, 0], colors[:, 1]), colors[:, 2])
        weights *= np.where(colors[:, 3] == 255, seen.take(brightest), 1)
    return weights
