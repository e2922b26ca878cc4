"""SSIMULACRA 2.1 (Jon Sneyers, 2022-2023): 90 is visually lossless, 80 hard to tell apart side by side."""

from __future__ import annotations

import math
from functools import lru_cache, partial, reduce
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes, Floats
from quantize.color.spaces import FLARE, FLARE_ROOT, OPSINS, ColorSpace
from quantize.model import Gamut
from quantize.support.parallel import parallel_map, spans

Planes = NDArray[np.float32]

SMALLEST_SIDE = 8  # the metric is not defined below this
SCALES = 6
STABILISER = 0.0009
# The impulse response of the metric's recursive Gaussian of sigma 1.5, from the centre out; then
# the gain and 2 - 2 cos(k pi / 10) of each of its three cosines, k = 1, 3, 5.
BLUR_TAPS = (0.264621, 0.212929, 0.109335, 0.036011, 0.0094145)
BLUR = _core.Blur(BLUR_TAPS, (0.055295237, -0.058836786, 0.012956000), (0.097886967, 0.824429495, 2))

# XYB, shifted and scaled as the metric has it: (14 X + 0.42, Y + 0.01, B - Y + 0.55).
XYB = ColorSpace(
    ((7, -7, 0), (0.5, 0.5, 0), (-0.5, -0.5, 1)), OPSINS, FLARE, offset=(0.42, 0.01 - FLARE_ROOT, 0.55)
)

# A row for each scale of X, then of Y, then of B. Columns: the mean of the SSIM error, of added edges
# and of lost edges, then the 4-norm of each.
WEIGHTS = np.ravel(
    [
        (0, 0.000737661, 0, 0, 0.000779348, 0),
        (0, 0.000437116, 0, 1.10417, 0.000662848, 0.000152316),
        (0, 0.00164064, 0, 1.84225, 11.4412, 0),
        (0.000798911, 0.000176816, 0, 1.87876, 10.9491, 0),
        (0.000728935, 0.967794, 0, 0.000140034, 0.998177, 0.000319498),
        (0.000455099, 0, 0, 0.00136488, 0, 0),
        (0, 0, 0, 7.46689, 0, 17.4458),
        (0.00062356, 0, 0, 6.68368, 0.000377244, 1.02789),
        (225.205, 0, 0, 19.2132, 0.00114015, 0.00123776),
        (176.393, 0, 0, 24.433, 0.285208, 0.000448544),
        (0, 0, 0, 34.7791, 44.8356, 0),
        (0, 0, 0, 0, 0, 0),
        (0, 0.000868056, 0, 0, 0, 0),
        (0, 0.000531319, 0, 0.000165338, 0, 0),
        (0, 0, 0, 0.000417917, 0.00172908, 0),
        (0.0020827, 0, 0, 8.82698, 23.1924, 0),
        (95.108, 0.986398, 0.983438, 0.00122864, 171.267, 0.980786),
        (0, 0, 0, 0.000513006, 0, 0.000108541),
    ]
)

# Terms that weigh less move no score by 0.01, and leaving them out saves half of the work.
LEAST_WEIGHT = 0.003

TILE = 1 << (SCALES - 1)  # errors are summed over squares of this side: one pixel at the coarsest scale
# Tall images are scored in bands, to bound memory. Each overlaps its neighbours by the blur's reach.
BAND_PIXELS = 1 << 22
# An estimate samples so many scales: one of so many rows of tiles, and at most so many pixels.
FINE_SCALES, FEWEST_ROWS_APART, FINE_SAMPLE = 2, 6, 1 << 19
SURE_PIXELS = 1 << 23  # with so many, the densest sample is good at any score
OVERLAP = (len(BLUR_TAPS) - 1) * TILE


