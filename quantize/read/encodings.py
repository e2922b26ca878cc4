"""Colour spaces that are a curve and a matrix, converted at the samples' full depth.

Both are folded into tables of integers before they meet a pixel, so every CPU gives the same result.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np

from quantize.model import Bytes, Floats
from quantize.read.samples import Samples, ToSrgb, narrow

Curve = Callable[[Floats], Floats]  # from samples in 0..1 to linear light, where 1 is white
Chromaticity = tuple[float, ...]  # x and y of white, red, green and blue

WHITE_LEVEL = 0xFFFF  # sRGB's smallest step is 20 of these

# libpng's threshold: a gamma within 5% of the display's is not worth correcting.
GAMMA_TOLERANCE = 0.05
CHROMATICITY_TOLERANCE = 0.002  # sRGB's own values, as writers round them
HDR_WHITE_NITS = 203  # ITU-R BT.2408's reference white
HDR_KNEE = 0.75  # light up to here is kept; the rest of the range holds the highlights

D65 = (0.3127, 0.3290)
SRGB: Chromaticity = (*D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060)
UNSPECIFIED = 2
PRIMARIES: dict[int, Chromaticity] = {
    **dict.fromkeys((1, UNSPECIFIED), SRGB),
    5: (*D65, 0.640, 0.330, 0.290, 0.600, 0.150, 0.060),  # PAL
    **dict.fromkeys((6, 7), (*D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)),  # NTSC
    9: (*D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # cinema P3
    12: (*D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),  # Display P3
}

ICC_WHITE = np.array([0.9642, 1.0, 0.8249])
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def _srgb_curve(x: Floats) -> Floats:
    return np.where(x <= 0.04045, x / 12.92, ((x + 0.055) / 1.055) ** 2.4)


def _power(exponent: float) -> Curve:
    return lambda x: x**exponent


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
    **dict.fromkeys((1, UNSPECIFIED, 6, 13, 14, 15), _srgb_curve),
    4: _power(2.2),
    5: _power(2.8),
    8: _power(1),
    **HDR_TRANSFERS,
}


@lru_cache(maxsize=8)
def from_code_points(primaries: int, transfer: int) -> ToSrgb | None:
    chromaticity, curve = PRIMARIES[primaries], TRANSFERS[transfer]
    if chromaticity is SRGB and curve is _srgb_curve:
        return None
    return from_curves([curve] * 3, _to_xyz(chromaticity))


@lru_cache(maxsize=8)
def from_gamma(gamma: float, chromaticity: Chromaticity | None) -> ToSrgb | None:
    if chromaticity is None or not _is_distinct_space(chromaticity):
        if abs(gamma * 2.2 - 1) < GAMMA_TOLERANCE:
            return None
        chromaticity = SRGB
    return from_curves([_power(1 / gamma)] * 3, _to_xyz(chromaticity))


def from_curves(curves: Sequence[Curve], to_xyz: Floats | None) -> ToSrgb:
    """`to_xyz` takes linear RGB to XYZ under ICC's white; None stands for sRGB's primaries."""
    matrix = np.eye(3) if to_xyz is None else np.linalg.solve(_to_xyz(SRGB), to_xyz)

    @cache
    def shares(channel: int, sample_bytes: int) -> Samples:
        """Return the red, green and blue light that each level of a channel gives, padded to four."""
        with np.errstate(all="ignore"):
            light = np.nan_to_num(curves[channel](np.linspace(0, 1, 256**sample_bytes))).clip(0, 1)
            return np.asarray(np.rint(np.outer(light, [*matrix[:, channel], 0]) * WHITE_LEVEL), np.int32)

    def to_srgb(samples: Samples) -> Bytes:
        light = shares(0, samples.itemsize).take(samples[..., 0], axis=0)
        for channel in (1, 2):
            light += shares(channel, samples.itemsize).take(samples[..., channel], axis=0)
        pixels = _srgb_levels().take(light.clip(0, WHITE_LEVEL, out=light))
        pixels[..., 3] = narrow(samples[..., 3])
        return pixels

    return to_srgb


@cache
def _srgb_levels() -> Bytes:
    """Return the sRGB sample for each level of light."""
    steps = np.rint(_srgb_curve((np.arange(255) + 0.5) / 255) * WHITE_LEVEL).astype(np.int64)
    return np.arange(256, dtype=np.uint8).repeat(np.diff(steps, prepend=0, append=WHITE_LEVEL + 1))


def _is_distinct_space(chromaticity: Chromaticity) -> bool:
    """Whether these are real colours, with white inside the primaries, and not sRGB's."""
    x, y = np.array(chromaticity[0::2]), np.array(chromaticity[1::2])
    x, y = x[1:] - x[0], y[1:] - y[0]
    turns = x * np.roll(y, 1) - y * np.roll(x, 1)
    is_real = max(chromaticity) <= 1 and chromaticity[1] > 0 and ((turns > 0).all() or (turns < 0).all())
    return bool(is_real and np.abs(np.subtract(chromaticity, SRGB)).max() > CHROMATICITY_TOLERANCE)


def _to_xyz(chromaticity: Chromaticity) -> Floats:
    x, y = np.array(chromaticity[0::2]), np.array(chromaticity[1::2])
    corners = np.array([x, y, 1 - x - y])
    white, primaries = corners[:, 0] / y[0], corners[:, 1:]
    scaled = primaries * np.linalg.solve(primaries, white)
    gains = (BRADFORD @ ICC_WHITE) / (BRADFORD @ white)
    return np.linalg.solve(BRADFORD, gains[:, None] * (BRADFORD @ scaled)).astype(np.float64)
