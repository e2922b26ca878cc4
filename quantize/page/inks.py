"""How many pens wrote on a page, the colour of each, and which of them wrote each pixel."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Bytes, Floats, Labels
from quantize.page.strokes import Strokes

SAME_PEN = 0.2  # the distance between two shades within which they are one pen's
PRESSURE = 0.75  # the weight of darkness beside hue
CAST = 0.16  # an ink with less colour is grey, and has only taken on the paper's
MOST_PENS = 12
SWITCH_SHARE = 0.2  # a pixel leaves the pen of its mark only for one at this share of the squared distance
LEAST_AREA = 3  # cells of ink that make a pen


def find_inks(light: Bytes, strokes: Strokes, cell: int) -> tuple[Floats, NDArray[np.intp]]:
    """Return the (pens, 3) colours, and the pen of each pixel of the strokes."""
    if not len(strokes.places):
        return np.empty((0, 3)), np.empty(0, np.intp)
    taken = 255.0 - light.reshape(3, -1).take(strokes.places, axis=1)
    # A JPEG's colour is blurred and a scanner's has fringes, so a piece of stroke is judged as one.
    rows, columns = np.divmod(strokes.places, light.shape[2])
    side = max(cell, 6)
    tiles = (rows // side * light.shape[2] + columns // side) * 4 + strokes.depths // 64
    _, first, pieces = np.unique(
        strokes.marks.astype(np.int64) << 32 | tiles, return_index=True, return_inverse=True
    )
    areas, marks = np.bincount(pieces), strokes.marks[first]
    sums = np.stack([np.bincount(pieces, values) for values in (*taken, strokes.depths)], 1, dtype=float)
    shades = _shades(sums[:, :3], sums[:, 3] / areas)

    pens = _pens(shades, areas, marks, cell)
    distances = np.square(shades[:, None] - pens).sum(axis=2)
    votes = np.zeros((marks.max() + 1, len(pens)))
    np.add.at(votes, (marks, distances.argmin(axis=1)), areas)
    distances[np.arange(len(marks)), votes.argmax(axis=1)[marks]] *= SWITCH_SHARE
    _, chosen = np.unique(distances.argmin(axis=1), return_inverse=True)
    chosen = chosen[pieces]
    # The middle of a stroke has the pen's colour, and its edges are mixed with paper.
    weights = np.square(np.square(np.square(taken.sum(axis=0) / 64))) + 1e-9
    totals = np.stack([np.bincount(chosen, values * weights) for values in taken], 1)
    colors = totals / np.bincount(chosen, weights)[:, None]
    is_grey = np.ptp(colors, axis=1, keepdims=True) < CAST * colors.max(axis=1, keepdims=True)
    return 255 - np.where(is_grey, colors.mean(axis=1, keepdims=True), colors), chosen


def _shades(taken: Floats, darkness: Floats) -> Floats:
    """Return (n, 4) points for the (n, 3) light that inks take: a hue that thinning keeps, and a depth."""
    hues = taken / np.maximum(taken.max(axis=1, keepdims=True), 1)
    return np.column_stack([hues - hues.mean(axis=1, keepdims=True), PRESSURE * np.sqrt(darkness / 255)])


def _pens(shades: Floats, areas: NDArray[np.intp], marks: Labels, cell: int) -> Floats:
    """Return the shades around which whole marks gather. Where two pens cross, only pieces have the mix."""
    _, marks_in_order = np.unique(marks, return_inverse=True)
    sizes = np.bincount(marks_in_order, areas)
    means = np.stack([np.bincount(marks_in_order, areas * each) for each in shades.T], 1) / sizes[:, None]
    strays = np.square(shades - means[marks_in_order]).sum(axis=1) > SAME_PEN**2
    is_mixed = (np.bincount(marks_in_order, areas * strays) > sizes / 4)[marks_in_order]
    # A large mark of several pens, such as a diagram, speaks through its pieces.
    is_large = sizes[marks_in_order] > 40 * cell * cell
    points = np.where(is_mixed[:, None], shades, means[marks_in_order])
    weights = areas * np.where(is_mixed, is_large / 4 + 1 / 1024, 1)
    bins, numbers = np.unique(np.rint(points * 24), axis=0, return_inverse=True)
    points, weights = bins / 24, np.bincount(numbers.ravel(), weights)

    pens: list[Floats] = []
    left = np.ones(len(points), bool)
    while left.any() and len(pens) < MOST_PENS:
        pen = points[(weights * left).argmax()]
        start = np.square(points - pen).sum(axis=1) < (SAME_PEN / 2) ** 2
        for _ in range(6):  # mean shift, by which the fringe of a pen that is known leads back to it
            near = np.square(points - pen).sum(axis=1) < (0.75 * SAME_PEN) ** 2
            pen = (points[near] * weights[near, None]).sum(axis=0) / weights[near].sum()
        is_new = all(np.square(pen - other).sum() > SAME_PEN**2 for other in pens)
        if not pens or (is_new and weights[near].sum() > LEAST_AREA * cell * cell):
            pens.append(pen)
        left &= ~(near | start)
    return np.array(pens)
