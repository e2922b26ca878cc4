"""k-means for a graphic, whose worst errors are seen long before its mean error."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from quantize.arrays import Bytes, Floats, Labels, words
from quantize.cluster.engine import cluster
from quantize.cluster.points import Points, cluster_means, nearest
from quantize.cluster.seeding import split_cells
from quantize.color.fixed_point import UNIT, red_emphasis, to_fixed_point
from quantize.color.graphic import WeightedPixels
from quantize.color.histogram import subsample
from quantize.options.settings import Fitting
from quantize.palette.opacity import CLASS_GAP, NEARLY_OPAQUE

ROUGH_POINTS = 1 << 10
LEAST_STRESS = 0.1  # the share of its weight that a colour with no error keeps


class _Problem:
    """A graphic's visible colours as weighted points, and its pinned entries."""

    def __init__(self, graphic: WeightedPixels, pinned: Bytes, most_points: int, seed: int) -> None:
        histogram = graphic.histogram
        # Steps in a smooth gradient of red, such as a colour bar, show far more than they measure.
        smoothness = graphic.smoothness * (histogram.colors[:, 3] == 255)
        weights = graphic.tempered_weights * (1 + (red_emphasis(graphic.points[:, 1]) - 1) * smoothness)
        sample = replace(histogram, counts=np.ceil(16 * weights).astype(np.int64)).visible
        self.sample = subsample(sample, most_points, seed) if len(sample) > most_points else sample
        self._space, self._has_alpha = graphic.space, sample.has_alpha
        self.values, self.pinned = self.to_points(self.sample.colors), self.to_points(pinned)
        self.weights = self.sample.counts.astype(np.float64)
        self._is_free = ~np.isin(words(self.sample.colors), words(pinned))

    def to_points(self, colors: Bytes) -> Floats:
        points = to_fixed_point(colors, self._space) / UNIT
        points[:, 3] += CLASS_GAP * (colors[:, 3] < NEARLY_OPAQUE)
        return points if self._has_alpha else np.ascontiguousarray(points[:, :3])

    def seeds(self, k: int, weights: Floats) -> Floats:
        """Return centres for the colours that have no entry yet, to make up at most k."""
        free = Points(self.values[self._is_free], weights[self._is_free])
        count = k - len(self.pinned)
        return split_cells(free, count).values if len(free) and count > 0 else self.values[:0]


def rough_error(graphic: WeightedPixels, k: int, pinned: Bytes) -> float:
    """Return about the mean squared error, in levels, that k colours would leave."""
    problem, histogram = _Problem(graphic, pinned, ROUGH_POINTS, seed=0), graphic.histogram
    centres = np.vstack([problem.pinned, problem.seeds(k, problem.weights)])
    sample = subsample(histogram.visible, 4 * ROUGH_POINTS if len(histogram) > ROUGH_POINTS else 0, seed=0)
    errors = nearest(problem.to_points(sample.colors), centres)[1]
    return float((errors * sample.counts)[errors < CLASS_GAP * CLASS_GAP / 4].sum() / histogram.counts.sum())


def fit_graphic(
    graphic: WeightedPixels, count: int, pinned: Bytes, start: Bytes | None, fitting: Fitting, threads: int
) -> Bytes:
    """Return up to `count` colours to go with the `pinned` ones, from the colours of `start` if given."""
    effort, seed, pinned = fitting.graphic_effort, fitting.seed, pinned[pinned[:, 3] > 0]
    k, histogram = len(pinned) + count, graphic.histogram
    problem = _Problem(graphic, pinned, max(effort.sample or len(histogram), 4 * k), seed)
    weights = base = problem.weights
    free = problem.seeds(k, base) if start is None else problem.to_points(start)
    labels, errors = nearest(problem.values, np.vstack([problem.pinned, free]))
    # Weighing each colour by its own error turns the sum of squares into one of fourth powers.
    for number in range(effort.rounds):
        typical = (errors * errors * base).sum() / max((errors * base).sum(), 1e-9) + 1e-9
        weights = np.sqrt(weights * base * (errors / typical + LEAST_STRESS))
        free = problem.seeds(k, weights) if start is None and not number else free
        fit = cluster(
            Points(problem.values, weights),
            len(pinned) + len(free),
            start=free,
            locked=problem.pinned,
            max_passes=effort.passes,
            swaps=effort.swaps * (number == effort.rounds - 1),
            seed=seed,
            threads=threads,
        )
        free, labels, errors = fit.centres[len(pinned) :], fit.labels, fit.distances
    colors = _mean_colors(problem.sample.colors, weights, labels, len(pinned) + len(free))[len(pinned) :]
    colors = colors[colors[:, 3] > 0]
    if histogram.has_opaque and 255 not in (*pinned[:, 3], *colors[:, 3]):
        colors[-1:, 3] = 255
    return colors


def _mean_colors(colors: Bytes, weights: Floats, labels: Labels, k: int) -> Bytes:
    """Return each cluster's mean colour. An empty cluster comes out clear."""
    premultiplied = colors.astype(np.float64)
    premultiplied[:, :3] *= premultiplied[:, 3:]
    means = cluster_means(Points(premultiplied, weights), labels, k)[0]
    means[:, :3] /= np.maximum(means[:, 3:], 1)
    means[means[:, 3] >= NEARLY_OPAQUE, 3] = 255
    return np.rint(means).astype(np.uint8)
