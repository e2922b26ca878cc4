"""The order of a fitted palette's entries."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from quantize.arrays import words
from quantize.color.fixed_point import XYB, to_fixed_point
from quantize.model import Histogram, Palette
from quantize.options.values import Color


def in_table_order(
    colors: Iterable[Color], locked: tuple[Color, ...], histogram: Histogram | None = None
) -> Palette:
    """Sort colours: locked ones as given, then those with alpha, which keeps tRNS short, then dark to light.

    A graphic's background goes before those, for as index 0 it runs on through the byte between two rows.
    """
    others = Palette(
        tuple(color for color in colors if color not in locked) if locked else tuple(colors)
    ).array
    order = np.lexsort((*others.T, to_fixed_point(others, XYB)[:, 0], others[:, 3] > 0, others[:, 3] == 255))
    if histogram and histogram.is_flat and not locked:
        is_other = words(others)[order] != words(histogram.colors)[histogram.flat.argmax()]
        order = order[is_other.argsort(kind="stable")]
    ordered = Palette.from_array(others.take(order, axis=0))
    return Palette((*locked, *ordered.colors)) if locked else ordered
