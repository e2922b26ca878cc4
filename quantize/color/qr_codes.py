"""Finding upright QR codes, by the three squares in their corners (ISO/IEC 18004)."""

from __future__ import annotations

from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from quantize.model import Box

FINDER = np.array([1, 1, 3, 1, 1])  # modules, across the middle of such a square
SMALLEST_SIDE, QUIET = 21, 2  # modules; the second are those around a code that are kept clean too
LEAST_STEP = 28  # levels from one pixel to the next, for an edge
MOST_FINDERS = 30


def find_codes(tones: NDArray[np.int16]) -> list[Box]:
    """Return the box of each code, with a margin."""
    across, down = _finder_modules(tones), _finder_modules(np.ascontiguousarray(tones.T)).T
    ys, xs = np.nonzero((across > 0) & (down > 0))
    finders = [(y, x, float(across[y, x])) for y, x in zip(ys.tolist(), xs.tolist(), strict=True)]
    finders = [(y, x, size) for y, x, size in finders if abs(size - down[y, x]) <= size / 4][:MOST_FINDERS]
    codes = []
    for (y, x, module), (level_y, far_x, second), (far_y, level_x, third) in permutations(finders, 3):
        side = abs(far_x - x)
        is_square = max(abs(level_y - y), abs(level_x - x), abs(abs(far_y - y) - side)) <= module
        is_alike = max(abs(second - module), abs(third - module)) <= module / 4
        if is_square and is_alike and side >= (SMALLEST_SIDE - FINDER.sum() - 1) * module:
            codes.append(
                (side, module, min(y, far_y), min(x, far_x), {(y, x), (level_y, far_x), (far_y, level_x)})
            )
    # The squares of codes that stand in rows make larger codes between them.
    boxes, taken = [], set[tuple[int, int]]()
    for side, module, y, x, corners in sorted(codes, key=lambda code: code[:4]):
        margin = round((FINDER.sum() / 2 + QUIET) * module)
        top, left = max(y - margin, 0), max(x - margin, 0)
        if not corners & taken:
            boxes.append(Box(top, left, y + side + margin + 1 - top, x + side + margin + 1 - left))
            taken |= corners
    return boxes


def _finder_modules(tones: NDArray[np.int16]) -> NDArray[np.float32]:
    """Return a module's width at the middle of each five runs along a row that are a finder's, and else 0."""
    steps = np.diff(tones, axis=1, append=tones[:, -1:]).ravel()
    edges = np.flatnonzero(np.abs(steps) >= LEAST_STEP)
    is_same = (np.diff(np.sign(steps[edges]), prepend=0) == 0) & (np.diff(edges, prepend=0) == 1)
    edges = edges[~is_same]  # a soft edge takes several steps
    modules = np.zeros(tones.shape, np.float32)
    if len(edges) > len(FINDER):
        runs = np.lib.stride_tricks.sliding_window_view(np.diff(edges), len(FINDER))
        module = (edges[len(FINDER) :] - edges[: -len(FINDER)]) / FINDER.sum()
        found = np.flatnonzero((np.abs(runs - module[:, None] * FINDER) <= module[:, None] / 2).all(axis=1))
        modules.ravel()[(edges[found + 2] + edges[found + 3] + 1) // 2] = module[found]
    return modules
