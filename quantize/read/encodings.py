"""The colour spaces that code points name, and those that a gamma and chromaticities describe."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from quantize.arrays import Floats
from quantize.color.gamut import srgb_curve
from quantize.read.matrix_space import D65, SRGB, Chromaticity, Curve, MatrixSpace, Power, to_xyz

# libpng's threshold: a gamma within 5% of the display's is not worth correcting.
GAMMA_TOLERANCE = 0.05
CHROMATICITY_TOLERANCE = 0.002  # sRGB's own values, as writers round them
HDR_WHITE_NITS = 203  # ITU-R BT.2408's reference white
HDR_KNEE = 0.75  # light up to here is kept; the rest of the range holds the highlights

UNSPECIFIED = 2
PRIMARIES: dict[int, Chromaticity] = {
    **dict.fromkeys((1, UNSPECIFIED), SRGB),
    5: (*D65, 0.640, 0.330, 0.290, 0.600, 0.150, 0.060),  # PAL
    **dict.fromkeys((6, 7), (*D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)),  # NTSC
    9: (*D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # cinema P3
    12: (*D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # Display P3
}


def _perceptual_quantizer(x: Floats) -> Floats:
    """SMPTE ST 2084."""
    root = x ** (32 / 2523)
    nits = 10_000 * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)
    return _roll_off(nits / HDR_WHITE_NITS)


def _hybrid_log_gamma(x: Floats) -> Floats:
    """ITU-R BT.2100, on a display of 1000 nits."""
    scene = np.where(x <= 0.5, x * x / 3, (np.exp((x - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return _roll_off(1000 * scene**1.2 / HDR_WHITE_NITS)


def _roll_off(light: Floats) -> Floats:
    excess, room = np.maximum(light - HDR_KNEE, 0), 1 - HDR_KNEE
    return np.minimum(light, HDR_KNEE) + room * excess / (room + excess)


HDR_TRANSFERS: dict[int, Curve] = {16: _perceptual_quantizer, 18: _hybrid_log_gamma}
TRANSFERS: dict[int, Curve] = {
    # Viewers disagree about the video curves (1, 6, 14, 15), so those samples are taken as sRGB's (13).
    **dict.fromkeys((1, UNSPECIFIED, 6, 13, 14, 15), srgb_curve),
    4: Power(2.2),
    5: Power(2.8),
    8: Power(1),
    **HDR_TRANSFERS,
}


@lru_cache(maxsize=8)
def from_code_points(primaries: int, transfer: int) -> MatrixSpace | None:
    chromaticity, curve = PRIMARIES[primaries], TRANSFERS[transfer]
    if chromaticity is SRGB and curve is srgb_curve:
        return None
    return MatrixSpace(
        [curve] * 3,
        None if chromaticity is SRGB else to_xyz(chromaticity),
        code_points=(primaries, 13 if transfer == UNSPECIFIED else transfer),
        is_hdr=transfer in HDR_TRANSFERS,
    )


@lru_cache(maxsize=8)
def from_gamma(gamma: float, chromaticity: Chromaticity | None) -> MatrixSpace | None:
    if chromaticity is not None and _is_distinct_space(chromaticity):
        return MatrixSpace([Power(1 / gamma)] * 3, to_xyz(chromaticity))
    return None if abs(gamma * 2.2 - 1) < GAMMA_TOLERANCE else MatrixSpace([Power(1 / gamma)] * 3, None)


def _is_distinct_space(chromaticity: Chromaticity) -> bool:
    """Whether these are real colours, with white inside the primaries, and not sRGB's."""
    x, y = np.array(chromaticity[0::2]), np.array(chromaticity[1::2])
    x, y = x[1:] - x[0], y[1:] - y[0]
    turns = x * np.roll(y, 1) - y * np.roll(x, 1)
    is_real = max(chromaticity) <= 1 and chromaticity[1] > 0 and ((turns > 0).all() or (turns < 0).all())
    return bool(is_real and np.abs(np.subtract(chromaticity, SRGB)).max() > CHROMATICITY_TOLERANCE)
