"""Telling the inks of flat artwork from the fringes that smoothing and JPEG leave between them."""

from __future__ import annotations

import numpy as np

from quantize.arrays import Floats
from quantize.cluster.lloyd import Clustering
from quantize.cluster.points import Points
from quantize.model import Histogram

MOSTLY_FLAT = 0.9  # the rest of such an image is the smoothing of its edges, which adds no colours
STROKE_SHARE = 0.025  # smoothing is spread over many colours, so one with this share is the ink of text
NOISE_LEVELS = 16  # channels that vary by no more than this are one colour with noise on it
# JPEG tints the odd block: a flat colour of so few pixels, and this share of a colour within the noise.
BLOCK_PIXELS, BLOCK_SHARE = 16 * 16, 0.02
MOST_FLAT_COLORS = 1024  # bounds the table of pairs
# Half of an ink's pixels lie within this share of the way to the next group. An even blend gives a quarter.
TIGHT = 0.12
HULL_STEPS = 32


def flat_inks(visible: Histogram) -> Histogram | None:
    """Return the colours of flat areas and of much text, if those areas are nearly the whole image."""
    is_flat = 2 * visible.flat >= visible.counts
    if visible.counts[is_flat].sum() < MOSTLY_FLAT * visible.pixels:
        return None
    flat = visible[is_flat | (visible.counts >= STROKE_SHARE * visible.pixels)]
    if len(flat) <= MOST_FLAT_COLORS and len(flat) < len(visible):
        levels = flat.colors.astype(np.int16)
        close = (np.abs(levels[:, None] - levels) <= NOISE_LEVELS).all(axis=2)
        least = np.minimum(BLOCK_SHARE * (close * flat.counts).max(axis=1), BLOCK_PIXELS)
        flat = flat[flat.counts >= least]
    return flat if len(flat) > 1 else None


def without_fringes(points: Points, fit: Clustering) -> Points | None:
    """Return the inks of a fit whose other groups are all loose blends of them, if it has any such."""
    centres = fit.centres
    if len(centres) < 3:
        return None
    sizes = points.means(fit.labels, len(centres))[1]
    errors = np.square(points.values - centres[fit.labels]).sum(axis=1)
    medians, apart = np.zeros(len(centres)), np.zeros(len(centres))
    for group in np.flatnonzero(sizes):
        members = fit.labels == group
        medians[group] = np.quantile(
            errors[members], 0.5, weights=points.weights[members], method="inverted_cdf"
        )
        apart[group] = np.square(np.delete(centres, group, axis=0) - centres[group]).sum(axis=1).min()
    is_ink = (sizes > 0) & (medians <= TIGHT**2 * apart)
    if is_ink.all() or is_ink.sum() < 2 or sizes[~is_ink].sum() > (1 - MOSTLY_FLAT) * sizes.sum():
        return None
    is_blend = (_error_as_blend(centres[n], centres[is_ink]) <= medians[n] for n in np.flatnonzero(~is_ink))
    return Points(centres[is_ink], sizes[is_ink]) if all(is_blend) else None


def _error_as_blend(color: Floats, inks: Floats) -> float:
    """Return the squared distance to the nearest mixture of the inks (Frank and Wolfe, 1956)."""
    mixture = inks.mean(axis=0)
    for _ in range(HULL_STEPS):
        gains = ((inks - mixture) * (color - mixture)).sum(axis=1)
        if gains.max() <= 0:
            break
        way = inks[gains.argmax()] - mixture
        mixture = mixture + way * min(gains.max() / np.square(way).sum(), 1)
    return float(np.square(color - mixture).sum())
