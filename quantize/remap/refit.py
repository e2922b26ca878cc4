"""Moving palette entries to suit the indices that were really chosen, dither and all."""

from __future__ import annotations

from functools import partial

import numpy as np

from quantize import _core
from quantize.color.fixed_point import dither_space, to_fixed_point
from quantize.color.flat import flat_colors
from quantize.model import Bytes, Floats, Histogram, Indexed, Palette
from quantize.options import Options
from quantize.parallel import parallel_map
from quantize.remap.dither import strips
from quantize.remap.rate_aware import measure_weights, smooth

# An entry's plain mean would undo the dither. What the eye keeps is the error's blur, so that counts more.
BLURRED_WEIGHT = 8
STEPS = 3


def refit_palette(pixels: Bytes, histogram: Histogram, draft: Indexed, options: Options) -> Palette:
    """Descend on the seen error of `draft`. Locked, flat and translucent entries stay as they are."""
    space, colors = dither_space(options), draft.palette.array
    start = to_fixed_point(colors, space)[:, :3].astype(np.float32)
    parts = [(frame, rows) for frame in range(len(pixels)) for rows in strips(pixels[0])]
    held = {*options.lock, *flat_colors(histogram, len(colors)).colors}
    free = np.array([color[3] == 255 and color not in held for color in draft.palette.colors])

    def pull(inks: np.ndarray, part: tuple[int, slice]) -> Floats:
        shades, indices = to_fixed_point(pixels[part], space), draft.indices[part]
        weights = _enlarge(measure_weights(shades, 1), _core.CELL, indices.shape)[..., None]
        error = shades[..., :3] - inks.take(indices, axis=0)
        force = error * weights + BLURRED_WEIGHT * _blur(_blur(error) * weights)
        columns = [*force.reshape(-1, 3).T, weights.ravel() * (1 + BLURRED_WEIGHT / 2)]
        return np.column_stack([np.bincount(indices.ravel(), column, len(inks)) for column in columns])

    inks = start
    for _ in range(STEPS):
        sums = np.sum(parallel_map(partial(pull, inks), parts, options.threads), axis=0)
        inks = inks + (free[:, None] * sums[:, :3] / np.maximum(sums[:, 3:], 1e-12)).astype(np.float32)

    entries = list(draft.palette.colors)
    for index, (r, g, b) in enumerate(space.inverse(inks.astype(np.float64)).tolist()):
        if free[index] and (r, g, b, 255) not in entries:
            entries[index] = (r, g, b, 255)
    return Palette(tuple(entries))


def _blur(values: np.ndarray) -> np.ndarray:
    """Close to a Gaussian of sigma 1.4."""
    return smooth(smooth(smooth(values, 1 / 3), 1 / 3), 1 / 3)


def _enlarge(cells: np.ndarray, factor: int, shape: tuple[int, ...]) -> np.ndarray:
    return cells.repeat(factor, axis=0).repeat(factor, axis=1)[: shape[0], : shape[1]]
