"""SSIM and mean CIEDE2000 between two streams of frames, a tile at a time.

Transparent images are laid on a dark and on a light page, and get the worse of the two figures.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.metrics import structural_similarity

from quantize.color.alpha import PAGES
from quantize.model import Bytes, Floats
from quantize.parallel import parallel_map, spans

WINDOW = 7  # scikit-image's default for SSIM
SSIM_TILE = 200  # a side; the dozen arrays that SSIM makes of a tile then stay in the cache
PAIR_TILE = 800  # a side; larger tiles repeat more pairs of colours, but take more memory


def ssim(original: Iterable[Bytes], copy: Iterable[Bytes], threads: int = 1) -> float | None:
    """Return the mean SSIM over the RGB channels, or None if its window does not fit in the image."""
    if min(next(iter(original)).shape[:2]) < WINDOW:
        return None
    return min(_means(_tile_ssim, original, copy, SSIM_TILE, WINDOW - 1, threads))


def delta_e(original: Iterable[Bytes], copy: Iterable[Bytes], threads: int = 1) -> float:
    """Return the mean CIEDE2000 difference over all pixels."""
    return max(_means(_tile_delta_e, original, copy, PAIR_TILE, 0, threads))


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
    planes = (np.ascontiguousarray(np.moveaxis(_on_page(tile, page), -1, 0)) for tile in (original, copy))
    return float(structural_similarity(*planes, channel_axis=0, data_range=255))


def _tile_delta_e(original: Bytes, copy: Bytes, page: int) -> float:
    """Measure each distinct pair of colours once: a photo has a few times fewer of them than pixels."""
    both = np.concatenate([tile.view(np.uint32) for tile in (original, copy)], axis=-1)
    pairs, counts = np.unique(both.view(np.uint64), return_counts=True)
    labs = (_to_lab(colors, page) for colors in pairs.view(np.uint32).reshape(-1, 2).T)
    return float(np.average(deltaE_ciede2000(*labs, channel_axis=0), weights=counts))


def _to_lab(packed: NDArray[np.uint32], page: int) -> Floats:
    """Return (3, n) CIELAB, converting each distinct colour once."""
    colors, inverse = np.unique(packed, return_inverse=True)
    lab: Floats = rgb2lab(_on_page(colors.view(np.uint8).reshape(-1, 4), page) / 255)
    return lab.T.take(inverse, axis=1)


def _on_page(pixels: Bytes, page: int) -> Bytes | Floats:
    if pixels[..., 3].min() == 255:
        return pixels[..., :3]
    alpha = pixels[..., 3:] / 255
    return pixels[..., :3] * alpha + page * (1 - alpha)
