"""SSIMULACRA 2.1 (Jon Sneyers, 2022-2023): 90 is visually lossless, 80 hard to tell apart side by side."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.color.alpha import PAGES
from quantize.color.spaces import FLARE, FLARE_ROOT, OPSINS, ColorSpace
from quantize.model import Bytes
from quantize.parallel import parallel_map, spans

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

# Tall images are scored in bands, to bound memory. Each overlaps its neighbours by the blur's reach
# at the coarsest scale.
BAND_PIXELS = 1 << 22
COARSEST = 1 << (SCALES - 1)
OVERLAP = (len(BLUR_TAPS) - 1) * COARSEST


class Scorer:
    """Scores copies of a stream of frames.

    With alpha, a frame gets the lower of its scores on a dark and a light page. An animation gets the
    mean of its frames. A side under 8 pixels is repeated until it is that long.
    """

    def __init__(self, pixels: Iterable[Bytes], threads: int = 1) -> None:
        self._pixels = pixels
        self._threads = threads
        self._pages = PAGES if any(frame[..., 3].min() < 255 for frame in pixels) else PAGES[:1]

    def score(self, copy: Iterable[Bytes]) -> float:
        scores = [
            min(self._score_frame(_tiled(original), _tiled(frame), page) for page in self._pages)
            for original, frame in zip(self._pixels, copy, strict=True)
        ]
        return sum(scores) / len(scores)

    def _score_frame(self, original: Bytes, copy: Bytes, page: int) -> float:
        height, width = original.shape[:2]
        sizes = [(height, width)]
        # As in the reference program, a scale is used if the one before it was large enough.
        while len(sizes) < SCALES and min(sizes[-1]) >= SMALLEST_SIDE:
            sizes.append(((sizes[-1][0] + 1) // 2, (sizes[-1][1] + 1) // 2))
        weights = WEIGHTS[: 18 * len(sizes)].reshape(3, len(sizes), 6)

        def sum_band(band: slice) -> NDArray[np.float64]:
            return _sum_errors(original, copy, page, band.start * COARSEST, band.stop * COARSEST, len(sizes))

        bands = spans(-(-height // COARSEST), max(BAND_PIXELS // width, 2 * OVERLAP) // COARSEST)
        means = sum(parallel_map(sum_band, bands, self._threads)) / np.prod(sizes, axis=1)[:, None]
        means[..., 3:] = np.sqrt(np.sqrt(means[..., 3:]))
        error = 0.9562382616834844 * float((weights * means).sum())
        error *= 2.326765642916932 + error * (-0.020884521182843837 + error * 6.248496625763138e-05)
        # Rounded, so that a search guided by it takes the same steps with any maths library.
        return round(100 - 10 * float(error**0.6276336467831387), 6)


def _tiled(frame: Bytes) -> Bytes:
    if min(frame.shape[:2]) >= SMALLEST_SIDE:
        return frame
    return np.tile(frame, (*(-(-SMALLEST_SIDE // side) for side in frame.shape[:2]), 1))


def _sum_errors(
    original: Bytes, copy: Bytes, page: int, first: int, last: int, scales: int
) -> NDArray[np.float64]:
    """Sum the six error maps over rows [first, last), for each channel and scale."""
    top = max(0, first - OVERLAP)
    lights = [_to_light(pixels[top : last + OVERLAP], page) for pixels in (original, copy)]
    sums = np.empty((3, scales, 6))
    for scale in range(scales):
        halves = [_halve(light) for light in lights]
        for light in lights:
            _core.transform_planes(light, XYB.transform, light)
        rows = (first - top) >> scale, min((last - top) >> scale, lights[0].shape[1])
        for channel, (a, b) in enumerate(zip(*lights, strict=True)):
            sums[channel, scale] = _core.sum_errors(a, b, *rows, BLUR, STABILISER)
        lights = halves
    return sums


def _to_light(pixels: Bytes, page: int) -> Planes:
    planes = np.empty((3, *pixels.shape[:2]), np.float32)
    _core.to_light(np.ascontiguousarray(pixels).reshape(-1, 4), XYB.transform, page, planes)
    return planes


def _halve(planes: Planes) -> Planes:
    halves = np.empty((3, (planes.shape[1] + 1) // 2, (planes.shape[2] + 1) // 2), np.float32)
    for plane, half in zip(planes, halves, strict=True):
        _core.halve(plane, half)
    return halves
