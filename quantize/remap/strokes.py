"""Keeping letters and lines out of the lossy step's reach.

Texture hides error, but a stroke on plain ground does not: a few wrong pixels make another letter. So where
a picture has such strokes, the price of a bit is capped until no repeat pays for swapping ink and ground.
With very few colours each faint pixel of a stroke is either ink or nothing, so there the indices are held.
"""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Mask, ramps
from quantize.color.fixed_point import UNIT, FixedPointColors
from quantize.model import Palette
from quantize.remap.strips import Cells

# Showing a pixel of ink as ground, or the reverse, costs at least the first. The fewer the entries, the more
# harm one wrong index does and the more bits a repeat saves, so it also costs the second over their number.
SWAP_BITS, COARSE_SWAP_BITS = 120, 4000
FAINTEST = float(28 * UNIT) ** 2  # the squared distance between two tones under which protection fades
# A place scores by how two-toned it is, times the cube of how plain its ground is. Blurred print reaches the
# second of these, and most edges in a photograph stay under the first.
TEXTURE, STROKES = 0.17, 0.24
BUSY_GROUND = 0.45  # the least of that cube, so that a sharp caption on a photograph counts too
GROUND_REACH, PAPER = 5, (0.85, 0.95)  # cells; how plain a ground is for any mark on it to count
# Shares of the range of tones that lie between two whole cells: of a stroke, and of the edge of a thing.
STROKE_STEP, EDGE_STEP = 0.1, 0.25
MOST_COARSE = 4  # visible entries, up to which strokes are held
LEAST_HELD_SHARE = 0.5

Value = TypeVar("Value", bound=np.generic)


def is_coarse(palette: Palette) -> bool:
    """Whether strokes must keep the very indices that they get without the lossy step."""
    return int(np.count_nonzero(palette.array[:, 3])) <= MOST_COARSE


class Strokes(NamedTuple):
    shares: Cells  # how surely each cell lies at a stroke, from 0 to 1
    contrasts: Cells  # the squared distance of its tones

    @property
    def are_held(self) -> Mask:
        """The cells of all strokes and of the ground around them."""
        return self.shares >= LEAST_HELD_SHARE

    def weights(self, entries: int) -> Cells:
        """Return, for each cell, the fewest bits that a unit of squared error must be worth there."""
        return np.asarray(
            _swap_bits(entries) * self.shares / np.maximum(self.contrasts, FAINTEST), np.float32
        )


def endangers_strokes(price: float, entries: int) -> bool:
    """Whether `price`, the squared error of a bit in fixed-point units, is above the lowest cap."""
    return price * _swap_bits(entries) > FAINTEST


def for_pixels(cells: NDArray[Value], pixels: NDArray[np.generic]) -> NDArray[Value]:
    """Give each pixel the value of its cell."""
    return cells.repeat(_core.CELL, 0).repeat(_core.CELL, 1)[: pixels.shape[0], : pixels.shape[1]]


def _swap_bits(entries: int) -> float:
    return max(SWAP_BITS, COARSE_SWAP_BITS / entries)


def find_strokes(colors: FixedPointColors) -> Strokes:
    shape = [-(-side // _core.CELL) for side in colors.shape[:2]]
    contrasts, two_toned, darkest, lightest = np.empty((4, *shape), np.float32)
    _core.measure_contrast(colors, contrasts, two_toned, darkest, lightest)
    # On plain ground nearly every cell reaches the same extreme, which is the paper's.
    extremes = np.stack([-darkest, lightest])
    furthest = _around(extremes, GROUND_REACH, np.maximum)
    shortfall = (furthest - _around(extremes, GROUND_REACH, np.add) / (2 * GROUND_REACH + 1) ** 2).min(axis=0)
    plain = 1 - shortfall / np.maximum(furthest[0] + furthest[1], np.sqrt(contrasts) + 1)
    # Except on paper, only what is too thin to fill a cell counts. Else every edge in a photograph would.
    spans = _around(np.stack([*extremes, darkest, -lightest]), 1, np.maximum)
    thin = ramps((spans[2] + spans[3]) / (spans[0] + spans[1] + 1), EDGE_STEP, STROKE_STEP)
    ground = np.maximum(plain * plain * plain * np.maximum(thin, ramps(plain, *PAPER)), BUSY_GROUND * thin)
    # Where blurred letters run together they score less, so each cell takes the most of its neighbours.
    scores = _around(two_toned * ground, 1, np.maximum)
    shares = ramps(scores, TEXTURE, STROKES)
    return Strokes(shares * np.square(np.minimum(contrasts / FAINTEST, 1)), contrasts)


def _around(cells: Cells, reach: int, combine: np.ufunc) -> Cells:
    """Combine each cell with all within `reach` on the last two axes. The edges are repeated."""
    for _ in range(2):
        length = cells.shape[-2]
        padded = cells.take(np.arange(-reach, length + reach), axis=-2, mode="clip")
        cells = reduce(combine, (padded[..., n : n + length, :] for n in range(2 * reach + 1))).swapaxes(
            -1, -2
        )
    return cells
