"""The data behind the colour cloud: a sample of the colours, and the paths of one run's centres."""

from __future__ import annotations

from typing import Any

import numpy as np

from quantize.arrays import Bytes
from quantize.cluster.engine import cluster
from quantize.cluster.sampling import draw_evenly
from quantize.color.spaces import to_colors, to_vectors
from quantize.model import Histogram, Palette
from quantize.options.settings import Fitting
from quantize.palette.auto_k import color_points

DOTS = 2500
MOST_PASSES = 30
TOLERANCE = 1e-3  # later passes move the centres by less than can be seen


def color_cloud(visible: Histogram, k: int, fitting: Fitting) -> dict[str, Any]:
    """Return dots and, for each pass, centres, all as [lightness, a, b, hex] in Oklab."""
    points = color_points(visible, fitting)
    run = cluster(
        points,
        min(k, len(points)),
        start="k-means++",  # splitting starts so near the end that there would be no path to see
        manhattan=fitting.distance.manhattan,
        max_passes=MOST_PASSES,
        tolerance=TOLERANCE,
        seed=fitting.seed,
        history=True,
    )
    # Drawn by the root of their counts, rare colours show beside a large background.
    dots = points.values[draw_evenly(np.sqrt(points.weights), DOTS, fitting.seed)[0]]
    return {
        "dots": _placed(to_colors(dots, fitting.distance.space)),
        "passes": [
            {
                "centres": _placed(to_colors(centres, fitting.distance.space)),
                "error": round(inertia / (run.history[0][1] or 1), 4),
            }
            for centres, inertia in run.history
        ],
    }


def _placed(colors: Bytes) -> list[list[float | str]]:
    opaque = colors | np.array([0, 0, 0, 255], np.uint8)
    places = to_vectors(opaque, "oklab").round(1).tolist()
    return [[*place, name] for place, name in zip(places, Palette.from_array(opaque).hex, strict=True)]
