"""Each colour's nearest palette entry."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from quantize.arrays import Bytes, Floats, Labels
from quantize.cluster.points import nearest
from quantize.color.spaces import to_vectors
from quantize.model import Gamut
from quantize.options.settings import Distance
from quantize.support.parallel import parallel_map, spans

COLORS_AT_ONCE = 1 << 16  # bounds the memory taken by vectors


class Match(NamedTuple):
    indices: Labels
    distances: Floats  # squared L2, or L1 under the Manhattan metric


def match_colors(
    colors: Bytes, entries: Bytes, distance: Distance, gamut: Gamut | None, threads: int = 1
) -> Match:
    """Find each colour's nearest entry. Opaque stays opaque and clear stays clear if the palette allows."""
    match = nearest_entries(colors, entries, distance, gamut, threads)
    for alpha in (0, 255):
        allowed = np.flatnonzero(entries[:, 3] == alpha)
        if 0 < len(allowed) < len(entries):
            wrong = np.flatnonzero((colors[:, 3] == alpha) & (entries[match.indices, 3] != alpha))
            better = nearest_entries(colors[wrong], entries[allowed], distance, gamut, threads)
            match.indices[wrong], match.distances[wrong] = allowed[better.indices], better.distances
    return match


def nearest_entries(
    colors: Bytes, entries: Bytes, distance: Distance, gamut: Gamut | None, threads: int = 1
) -> Match:
    alpha = bool(colors[:, 3].min(initial=255) < 255 or entries[:, 3].min() < 255)
    centres = to_vectors(entries, distance.space, alpha, gamut)
    match = Match(np.empty(len(colors), np.int32), np.empty(len(colors)))

    def search(part: slice) -> None:
        vectors = to_vectors(colors[part], distance.space, alpha, gamut)
        match.indices[part], match.distances[part] = nearest(vectors, centres, distance.manhattan)

    parallel_map(search, spans(len(colors), COLORS_AT_ONCE), threads)
    return match
