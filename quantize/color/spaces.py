"""Colour spaces, each a forward and inverse pair between 8-bit RGB and vectors.

Sums are written out, since a BLAS product rounds differently from one processor to the next.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np

from quantize import _core
from quantize.arrays import Bytes, Floats
from quantize.model import Gamut
from quantize.options.values import Space
from quantize.support.caching import cached_property

Matrix = Sequence[Sequence[float]]


def _decode(level: float) -> float:
    value = level / 255
    return round(value / 12.92 if value <= 0.04045 else float(((value + 0.055) / 1.055) ** 2.4), 12)


LINEAR = [_decode(level) for level in range(256)]
_LINEAR_MIDPOINTS = [_decode(level + 0.5) for level in range(255)]
IDENTITY = ((1, 0, 0), (0, 1, 0), (0, 0, 1))


@dataclass(frozen=True)
class ColorSpace:
    """`after x root(before x linear light + flare) + offset`; with no `before`, `after x values + offset`."""

    after: Matrix
    before: Matrix | None = None
    flare: float = 0
    offset: Sequence[float] = (0, 0, 0)
    linear: bool = True  # False leaves the 8-bit values as they are
    toe: tuple[float, float, float] = (0, 0, 0)  # up to [0], the root is the line [1] * x + [2]
    gamut: Gamut | None = None  # of the 8-bit values; None is sRGB

    def of(self, gamut: Gamut | None) -> ColorSpace:
        """Return the same space, for pixels in another gamut. One that is not of light stays as it is."""
        return replace(self, gamut=gamut) if gamut and self.linear else self

    @cached_property
    def transform(self) -> _core.Transform:
        curve = self.gamut.curve if self.gamut else LINEAR if self.linear else range(256)
        matrices = [self.before or IDENTITY, self.after]
        if self.gamut:
            first = self.before is None
            matrices[first] = _product(matrices[first], self.gamut.to_srgb)
        before = [(*row, self.flare) for row in matrices[0]]
        after = [(*row, shift) for row, shift in zip(matrices[1], self.offset, strict=True)]
        return _core.Transform(list(curve), self.before is not None, before, after, *self.toe)

    def inverse(self, vectors: Floats) -> Bytes:
        """Return the (n, 3) levels of (n, 3) vectors, clipped to the gamut."""
        values = _solve(self.after, vectors - self.offset)
        if self.before is not None:
            end, slope, base = self.toe
            cubes = values * values * values
            if slope:
                cubes = np.where(cubes > end, cubes, (values - base) / slope)
            values = _solve(self.before, cubes - self.flare)
        midpoints = _LINEAR_MIDPOINTS
        if self.gamut:
            values = _solve(self.gamut.to_srgb, values)
            midpoints = [(a + b) / 2 for a, b in pairwise(self.gamut.curve)]
        levels = np.searchsorted(midpoints, values) if self.linear else np.rint(values).clip(0, 255)
        return levels.astype(np.uint8)


def scale_rows(matrix: Matrix, factors: Sequence[float]) -> Matrix:
    return [[value * factor for value in row] for row, factor in zip(matrix, factors, strict=True)]


def _product(left: Matrix, right: Matrix) -> Matrix:
    return [[a * x + b * y + c * z for x, y, z in zip(*right, strict=True)] for a, b, c in left]


def _solve(matrix: Matrix, products: Floats) -> Floats:
    """Cramer's rule, for each row of `products`."""
    rows = np.array(matrix, np.float64)
    a, b = rows[[1, 2, 0]], rows[[2, 0, 1]]
    cofactors = a[:, [1, 2, 0]] * b[:, [2, 0, 1]] - a[:, [2, 0, 1]] * b[:, [1, 2, 0]]
    total: Floats = sum((products[:, [n]] * cofactors[n] for n in range(3)), np.zeros(3))
    return total / float((rows[0] * cofactors[0]).sum())


# Björn Ottosson, "A perceptual color space for image processing", 2020.
OKLAB_CONES = (
    (0.4122214708, 0.5363325363, 0.0514459929),
    (0.2119034982, 0.6806995451, 0.1073969566),
    (0.0883024619, 0.2817188376, 0.6299787005),
)
OKLAB_AXES = (
    (0.2104542553, 0.7936177850, -0.0040720468),
    (1.9779984951, -2.4285922050, 0.4505937099),
    (0.0259040371, 0.7827717662, -0.8086757660),
)
# JPEG XL's XYB is built likewise, with a little flare added to the light.
OPSINS = ((0.30, 0.622, 0.078), (0.23, 0.692, 0.078), (0.24342269, 0.20476744, 0.55180987))
FLARE = 0.0037930733
FLARE_ROOT = 0.15595420
XYZ = ((0.412453, 0.357580, 0.180423), (0.212671, 0.715160, 0.072169), (0.019334, 0.119193, 0.950227))
D65 = (0.95047, 1.0, 1.08883)

SPACES: dict[Space, ColorSpace] = {
    "oklab": ColorSpace(scale_rows(OKLAB_AXES, (255, 255, 255)), OKLAB_CONES),
    "lab": ColorSpace(
        ((0, 116, 0), (500, -500, 0), (0, 200, -200)),
        scale_rows(XYZ, [1 / white for white in D65]),
        offset=(-16, 0, 0),
        toe=(0.008856, 7.787, 16 / 116),
    ),
    "rgb": ColorSpace(IDENTITY, linear=False),
}

# Halfway from black to white, which is also half the way between them.
_MIDDLE: dict[Space, Floats] = {
    "oklab": np.array([127.5, 0, 0]),
    "lab": np.array([50.0, 0, 0]),
    "rgb": np.array([127.5, 127.5, 127.5]),
}


@cache
def _alpha_scale(space: Space) -> float:
    return float(np.sqrt((_MIDDLE[space] * _MIDDLE[space]).sum()))


def to_vectors(colors: Bytes, space: Space, alpha: bool = False, gamut: Gamut | None = None) -> Floats:
    """Return (n, 3) vectors for (n, 4) colours, or (n, 4) with `alpha`.

    With alpha, a squared distance is the mean of those between the two colours laid on black and laid
    on white. Between opaque colours that is the ordinary one.
    """
    vectors = np.empty((len(colors), 3 + alpha))
    _core.to_vectors(np.ascontiguousarray(colors), SPACES[space].of(gamut).transform, vectors)
    if alpha:
        clearness = (255 - colors[:, 3]) / 255
        vectors[:, :3] += (_MIDDLE[space] - vectors[:, :3]) * clearness[:, None]
        vectors[:, 3] = clearness * _alpha_scale(space)
    return vectors


def to_colors(vectors: Floats, space: Space, gamut: Gamut | None = None) -> Bytes:
    """Return the (n, 4) colours of vectors made by `to_vectors`, or of their means."""
    colors = np.full((len(vectors), 4), 255, np.uint8)
    if vectors.shape[1] == 4:
        cover = (1 - vectors[:, 3] / _alpha_scale(space)).clip(1e-6, 1)
        colors[:, 3] = np.rint(cover * 255)
        vectors = _MIDDLE[space] + (vectors[:, :3] - _MIDDLE[space]) / cover[:, None]
    colors[:, :3] = SPACES[space].of(gamut).inverse(vectors)
    colors[colors[:, 3] == 0] = 0
    return colors
