"""Hartigan's method, which moves one point at a time.

In a small cluster a point's pull on its own centre is enough to hold it there, so Lloyd's iteration stops
early. This method discounts that pull, and gains as much as several restarts.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from quantize import _core
from quantize.cluster.lloyd import Clustering, Lloyd
from quantize.cluster.points import Points

MOST_CLUSTER_POINTS = 100  # on average; in larger clusters one point pulls too little to matter
MOST_PASSES = 30
LEAST_GAIN = 1e-4  # of the inertia, for another pass


def polish(points: Points, fit: Clustering, rules: Lloyd) -> Clustering:
    """Return a Euclidean fit after every move of a single point that gains, if it has passes to spare."""
    k, spare = len(fit.centres), rules.max_passes - fit.passes
    if len(points) > MOST_CLUSTER_POINTS * k or spare < 1:
        return fit
    labels = fit.labels.copy()
    _core.move_points(points.values, points.weights, k, MOST_PASSES, LEAST_GAIN * fit.inertia, labels)
    if np.array_equal(labels, fit.labels):
        return fit
    rest = replace(rules, max_passes=spare, settling=True).run(points, points.means(labels, k)[0])
    return fit.continued(rest) if rest.inertia < fit.inertia else fit
