"""Recognising pixel art, in which each pixel was placed on purpose."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from quantize.arrays import Bytes, words
from quantize.color.grid import count_edges
from quantize.model import Histogram
from quantize.options.values import MAX_COLORS

MOST_DRAWN = 64  # a picture of no more colours is taken for pixel art, unless it is as large as a screen
LARGEST_DRAWN = 640 * 400
LEAST_GAP = 14  # levels from a typical colour to its nearest; smoothing and quantizing leave closer shades
MOST_THIN, ENOUGH_EDGES = 0.15, 20_000  # in enlarged art, the share of edges that the next follows at once


def is_pixel_art(histogram: Histogram, frame_pixels: int, parts: Iterable[Bytes]) -> bool:
    """Whether a picture has few or distinct colours, or large pixels. `parts` are read only as needed."""
    if len(histogram) <= MOST_DRAWN and frame_pixels <= LARGEST_DRAWN:
        return True
    return (len(histogram) <= MAX_COLORS and _typical_gap(histogram) >= LEAST_GAP) or _is_enlarged(parts)


def _typical_gap(histogram: Histogram) -> float:
    colors = histogram.colors.astype(np.int32)
    squares = np.square(colors[:, None] - colors).sum(axis=2)
    return float(np.sqrt(np.median(np.where(squares, squares, squares.max()).min(axis=1))))


def _is_enlarged(parts: Iterable[Bytes]) -> bool:
    edges = thin = 0
    for part in parts:
        for more, more_thin in map(count_edges, (words(part), words(part).T)):
            edges, thin = edges + more, thin + more_thin
        if edges >= ENOUGH_EDGES:
            break
    return thin <= MOST_THIN * edges
