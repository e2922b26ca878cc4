"""Where people care more, or less, than a count of pixels says."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Bytes, Floats, words
from quantize.cluster.engine import cluster
from quantize.cluster.points import Points, cluster_means, nearest
from quantize.color.spaces import FLARE, LINEAR, to_colors, to_vectors
from quantize.model import Histogram
from quantize.options.values import Space

TRANSLUCENT_WEIGHT = 2  # a vector averages the error on two pages, but one page is seen at a time
LEAST_DARK_WEIGHT = 0.03

# An accent is a small thing of a hue that its entry lacks. Distances are in Oklab units.
ACCENT_SHARE = 0.001  # of the pixels: less is not a thing
ACCENT_GAP = 10.0  # from the hue of the nearest entry
ACCENT_RADIUS = 7.0  # its pixels lie within this of its centre
ACCENT_ISOLATION = 3  # and outnumber so many times those in a ring around, as wide again
ACCENT_CANDIDATES = 24
CELL_MASK = 0xF8F8F8F8  # cubes of 8 levels are small beside that radius
MISSING_HUE_GAP = 18.0  # from the hue of every entry, for colours that form no tight group


def fitting_weights(sample: Histogram, space: Space) -> Floats:
    colors = sample.colors
    weights: Floats = sample.counts.astype(np.float64)
    weights[colors[:, 3] < 255] *= TRANSLUCENT_WEIGHT
    if space == "oklab":
        # Oklab puts level 6 as far from black as mid grey is from light grey. No screen does.
        light = np.array(LINEAR)
        seen = np.maximum(np.square(light / (light + FLARE)), LEAST_DARK_WEIGHT)
        brightest = np.maximum(np.maximum(colors[:, 0], colors[:, 1]), colors[:, 2])
        weights *= np.where(colors[:, 3] == 255, seen.take(brightest), 1)
    return weights


def missing_hues(sample: Histogram, entries: Bytes) -> NDArray[np.intp]:
    """Return the colours whose hue is far from every entry's, if enough pixels have such a hue."""
    hues, offered = (
        to_vectors(c, "oklab", sample.has_alpha, sample.gamut)[:, 1:3] for c in (sample.colors, entries)
    )
    far = np.flatnonzero(nearest(hues, offered)[1] > MISSING_HUE_GAP * MISSING_HUE_GAP)
    return far if sample.counts[far].sum() >= ACCENT_SHARE * sample.counts.sum() else far[:0]


def lost_accents(sample: Histogram, entries: Bytes) -> Bytes:
    """Return the colours of opaque accents that `entries` would show in another hue, the worst first."""
    solid = sample[sample.colors[:, 3] == 255]
    vectors, offered = (to_vectors(c, "oklab", gamut=sample.gamut) for c in (solid.colors, entries))
    drift = np.square(vectors - offered.take(nearest(vectors, offered)[0], axis=0))[:, 1:].sum(axis=1)
    far, enough = drift > ACCENT_GAP * ACCENT_GAP, ACCENT_SHARE * sample.counts.sum()
    if solid.counts[far].sum() < enough:
        return entries[:0]
    strays = Points(vectors[far], (solid.counts * drift)[far])
    found: list[tuple[float, Floats]] = []
    cells = _merged(solid, vectors)
    for centre in cluster(strays, min(ACCENT_CANDIDATES, len(strays)), max_passes=4).centres:
        for _ in range(2):  # the second time, from the middle of what the first took in
            reach = nearest(cells.values, centre[None])[1] / (ACCENT_RADIUS * ACCENT_RADIUS)
            means, (inside, ring, _) = cluster_means(cells, (reach > 1).astype(np.int32) + (reach > 4), 3)
            centre = means[0]
        gap = float(np.square(centre - offered[nearest(centre[None], offered)[0][0]])[1:].sum())
        is_new = all(np.square(centre - other).sum() > ACCENT_GAP * ACCENT_GAP for _, other in found)
        if inside >= max(enough, ACCENT_ISOLATION * ring) and gap > ACCENT_GAP * ACCENT_GAP and is_new:
            found.append((gap * inside / (inside + ACCENT_ISOLATION * ring), centre))
    found.sort(key=lambda accent: -accent[0])
    return to_colors(np.array([centre for _, centre in found]).reshape(-1, 3), "oklab", sample.gamut)


def _merged(sample: Histogram, vectors: Floats) -> Points:
    """Return the mean of each small cube of colours. A histogram's order keeps those together."""
    cubes = words(sample.colors) & CELL_MASK
    labels = np.cumsum(np.diff(cubes, prepend=cubes[0]) != 0, dtype=np.int32)
    means, pixels = cluster_means(Points(vectors, sample.counts.astype(np.float64)), labels, labels[-1] + 1)
    return Points(means, pixels.copy())
