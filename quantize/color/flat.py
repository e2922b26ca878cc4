"""Finding the colours that fill flat areas: backgrounds, panels, bars."""

from __future__ import annotations

import numpy as np

from quantize.arrays import Bytes, Mask
from quantize.cluster.points import nearest
from quantize.model import Histogram, Palette

FEWEST_FLAT_PIXELS = 64
# A flat colour covers this much of what an average entry does, or this share of the picture.
SHARE_OF_AN_ENTRY, LARGE_SHARE = 0.2, 0.01
# A step of a smooth gradient is flat too, but shares its few levels with many others like it.
GRADIENT_LEVELS, LEAST_DOMINANCE, MOST_SIMILAR_PANELS = 4, 0.4, 3
SMALLEST_STEP = 0.25  # of the least flat area
# Step or not, a colour is kept if it covers this many entries' worth, or if opaque this share.
SURE_ENTRIES, SURE_SHARE = 2, 0.08
MISSED_LEVELS = 4  # in any one channel
RIPPLE_LEVELS = 12  # summed over the channels
MOST_RIPPLED = 1 << 20  # colours; an image with more is no flat artwork
MOST_CANDIDATES = 1024  # bounds the table of pairs


def flat_colors(histogram: Histogram, k: int) -> Palette:
    """Return the colours of large flat areas, the largest first. The larger k, the smaller they may be."""
    total = histogram.pixels
    least = max(FEWEST_FLAT_PIXELS, total * min(SHARE_OF_AN_ENTRY / k, LARGE_SHARE))
    places = (histogram.flat >= least * SMALLEST_STEP).nonzero()[0]
    if not len(places):
        return Palette(())
    steps = histogram[places[(-histogram.flat[places]).argsort(kind="stable")[:MOST_CANDIDATES]]]
    is_large = (steps.flat >= least) & (2 * steps.flat >= steps.counts)
    is_sure = steps.flat * k >= SURE_ENTRIES * total
    if np.count_nonzero(is_large & ~is_sure):
        is_large &= is_sure | _stand_apart(steps, total)
    return Palette.from_array(steps.colors[is_large])


def _stand_apart(steps: Histogram, total: int) -> Mask:
    """Return which flat colours are areas of their own, and not steps of a gradient."""
    levels = steps.colors.astype(np.int16)
    close = (np.abs(levels[:, None] - levels) <= GRADIENT_LEVELS).all(axis=2)
    alone = steps.counts >= LEAST_DOMINANCE * (close * steps.counts).sum(axis=1)
    # Shadows and glows fade into white and black, which are backgrounds all the same.
    extreme = (levels[:, :3] == 0).all(axis=1) | (levels[:, :3] == 255).all(axis=1)
    panel = extreme | (close.sum(axis=1) <= MOST_SIMILAR_PANELS) | (steps.flat >= SURE_SHARE * total)
    apart: Mask = alone | (panel & (levels[:, 3] == 255))
    return apart


def fill_colors(histogram: Histogram) -> Palette:
    """Return the colours of flat areas, however small."""
    is_fill = (histogram.flat >= FEWEST_FLAT_PIXELS) & (3 * histogram.flat >= histogram.counts)
    return Palette.from_array(histogram.colors[is_fill])


def missed_fills(histogram: Histogram, palette: Palette) -> Palette:
    """Return the fills that no entry comes near, the furthest first."""
    fills = fill_colors(histogram).array
    gaps = np.abs(fills[:, None].astype(np.int16) - palette.array).max(axis=2).min(axis=1)
    order = np.argsort(-gaps, kind="stable")
    return Palette.from_array(fills[order[gaps[order] > MISSED_LEVELS]])


def ripples(histogram: Histogram, flat: Bytes) -> Bytes:
    """Return the colours within a few levels of a flat one, such as JPEG leaves in a background."""
    if not len(flat) or len(histogram) > MOST_RIPPLED:
        return flat[:0]
    distances = nearest(histogram.colors.astype(np.float64), flat.astype(np.float64), manhattan=True)[1]
    return histogram.colors[distances <= RIPPLE_LEVELS]
