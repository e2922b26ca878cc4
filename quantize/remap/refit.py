"""Moving palette entries to suit the indices that were really chosen, dither and all."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

import numpy as np

from quantize import _core
from quantize.arrays import Bytes, Floats
from quantize.color.fixed_point import to_fixed_point
from quantize.color.flat import flat_colors
from quantize.color.graphic import GraphicMatch
from quantize.model import IndexedFrame, Palette
from quantize.options.values import Color
from quantize.remap.dither import Remapper
from quantize.remap.rate_aware import measure_weights, smooth
from quantize.remap.strips import strips
from quantize.support.parallel import parallel_map

# An entry's plain mean would undo the dither. What the eye keeps is the error's blur, so that counts more.
BLURRED_WEIGHT = 8
STEPS = 3
# For a graphic: the side of the squares whose mean errors count, and the shares of their powers 2 and 4.
SCALES = ((1, 0.2, 0.8), (6, 0.15, 0.1))


def refit_palette(
    frames: Iterable[Bytes], draft: Iterable[IndexedFrame], remapper: Remapper, locked: Iterable[Color]
) -> Palette:
    """Descend on the seen error of `draft`. Locked, flat and translucent entries stay as they are."""
    space, palette = remapper.space, remapper.palette
    held = {*locked, *flat_colors(remapper.histogram, len(palette)).colors}
    free = np.array([color[3] == 255 and color not in held for color in palette.colors])

    def pull(entries: np.ndarray, pixels: Bytes, indices: Bytes, rows: slice) -> Floats:
        colors, indices = to_fixed_point(pixels[rows], space), indices[rows]
        weights = _enlarge(measure_weights(colors, 1), _core.CELL, indices.shape)[..., None]
        error = colors[..., :3] - entries.take(indices, axis=0)
        force = error * weights + BLURRED_WEIGHT * _blur(_blur(error) * weights)
        columns = [*force.reshape(-1, 3).T, weights.ravel() * (1 + BLURRED_WEIGHT / 2)]
        return np.column_stack([np.bincount(indices.ravel(), column, len(entries)) for column in columns])

    entries = to_fixed_point(palette.array, space)[:, :3].astype(np.float32)
    for _ in range(STEPS):
        sums = np.zeros((len(entries), 4))
        for pixels, frame in zip(frames, draft, strict=True):
            work = partial(pull, entries, pixels, frame.indices)
            sums += np.sum(parallel_map(work, strips(pixels), remapper.threads), axis=0)
        entries = entries + (free[:, None] * sums[:, :3] / np.maximum(sums[:, 3:], 1e-12)).astype(np.float32)

    colors = list(palette.colors)
    for index, (r, g, b) in enumerate(space.inverse(entries.astype(np.float64)).tolist()):
        if free[index] and (r, g, b, 255) not in colors:
            colors[index] = (r, g, b, 255)
    return Palette(tuple(colors))


def refit_graphic(match: GraphicMatch, indices: Bytes, locked: Iterable[Color]) -> Palette:
    """Move entries to suit the pixels that got them, seen from near and far. Locked and flat ones stay."""
    graphic, palette = match.graphic, match.palette
    held = {*locked, *match.flat.colors}
    is_free = np.array([color[3] > 0 and color not in held for color in palette.colors], np.uint8)
    moves, before = np.empty((len(palette), 4)), palette.array.astype(np.float64)
    bands = ((*graphic[rows], indices[rows]) for rows in graphic.bands(SCALES[-1][0]))
    colors_and_points = graphic.histogram.colors, graphic.points
    _core.solve_entries(
        bands, *colors_and_points, palette.array, match.entries, is_free, np.array(SCALES), moves
    )

    old = before[:, 3:]
    alpha = np.where(old < 255, np.rint(old + moves[:, 3:]).clip(1, 254), 255)
    # What rounding takes from the alpha is made up for, as it would show on a grey page.
    light = before[:, :3] * old / 255 + moves[:, :3] + (alpha - old - moves[:, 3:]) / 2
    moved = np.rint(np.hstack([light * 255 / alpha, alpha])).clip(0, 255).astype(np.uint8)
    colors, taken = list(palette.colors), set(palette.colors)
    for index, color in enumerate(Palette.from_array(moved).colors):
        if is_free[index] and color not in taken:
            colors[index] = color
            taken.add(color)
    return Palette(tuple(colors))


def _blur(values: np.ndarray) -> np.ndarray:
    """Close to a Gaussian of sigma 1.4."""
    return smooth(smooth(smooth(values, 1 / 3), 1 / 3), 1 / 3)


def _enlarge(cells: np.ndarray, factor: int, shape: tuple[int, ...]) -> np.ndarray:
    return cells.repeat(factor, axis=0).repeat(factor, axis=1)[: shape[0], : shape[1]]
