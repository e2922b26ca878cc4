"""A colour space that is curves and a matrix, converted at the samples' full depth."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from quantize.arrays import Bytes, Floats
from quantize.color.gamut import WHITE_LEVEL, Light, inverse, mix, product, shares, srgb_curve, srgb_levels
from quantize.model import Gamut
from quantize.read.samples import Samples, ToSrgb, narrow

Curve = Callable[[Floats], Floats]  # from samples in 0..1 to linear light, where 1 is white
Chromaticity = tuple[float, ...]  # x and y of white, red, green and blue

D65 = (0.3127, 0.3290)
SRGB: Chromaticity = (*D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060)
ICC_WHITE = np.array([0.9642, 1.0, 0.8249])
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
SRGB_PARAMETERS = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)  # of ICC's parametric curve 3

LEAST_EXCESS = 64  # of WHITE_LEVEL; profiles round their primaries by less than this
COARSE_SHADOWS = 0.001  # light of the first 8-bit level; in sRGB it is 0.0003


@dataclass(frozen=True)
class Power:
    exponent: float

    def __call__(self, x: Floats) -> Floats:
        return x**self.exponent


@dataclass(frozen=True, eq=False)
class MatrixSpace:
    curves: Sequence[Curve]
    to_xyz: Floats | None  # from linear RGB to XYZ under ICC's white; None stands for sRGB's primaries
    profile: bytes | None = None
    code_points: tuple[int, int] | None = None
    is_hdr: bool = False
    _tables: dict[int, tuple[list[Light], list[Light]]] = field(default_factory=dict, init=False)

    @property
    def may_clip(self) -> bool:
        return self.to_xyz is not None

    def convert(self, samples: Samples, checks: bool = False) -> tuple[Bytes, bool]:
        """Return sRGB pixels and, if asked, whether a visible one lay outside by more than rounding."""
        tables, tolerances = self._tables_for(samples.itemsize)
        light, is_clipped = mix(tables, samples), False
        if checks and (light.min() < -LEAST_EXCESS or light.max() > WHITE_LEVEL + LEAST_EXCESS):
            excess = np.abs(light - WHITE_LEVEL // 2) - (WHITE_LEVEL // 2 + LEAST_EXCESS)
            suspects = ((excess > 0).view(np.uint32)[..., 0] > 0) & (samples[..., 3] > 0)
            is_clipped = bool((excess[suspects] > mix(tolerances, samples[suspects])).any())
        pixels = srgb_levels().take(light.clip(0, WHITE_LEVEL, out=light))
        pixels[..., 3] = narrow(samples[..., 3])
        return pixels, is_clipped

    def as_gamut(self, depth: int) -> tuple[Gamut, ToSrgb | None]:
        """Return the space for 8-bit pixels, and any conversion that samples need to get there."""
        red, green, blue = self._lights(256)
        if (red != green).any() or (red != blue).any() or (depth > 8 and red[1] > COARSE_SHADOWS):
            # The same primaries, under one curve that suits 8 bits.
            recoding = MatrixSpace(self.curves, None)
            code_points = self.code_points and (self.code_points[0], 13)
            space = replace(self, curves=[srgb_curve] * 3, profile=None, code_points=code_points)
            return space.as_gamut(8)[0], lambda samples: recoding.convert(samples)[0]
        matrix = tuple(map(tuple, self._matrix().tolist()))
        return Gamut(
            tuple(red.tolist()), matrix, self.profile or self._made_profile(), self.code_points
        ), None

    def _matrix(self) -> Floats:
        return np.eye(3) if self.to_xyz is None else product(inverse(to_xyz(SRGB)), self.to_xyz)

    def _lights(self, levels: int) -> list[Floats]:
        with np.errstate(all="ignore"):
            return [np.nan_to_num(f(np.linspace(0, 1, levels))).clip(0, 1).round(12) for f in self.curves]

    def _tables_for(self, sample_bytes: int) -> tuple[list[Light], list[Light]]:
        """Return each sample's light, and how far a step of one 8-bit level can move that."""
        if sample_bytes not in self._tables:
            lights, matrix = self._lights(256**sample_bytes), self._matrix()
            steps = [
                np.abs(np.gradient(light)).repeat(256 ** (sample_bytes - 1)) for light in self._lights(256)
            ]
            self._tables[sample_bytes] = shares(lights, matrix), shares(steps, np.abs(matrix))
        return self._tables[sample_bytes]

    def _made_profile(self) -> bytes:
        """Return an ICC version 4 display profile, for a power or sRGB's curve."""
        curve, primaries = self.curves[0], to_xyz(SRGB) if self.to_xyz is None else self.to_xyz
        kind, parameters = (0, (curve.exponent,)) if isinstance(curve, Power) else (3, SRGB_PARAMETERS)
        tags = {b"desc": _text("RGB"), b"cprt": _text("CC0"), b"wtpt": b"XYZ \0\0\0\0" + _fixed(*ICC_WHITE)}
        for channel, primary in zip((b"r", b"g", b"b"), primaries.T, strict=True):
            tags[channel + b"XYZ"] = b"XYZ \0\0\0\0" + _fixed(*primary)
            tags[channel + b"TRC"] = struct.pack(">4s4xH2x", b"para", kind) + _fixed(*parameters)
        start, table, body = 132 + 12 * len(tags), b"", b""
        for name, data in tags.items():
            table += struct.pack(">4sII", name, start + len(body), len(data))
            body += data + bytes(-len(data) % 4)
        head = struct.pack(">I4xI12s", start + len(body), 0x04300000, b"mntrRGB XYZ ")
        head += struct.pack(">6H4s28x12s48xI", 2000, 1, 1, 0, 0, 0, b"acsp", _fixed(*ICC_WHITE), len(tags))
        return head + table + body


def to_xyz(chromaticity: Chromaticity) -> Floats:
    x, y = np.array(chromaticity[0::2]), np.array(chromaticity[1::2])
    corners = np.array([x, y, 1 - x - y])
    white, primaries = corners[:, 0] / y[0], corners[:, 1:]
    scaled = primaries * product(inverse(primaries), white)
    gains = product(BRADFORD, ICC_WHITE) / product(BRADFORD, white)
    return product(inverse(BRADFORD), gains[:, None] * product(BRADFORD, scaled))


def _fixed(*values: float) -> bytes:
    return b"".join((round(value * 65536) % 2**32).to_bytes(4) for value in values)


def _text(text: str) -> bytes:
    return struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", 2 * len(text), 28) + text.encode("utf-16-be")
