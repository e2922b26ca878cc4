"""Giving clear pixels the colours beside them. A texture filter mixes those in, whatever their alpha."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Bytes, Floats
from quantize.cluster.engine import cluster
from quantize.cluster.points import collapse, nearest
from quantize.color.spaces import to_colors
from quantize.model import IndexedFrame, Palette
from quantize.options.lattice import rounded
from quantize.options.values import Bits, Color

RINGS = 2  # of pixels: one for a bilinear filter, and one for a bicubic one or the first mipmap
OUTER_WEIGHT = 0.1  # the outer ring is mixed in far less


def fringe(frame: IndexedFrame) -> tuple[NDArray[np.intp], Floats, Floats]:
    """Return the places of the clear pixels near visible ones, the mean RGB beside each, and its weight."""
    alpha = np.pad(frame.palette.array[:, 3][frame.indices], 1)
    colors, width = np.pad(frame.palette.paint(frame.indices), ((1, 1), (1, 1), (0, 0))), alpha.shape[1]
    steps = [down * width + across for down, across in product((-1, 0, 1), repeat=2) if down or across]
    places, weights = [], []
    for ring in range(RINGS):
        is_near = alpha > 0
        is_near[1:-1] = is_near[1:-1] | is_near[:-2] | is_near[2:]
        is_near[:, 1:-1] = is_near[:, 1:-1] | is_near[:, :-2] | is_near[:, 2:]
        rows, columns = np.nonzero((is_near & (alpha == 0))[1:-1, 1:-1])
        found = (rows + 1) * width + columns + 1
        sums, cover = np.zeros((len(found), 3)), np.zeros(len(found))
        for step in steps:
            # The sides are mixed in more than the corners.
            weight = alpha.ravel()[found + step] * (4.0 if abs(step) in (1, width) else 1.0)
            sums += colors.reshape(-1, 4)[found + step, :3] * weight[:, None]
            cover += weight
        colors.reshape(-1, 4)[found, :3] = np.rint(sums / cover[:, None])
        alpha.ravel()[found] = np.ceil(cover / 20)
        places.append(rows * (width - 2) + columns)
        weights.append(cover * OUTER_WEIGHT**ring)
    near = np.concatenate(places)
    wanted = colors[near // (width - 2) + 1, near % (width - 2) + 1, :3]
    return near, wanted.astype(np.float64), np.concatenate(weights)


def clear_entries(demands: Iterable[tuple[Floats, Floats]], count: int, bits: Bits) -> tuple[Color, ...]:
    """Return up to `count` clear colours for weighted RGB values, the most wanted first."""
    parts = [collapse(*demand)[0] for demand in demands if len(demand[1])]
    if not parts or not count:
        return ()
    points = collapse(np.vstack([p.values for p in parts]), np.concatenate([p.weights for p in parts]))[0]
    fit = cluster(points, min(count, len(points)), max_passes=10)
    order = np.argsort(-points.means(fit.labels, len(fit.centres))[1], kind="stable")
    colors = to_colors(fit.centres[order], "rgb").tolist()
    return tuple(dict.fromkeys(rounded((red, green, blue, 0), bits) for red, green, blue, _ in colors))


def bled(frame: IndexedFrame, table: Palette, most: int) -> IndexedFrame:
    """Move a frame to a table that differs only in its clear entries, and its fringe to `most` of those."""
    clear = np.flatnonzero(table.array[:, 3] == 0)[:most]
    places, wanted, _ = fringe(frame)
    indices: Bytes = frame.indices.copy()
    indices.ravel()[places] = clear[nearest(wanted, table.array[clear, :3].astype(np.float64))[0]]
    return frame._replace(indices=indices, palette=table, patch=None)