class Rows(Protocol):
    """(height, width, 4) pixels, which may be made only when some rows are asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice | NDArray[np.bool_], /) -> Bytes: ...


class ErrorMap(NamedTuple):
    """The terms of the metric, summed over each tile."""

    sums: NDArray[np.float32]  # (planes, 6, down, across), each over the pixels of its plane
    weights: Floats  # (planes, 6)
    areas: Floats  # (down, across): each tile's share of the image

    @property
    def score(self) -> float:
        # Rounded, so that a search guided by it takes the same steps with any maths library.
        return round(float(self._scores(self.sums.sum(axis=(2, 3), dtype=np.float64)[..., None])[0]), 6)

    def worst_region(self, tiles: int) -> float:
        """Return the lowest score of any square of so many tiles a side."""
        return round(float(self.regions(tiles).min()), 6)

    def regions(self, tiles: int) -> Floats:
        """Return the score of each square of so many tiles a side, by its top left tile."""
        means = _window_sums(self.sums, tiles) / _window_sums(self.areas, tiles)
        return self._scores(means.reshape(*self.weights.shape, -1)).reshape(means.shape[2:])

    def _scores(self, means: Floats) -> Floats:
        means[:, 3:] = np.sqrt(np.sqrt(means[:, 3:]))
        error = 0.9562382616834844 * (self.weights[..., None] * means).sum(axis=(0, 1))
        error *= 2.326765642916932 + error * (-0.020884521182843837 + error * 6.248496625763138e-05)
        scores: Floats = 100 - 10 * error**0.6276336467831387
        return scores


def estimated_errors(
    pixels: Bytes, copy: Rows, page: int, gamut: Gamut | None, threads: int, least: float
) -> tuple[ErrorMap, bool]:
    """Compare the whole at the coarse scales, which weigh most, and some rows at the costly fine ones.

    Under a score of `least` more rows are compared, mostly all. Also return whether it is an estimate.
    """
    scales, tile_rows = count_scales(pixels), np.arange(len(pixels)) // TILE
    step = min(max(FEWEST_ROWS_APART, pixels.size // 4 // FINE_SAMPLE), tile_rows[-1] // 2 + 1)
    coarse = Reference(pixels, page, gamut, threads, scales, slice(FINE_SCALES, None)).errors(copy)

    def with_fine(pixels: Bytes, copy: Rows, is_sample: bool) -> ErrorMap:
        sums, weights, _ = Reference(pixels, page, gamut, threads, scales, slice(FINE_SCALES)).errors(copy)
        if is_sample:
            sums = sums.sum(axis=(2, 3), keepdims=True) * coarse.areas.astype(np.float32)
        return ErrorMap(
            np.concatenate([coarse.sums, sums]), np.vstack([coarse.weights, weights]), coarse.areas
        )

    def sampled(step: int) -> ErrorMap:
        rows = tile_rows % step == step // 2
        return with_fine(pixels[rows], copy[rows], True)

    if coarse.score >= least and (errors := sampled(step)).score >= least:
        return errors, True
    if pixels.size // 4 >= SURE_PIXELS:
        return sampled(min(step, FEWEST_ROWS_APART)), True
    return with_fine(pixels, copy, False), False


class Reference:
    """One frame on one grey page, ready to be compared with any number of copies.

    A side under 8 pixels is repeated until it is that long. Of its `scales`, only the `used` are compared.
    """

    def __init__(
        self,
        pixels: Bytes,
        page: int,
        gamut: Gamut | None,
        threads: int,
        scales: int = 0,
        used: slice = slice(None),
    ) -> None:
        self._pixels, self._page, self._space, self._threads = _tiled(pixels), page, XYB.of(gamut), threads
        shape = self._pixels.shape[:2]
        self._terms = _terms(
            shape, scales or count_scales(self._pixels), used.start or 0, used.stop or SCALES
        )
        self._bands = spans(-(-shape[0] // TILE), max(BAND_PIXELS // shape[1], 2 * OVERLAP) // TILE)
        self._whole = self._pyramid(self._pixels) if len(self._bands) == 1 else None

    def errors(self, copy: Rows) -> ErrorMap:
        copy = copy if copy.shape == self._pixels.shape else _tiled(copy[:])
        # Two threads share a band, since it takes much memory.
        sharing = 1 if self._whole else min(self._threads, 2)
        bands = parallel_map(partial(self._sum_band, copy, sharing), self._bands, self._threads // sharing)
        sums = np.concatenate(bands, axis=2)
        return ErrorMap(sums / self._terms.pixels, self._terms.weights, self._terms.areas)

    def _sum_band(self, copy: Rows, threads: int, band: slice) -> Planes:
        first, last, terms = band.start * TILE, band.stop * TILE, self._terms
        rows = slice(top := max(0, first - OVERLAP), last + OVERLAP)
        if self._whole:
            originals, copies = self._whole, self._pyramid(copy[rows])
        else:
            originals, copies = parallel_map(
                lambda each: self._pyramid(each[rows]), (self._pixels, copy), threads
            )
        sums = np.empty((len(terms.planes), 6, *terms.areas[band].shape), np.float32)

        def sum_plane(number: int) -> None:
            channel, scale = terms.planes[number]
            a, b = originals[scale][channel], copies[scale][channel]
            end = min((last - top) >> scale, len(a))
            _core.sum_errors(a, b, (first - top) >> scale, end, TILE >> scale, BLUR, STABILISER, sums[number])

        parallel_map(sum_plane, range(len(sums)), threads)
        return sums

    def _pyramid(self, pixels: Bytes) -> list[Planes]:
        height, width = pixels.shape[:2]
        scales = [
            np.empty((depth, -(-height >> scale), -(-width >> scale)), np.float32)
            for scale, depth in enumerate(self._terms.depths)
        ]
        _core.build_pyramid(np.ascontiguousarray(pixels), self._space.transform, self._page, scales)
        return scales


class _Terms(NamedTuple):
    """What is compared in an image of one size."""

    depths: list[int]  # the channels that each scale stores: all, only Y, or none
    planes: list[tuple[int, int]]  # a stored channel and a scale
    weights: Floats  # (planes, 6)
    pixels: Planes  # (planes, 1, 1, 1): of each plane
    areas: Floats  # (down, across): each tile's share of the image


@lru_cache(maxsize=32)
def _terms(shape: tuple[int, ...], scales: int, first: int, stop: int) -> _Terms:
    weights, counts = WEIGHTS[: 18 * scales].reshape(3, scales, 6), np.zeros((3, scales), bool)
    counts[:, first:stop] = weights[:, first:stop].max(axis=2) >= LEAST_WEIGHT
    # The finest scale of a large image counts only in Y, so half of the pyramid need not be stored.
    depths = [3 if x or b else int(y) for x, y, b in counts.T.tolist()]
    planes = [(channel % depths[scale], scale) for channel, scale in np.argwhere(counts).tolist()]
    pixels = np.array([math.prod(_size_at(scale, shape)) for _, scale in planes], np.float32)
    rows, columns = (np.diff([*range(0, side, TILE), side]) / side for side in shape)
    depths = depths[: max(scale for _, scale in planes) + 1]
    return _Terms(depths, planes, weights[counts], pixels[:, None, None, None], rows[:, None] * columns)


def count_scales(pixels: Bytes) -> int:
    """As in the reference program, a scale is used if the one before it was large enough."""
    return 1 + sum(min(_size_at(scale, pixels.shape)) >= SMALLEST_SIDE for scale in range(SCALES - 1))


def _size_at(scale: int, shape: tuple[int, ...]) -> tuple[int, int]:
    return -(-shape[0] >> scale), -(-shape[1] >> scale)


def _tiled(frame: Bytes) -> Bytes:
    if min(frame.shape[:2]) >= SMALLEST_SIDE:
        return frame
    return np.tile(frame, (*(-(-SMALLEST_SIDE // side) for side in frame.shape[:2]), 1))


def _window_sums(values: NDArray[np.floating], side: int) -> Floats:
    """Sum over every square within the last two axes. A short axis is summed whole."""
    sums = values.astype(np.float64)
    for _ in range(2):
        places = max(sums.shape[-1] - side, 0) + 1
        parts = (sums[..., start : start + places] for start in range(min(side, sums.shape[-1])))
        sums = reduce(np.add, parts).swapaxes(-1, -2)
    return sums
