"""Colours as points that keep the opaque and the translucent out of each other's clusters."""

from __future__ import annotations

import numpy as np

from quantize.arrays import Bytes, Floats
from quantize.color.spaces import to_colors, to_vectors
from quantize.model import Gamut
from quantize.options.values import Space

NEARLY_OPAQUE = 250  # such pixels can share opaque entries unseen
CLASS_GAP = 1000.0  # further than any two colours lie apart


def to_points(colors: Bytes, space: Space, alpha: bool, gamut: Gamut | None = None) -> Floats:
    """Return the colours' vectors. With `alpha`, a fifth coordinate sets the opaque ones far apart."""
    vectors = to_vectors(colors, space, alpha, gamut)
    return np.column_stack([vectors, (colors[:, 3] >= NEARLY_OPAQUE) * CLASS_GAP]) if alpha else vectors


def from_points(points: Floats, space: Space, gamut: Gamut | None = None) -> Bytes:
    """Return the colours of points that `to_points` made, or of their means."""
    colors = to_colors(points[:, :4], space, gamut)
    colors[(points[:, 4:] > CLASS_GAP / 2).any(axis=1), 3] = 255
    return colors
