"""How different two colours seem to someone who names the colours of a picture."""

from __future__ import annotations

import numpy as np

from quantize.arrays import Bytes, Floats
from quantize.color.spaces import to_vectors
from quantize.options.values import Space

# Grey is "another colour" than red far sooner than it is another grey.
CHROMA_WEIGHT = 3.0
# Brings each space's chroma to Oklab's, in which pure red has 65.
LAB_CHROMA = 0.63
RGB_CHROMA = 0.31
# Ottosson's lightness estimate. Without it, blacks that look alike lie far apart.
TOE = (0.206, 0.03)

# In a photo, light and shade change an object's lightness and chroma but not its hue. So hue counts
# most, and the others count less the more chroma both colours have: half, at the chroma given.
SHADED_LIGHTNESS, LIGHTNESS_HALVED_AT = 0.5, 54.0
SHADED_CHROMA, CHROMA_HALVED_AT = 0.73, 45.0
SHADED_HUE = 1.33


def appearance(colors: Bytes, space: Space) -> Floats:
    """Return (n, 3) vectors: lightness from 0 to 255, and the space's two colour axes, stretched."""
    first, second, third = (vectors := to_vectors(colors, space)).T
    if space == "oklab":
        lightness = 255 * _toe(first / 255)
        dimming = np.sqrt(lightness / np.maximum(first, 1))  # hues fade towards black too, more slowly
        a, b = dimming * second, dimming * third
    elif space == "lab":
        lightness, a, b = 2.55 * first, LAB_CHROMA * second, LAB_CHROMA * third
    else:  # the same cube, stood on its black corner
        lightness = (first + second + third) / 3
        a = RGB_CHROMA * (first - second) / np.sqrt(2)
        b = RGB_CHROMA * (first + second - 2 * third) / np.sqrt(6)
    first[:], second[:], third[:] = lightness, CHROMA_WEIGHT * a, CHROMA_WEIGHT * b
    return vectors


def chroma(vectors: Floats) -> Floats:
    return np.sqrt(vectors[:, 1] * vectors[:, 1] + vectors[:, 2] * vectors[:, 2])


def gaps(rows: Floats, columns: Floats) -> Floats:
    """Return the squared distance between every pair of vectors."""
    return _squares(rows[:, 0], columns[:, 0]) + _colorful_gaps(rows, columns)


def shaded_gaps(rows: Floats, columns: Floats) -> Floats:
    """Like `gaps`, but the lit and the shadowed side of one object are close."""
    chromas = chroma(rows), chroma(columns)

    def weighted(squares: Floats, weight: float, halved_at: float) -> Floats:
        first, second = (np.square(weight / (1 + each / halved_at)) for each in chromas)
        squares *= np.maximum(first[:, None], second)
        return squares

    in_chroma = _squares(*chromas)
    total = _colorful_gaps(rows, columns)
    total -= in_chroma  # which leaves the hue
    np.maximum(total, 0, out=total)
    total *= SHADED_HUE**2
    total += weighted(in_chroma, SHADED_CHROMA, CHROMA_HALVED_AT)
    total += weighted(_squares(rows[:, 0], columns[:, 0]), SHADED_LIGHTNESS, LIGHTNESS_HALVED_AT)
    return total


def oklch(colors: Bytes) -> Floats:
    """Return CSS's OKLCH: lightness from 0 to 1, chroma, and hue in degrees, which is 0 for a grey."""
    vectors = to_vectors(colors, "oklab") / 255
    hue = np.degrees(np.arctan2(vectors[:, 2], vectors[:, 1])).round(6) % 360
    colored = np.ptp(colors[:, :3], axis=1) > 0
    return np.column_stack([vectors[:, 0], chroma(vectors) * colored, hue * colored])


def _toe(lightness: Floats) -> Floats:
    wide, narrow = TOE
    scaled = (1 + wide) / (1 + narrow) * lightness
    return (scaled - wide + np.sqrt(np.square(scaled - wide) + 4 * narrow * scaled)) / 2


def _colorful_gaps(rows: Floats, columns: Floats) -> Floats:
    return _squares(rows[:, 1], columns[:, 1]) + _squares(rows[:, 2], columns[:, 2])


def _squares(rows: Floats, columns: Floats) -> Floats:
    steps = rows[:, None] - columns
    return np.square(steps, out=steps)
