"""Keeping opaque and translucent colours out of each other's clusters."""

from __future__ import annotations

import numpy as np

from quantize.arrays import Bytes, Floats, Mask

NEARLY_OPAQUE = 250  # such pixels can share opaque entries unseen
CLASS_GAP = 1000.0  # further than any two colours lie apart


def with_class(vectors: Floats, colors: Bytes) -> Floats:
    """Add a fifth coordinate to the (n, 4) vectors of colours, which sets the opaque ones far apart."""
    return np.column_stack([vectors, (colors[:, 3] >= NEARLY_OPAQUE) * CLASS_GAP])


def in_opaque_class(points: Floats) -> Mask:
    return points[:, 4] > CLASS_GAP / 2
