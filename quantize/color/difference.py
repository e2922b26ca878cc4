"""CIEDE2000, for a few colours at a time. scikit-image's takes longer to import than a palette to find."""

from __future__ import annotations

import numpy as np

from quantize.arrays import Bytes, Floats
from quantize.color.spaces import to_vectors


def differences(rows: Bytes, columns: Bytes) -> Floats:
    """Return the CIEDE2000 between every pair of (n, 4) and (m, 4) colours, after Sharma, Wu and Dalal.

    Hues are unit complex numbers here, which need no cases for angles that wrap.
    """
    l1, a1, b1 = to_vectors(rows, "lab").T[..., None]
    l2, a2, b2 = to_vectors(columns, "lab").T
    stretch = 1.5 - _vividness((np.hypot(a1, b1) + np.hypot(a2, b2)) / 2) / 2
    first, second = stretch * a1 + 1j * b1, stretch * a2 + 1j * b2
    c1, c2 = np.abs(first), np.abs(second)
    h1, h2 = first / np.maximum(c1, 1e-9), second / np.maximum(c2, 1e-9)
    hue = (h1 + h2) / np.maximum(np.abs(h1 + h2), 1e-9)
    terms = np.array([-0.17, 0.24, 0.32, -0.2]) * np.exp(1j * np.radians([-30, 0, 6, -63]))
    ripple = 1 + (hue * (terms[0] + hue * (terms[1] + hue * (terms[2] + hue * terms[3])))).real
    chroma, from_middle = (c1 + c2) / 2, np.square((l1 + l2) / 2 - 50)
    in_lightness = (l2 - l1) / (1 + 0.015 * from_middle / np.sqrt(20 + from_middle))
    in_chroma = (c2 - c1) / (1 + 0.045 * chroma)
    in_hue = np.sqrt(c1 * c2) * ((h2 - h1) * hue.conj()).imag / (1 + 0.015 * chroma * ripple)
    blueness = np.exp(-np.square((np.angle(-hue, deg=True) - 95) / 25))
    turn = 2 * _vividness(chroma) * np.sin(np.pi / 3 * blueness)
    squares = in_lightness**2 + in_chroma**2 + in_hue**2 - turn * in_chroma * in_hue
    rounded: Floats = np.sqrt(squares).round(3)  # the last digits differ among processors
    return rounded


def _vividness(chroma: Floats) -> Floats:
    cube = chroma * chroma * chroma
    seventh = cube * cube * chroma
    return np.sqrt(seventh / (seventh + 25.0**7))
