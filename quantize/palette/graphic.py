"""k-means for a graphic, whose worst errors are seen long before its mean error."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from quantize.arrays import Bytes, Counts, Floats, Labels, Mask
from quantize.cluster.engine import cluster
from quantize.cluster.points import Points, cluster_means, nearest
from quantize.cluster.seeding import split_cells
from quantize.color.fixed_point import UNIT, red_emphasis, to_fixed_point
from quantize.color.graphic import WeightedPixels
from quantize.color.histogram import is_among, subsample
from quantize.model import Histogram
from quantize.options.settings import Fitting
from quantize.palette.opacity import CLASS_GAP, NEARLY_OPAQUE
from quantize.support.caching import cached_property

ROUGH_POINTS = 1 << 10
LEAST_STRESS = 0.1  # the share of its weight that a colour with no error keeps


class _Sample(NamedTuple):
    """Some of a graphic's visible colours, as weighted points."""

    histogram: Histogram
    points: Points


class GraphicFitter:
    """Fits palettes to one graphic. Its samples are drawn only once."""

    def __init__(self, graphic: WeightedPixels) -> None:
        self.graphic, histogram = graphic, graphic.histogram
        # Steps in a smooth gradient of red, such as a colour bar, show far more than they measure.
        smoothness = graphic.smoothness * (histogram.colors[:, 3] == 255)
        weights = graphic.tempered_weights * (1 + (red_emphasis(graphic.points[:, 1]) - 1) * smoothness)
        counts = np.ceil(16 * weights).astype(np.int64)
        self._weighted = Histogram(histogram.colors, counts, histogram.flat, histogram.gamut).visible
        self._samples: dict[tuple[int, int], _Sample] = {}

    def rough_error(self, k: int, pinned: Bytes) -> float:
        """Return about the mean squared error, in levels, that k colours would leave."""
        sample, (values, counts) = self._sample(ROUGH_POINTS, seed=0), self._judged
        seeds = _seeds(sample.points, ~is_among(sample.histogram.colors, pinned), k - len(pinned))
        errors = nearest(values, np.concatenate([self._to_points(pinned), seeds]))[1]
        return float(
            (errors * counts)[errors < CLASS_GAP * CLASS_GAP / 4].sum() / self.graphic.histogram.pixels
        )

    def fit(self, count: int, pinned: Bytes, start: Bytes | None, fitting: Fitting, threads: int) -> Bytes:
        """Return up to `count` colours to go with the `pinned` ones, from the colours of `start` if given."""
        effort, seed, pinned = fitting.graphic_effort, fitting.seed, pinned[pinned[:, 3] > 0]
        histogram = self.graphic.histogram
        sample, points = self._sample(max(effort.sample or len(histogram), 4 * (len(pinned) + count)), seed)
        base, locked, is_free = points.weights, self._to_points(pinned), ~is_among(sample.colors, pinned)
        free = _seeds(points, is_free, count) if start is None else self._to_points(start)
        labels, errors = nearest(points.values, np.concatenate([locked, free]))
        # Weighing each colour by its own error turns the sum of squares into one of fourth powers.
        for number in range(effort.rounds):
            typical = (errors * errors * base).sum() / max((errors * base).sum(), 1e-9) + 1e-9
            points = Points(points.values, np.sqrt(points.weights * base * (errors / typical + LEAST_STRESS)))
            free = _seeds(points, is_free, count) if start is None and not number else free
            fit = cluster(
                points,
                len(pinned) + len(free),
                start=free,
                locked=locked,
                max_passes=effort.passes,
                swaps=effort.swaps * (number == effort.rounds - 1),
                seed=seed,
                threads=threads,
            )
            free, labels, errors = fit.centres[len(pinned) :], fit.labels, fit.distances
        colors = _mean_colors(sample.colors, points.weights, labels, len(pinned) + len(free))[len(pinned) :]
        colors = colors[colors[:, 3] > 0]
        if histogram.has_opaque and 255 not in pinned[:, 3].tobytes() + colors[:, 3].tobytes():
            colors[-1:, 3] = 255
        return colors

    def _sample(self, most: int, seed: int) -> _Sample:
        key = (most, seed) if len(self._weighted) > most else (0, 0)
        if key not in self._samples:
            sample = subsample(self._weighted, *key)
            points = Points(self._to_points(sample.colors), sample.counts.astype(np.float64))
            self._samples[key] = _Sample(sample, points)
        return self._samples[key]

    @cached_property
    def _judged(self) -> tuple[Floats, Counts]:
        """The points on which a rough palette is measured, and the pixels that each stands for."""
        histogram = self.graphic.histogram
        sample = subsample(
            histogram.visible, 4 * ROUGH_POINTS if len(histogram) > ROUGH_POINTS else 0, seed=0
        )
        return self._to_points(sample.colors), sample.counts

    def _to_points(self, colors: Bytes) -> Floats:
        points = to_fixed_point(colors, self.graphic.space) / UNIT
        if not self._weighted.has_alpha:
            return np.ascontiguousarray(points[:, :3])
        points[:, 3] += CLASS_GAP * (colors[:, 3] < NEARLY_OPAQUE)
        return points


def _seeds(points: Points, is_free: Mask, count: int) -> Floats:
    """Return up to `count` centres for the points that have no entry yet."""
    if np.count_nonzero(is_free) < len(points):
        points = Points(points.values.compress(is_free, axis=0), points.weights[is_free])
    return split_cells(points, count).values if len(points) and count > 0 else points.values[:0]


def _mean_colors(colors: Bytes, weights: Floats, labels: Labels, k: int) -> Bytes:
    """Return each cluster's mean colour. An empty cluster comes out clear."""
    premultiplied = colors.astype(np.float64)
    premultiplied[:, :3] *= premultiplied[:, 3:]
    means = cluster_means(Points(premultiplied, weights), labels, k)[0]
    means[:, :3] /= np.maximum(means[:, 3:], 1)
    means[means[:, 3] >= NEARLY_OPAQUE, 3] = 255
    return np.rint(means).astype(np.uint8)
