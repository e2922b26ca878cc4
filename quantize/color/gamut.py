"""Between sRGB and other RGB spaces.

A curve and a matrix are folded into tables of integers before they meet a pixel, and sums are written
out, so every processor gives the same result.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quantize.arrays import Bytes, Floats
from quantize.model import Gamut
from quantize.support.parallel import spans
from quantize.support.stream import Stream

Light = NDArray[np.int32]  # (..., 4): red, green, blue and a spare

WHITE_LEVEL = 0xFFFF  # sRGB's smallest step is 20 of these
PIXELS_AT_ONCE = 1 << 16


def to_srgb(pixels: Bytes, gamut: Gamut) -> Bytes:
    """Return (..., 4) pixels of `gamut` in sRGB, clipped. Alpha and clear pixels stay as they are."""
    return _convert(pixels, *_tables_to_srgb(gamut))


def from_srgb(pixels: Bytes, gamut: Gamut) -> Bytes:
    """Return (..., 4) sRGB pixels in `gamut`. Alpha and clear pixels stay as they are."""
    return _convert(pixels, *_tables_from_srgb(gamut))


def in_srgb(frames: Stream[Bytes], gamut: Gamut | None) -> Stream[Bytes]:
    return frames.map(partial(to_srgb, gamut=gamut)) if gamut else frames


def srgb_curve(x: Floats) -> Floats:
    return np.where(x <= 0.04045, x / 12.92, ((x + 0.055) / 1.055) ** 2.4)


@cache
def srgb_levels() -> Bytes:
    """Return the sRGB sample for each level of light."""
    return _levels(srgb_curve((np.arange(255) + 0.5) / 255))


def shares(lights: Sequence[ArrayLike], matrix: ArrayLike) -> list[Light]:
    """Return, for each channel, the light that each of its levels gives once it is through `matrix`."""
    columns = np.pad(np.transpose(matrix), ((0, 0), (0, 1)))
    return [
        np.rint(np.outer(np.asarray(light), column) * WHITE_LEVEL).astype(np.int32)
        for light, column in zip(lights, columns, strict=True)
    ]


def mix(tables: Sequence[Light], samples: NDArray[Any]) -> Light:
    """Add up the `shares` of (..., 4) samples."""
    light: Light = tables[0].take(samples[..., 0], axis=0)
    for channel in (1, 2):
        light += tables[channel].take(samples[..., channel], axis=0)
    return light


def product(left: Floats, right: Floats) -> Floats:
    """Multiply a 3 x 3 matrix by a matrix or a vector."""
    return np.asarray(sum(np.multiply.outer(left[:, n], right[n]) for n in range(3)))


def inverse(matrix: Floats) -> Floats:
    cofactors = np.cross(matrix[[1, 2, 0]], matrix[[2, 0, 1]])
    return np.asarray(cofactors.T / sum(matrix[0] * cofactors[0]))


@lru_cache(maxsize=4)
def _tables_to_srgb(gamut: Gamut) -> tuple[list[Light], Bytes]:
    return shares([gamut.curve] * 3, gamut.to_srgb), srgb_levels()


@lru_cache(maxsize=4)
def _tables_from_srgb(gamut: Gamut) -> tuple[list[Light], Bytes]:
    light, curve = srgb_curve(np.linspace(0, 1, 256)).round(12), np.maximum.accumulate(gamut.curve)
    return shares([light] * 3, inverse(np.array(gamut.to_srgb))), _levels((curve[:-1] + curve[1:]) / 2)


def _levels(midpoints: Floats) -> Bytes:
    steps = np.rint(midpoints * WHITE_LEVEL).astype(np.int64).clip(1)  # no light is level 0
    return np.arange(256, dtype=np.uint8).repeat(np.diff(steps, prepend=0, append=WHITE_LEVEL + 1))


def _convert(pixels: Bytes, tables: Sequence[Light], levels: Bytes) -> Bytes:
    converted = np.array(pixels, order="C")
    rows = converted.reshape(-1, 4)
    for part in spans(len(rows), PIXELS_AT_ONCE):
        colors = levels.take(mix(tables, rows[part]), mode="clip")
        np.copyto(rows[part, :3], colors[:, :3], where=rows[part, 3:] > 0)
    return converted
