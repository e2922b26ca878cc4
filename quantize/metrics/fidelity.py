"""SSIM and mean CIEDE2000 between two streams of frames, a tile at a time.

Transparent images are laid on a dark and on a light page, and get the worse of the two figures.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import count, product

import numpy as np
import skimage.color  # loads its functions on first use, which only translucent pixels need
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes, Floats, words
from quantize.color.alpha import PAGES
from quantize.color.gamut import srgb_curve
from quantize.color.spaces import IDENTITY, to_vectors
from quantize.model import Gamut
from quantize.support.parallel import parallel_map, spans
from quantize.support.stream import Stream

WINDOW = _core.SSIM_WINDOW
SSIM_TILE = 256  # a side; the sums of a window's rows then stay in the cache
PAIR_TILE = 800  # a side; larger tiles repeat more pairs of colours, but take more memory
MOST_UNSAMPLED, DELTA_E_SAMPLE = 1 << 20, 1 << 18  # pixels
# Palettes use a rounded curve, to be the same everywhere. These figures follow scikit-image exactly.
SRGB = Gamut(tuple(srgb_curve(np.arange(256) / 255)), IDENTITY, profile=b"")


def ssim(original: Iterable[Bytes], copy: Iterable[Bytes], threads: int = 1) -> float | None:
    """Return the mean SSIM over the RGB channels, or None if its window does not fit in the image."""
    if min(next(iter(original)).shape[:2]) < WINDOW:
        return None
    return min(_means(_tile_ssim, original, copy, SSIM_TILE, WINDOW - 1, threads))


def delta_e(original: Collection[Bytes] | Stream[Bytes], copy: Iterable[Bytes], threads: int = 1) -> float:
    """Return the mean CIEDE2000 difference, over a sample of the pixels if the frames have many."""
    sampled = partial(_sampled, frames=len(original))
    return max(_means(_tile_delta_e, map(sampled, original), map(sampled, copy), PAIR_TILE, 0, threads))


def _sampled(frame: Bytes, frames: int) -> Bytes:
    """Evenly spaced pixels, at a step that falls in with neither the rows nor a dither's pattern."""
    height, width = frame.shape[:2]
    if height * width * frames <= MOST_UNSAMPLED:
        return frame
    step = next(n for n in count(height * width * frames // DELTA_E_SAMPLE) if math.gcd(n, 2 * width) == 1)
    pixels = words(frame).ravel()[::step]
    side = min(PAIR_TILE, len(pixels))
    return pixels[: len(pixels) // side * side].copy().view(np.uint8).reshape(-1, side, 4)


def _means(
    measure: Callable[[Bytes, Bytes, int], float],
    originals: Iterable[Bytes],
    copies: Iterable[Bytes],
    side: int,
    overlap: int,
    threads: int,
) -> Iterator[float]:
    """Yield the mean of all frames on each page. Tiles overlap so that each window is in exactly one."""

    def measure_frame(original: Bytes, copy: Bytes) -> Floats:
        tiles = list(product(*(spans(length - overlap, side) for length in original.shape[:2])))
        areas = [(rows.stop - rows.start) * (columns.stop - columns.start) for rows, columns in tiles]
        pages = PAGES if min(original[..., 3].min(), copy[..., 3].min()) < 255 else PAGES[:1]

        def measure_tile(tile: tuple[slice, ...]) -> list[float]:
            where = tuple(slice(span.start, span.stop + overlap) for span in tile)
            return [measure(original[where], copy[where], page) for page in pages]

        means = np.average(parallel_map(measure_tile, tiles, threads), axis=0, weights=areas)
        return np.resize(means, len(PAGES))

    yield from np.mean(
        [measure_frame(*pair) for pair in zip(originals, copies, strict=True)], axis=0
    ).tolist()


def _tile_ssim(original: Bytes, copy: Bytes, page: int) -> float:
    if np.array_equal(original, copy):
        return 1.0
    windows: int = (original.shape[0] - WINDOW + 1) * (original.shape[1] - WINDOW + 1)
    return _core.sum_ssim(np.ascontiguousarray(original), np.ascontiguousarray(copy), page) / (3 * windows)


def _tile_delta_e(original: Bytes, copy: Bytes, page: int) -> float:
    """Measure each distinct pair of colours once: a photo has a few times fewer of them than pixels."""
    both = original.view(np.uint32).astype(np.uint64) << np.uint64(32) | copy.view(np.uint32)
    pairs, counts = np.unique(both, return_counts=True)
    first, second = (_to_lab(colors, page) for colors in pairs.view(np.uint32).reshape(-1, 2).T)
    differences = np.empty(len(pairs))
    _core.ciede2000(first, second, differences)
    return float(np.average(differences, weights=counts))


def _to_lab(packed: NDArray[np.uint32], page: int) -> Floats:
    """Return (n, 3) CIELAB of colours laid on a grey page."""
    colors = np.ascontiguousarray(packed).view(np.uint8).reshape(-1, 4)
    lab, translucent = to_vectors(colors, "lab", gamut=SRGB), colors[:, 3] < 255
    if translucent.any():
        rgb, alpha = colors[translucent, :3], colors[translucent, 3:] / 255
        lab[translucent] = skimage.color.rgb2lab((rgb * alpha + page * (1 - alpha)) / 255)
    return lab
