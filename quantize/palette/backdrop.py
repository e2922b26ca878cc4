"""Finding the plain or softly shaded backdrop of a product shot, a portrait or a logo.

A backdrop is a gentle gradient that most of the border follows. It reaches inwards for as long as the
picture stays smooth and of its hue. So it takes in a soft shadow, however dark, and stops at an outline,
however faint.
"""

from __future__ import annotations

from functools import reduce
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage.measure import label

from quantize.arrays import Bytes, Floats, Mask

Value = TypeVar("Value", np.bool_, np.float64)

SIDE = 512  # the longer side is reduced to at most this, which evens out noise

# Differences are in 8-bit levels, of the channel that differs most.
BORDER_SHARE = 0.62  # more than the sky of a landscape has, and less than a portrait leaves
FIT_TOLERANCES = (64, 32, 16, 10, 8)  # each fit of the gradient drops what lay further from the last
OUTLINE = 1.4  # the least bend that is an outline; a sharp step bends by a quarter of its height
GRAIN_FACTOR = 2.5  # an outline also stands out from the border's usual bend
MOST_GRAIN = 1.2  # above it, that is texture and not noise
SHARP = 0.12  # a bend of this share of a step's height is no shadow's
TINT = 20  # how far a shadow strays from the backdrop's hue
LIKE = 14  # beside an outline, what is this close to the backdrop is more of it
LIKE_SHARE = 0.35  # and so is what is within this share of the outline's height

RINGING = 14  # how many of its own pixels from an outline a JPEG disturbs
# Other distances are in pixels of the reduced image.
BESIDE = 6  # how far an outline is felt
RIM = 2  # how deep the backdrop's colour is mixed into the subject
CRUMB = 12  # the area of what ringing leaves at a corner


def without_backdrop(pixels: Bytes) -> Bytes:
    """Return (height, width, 4) pixels with the backdrop clear, if they show a subject on one."""
    height, width = pixels.shape[:2]
    factor = -(-max(height, width) // SIDE)
    small = np.asarray(Image.fromarray(pixels).reduce(factor))
    planes = np.moveaxis(small[..., :3], 2, 0).astype(np.float64, order="C")
    backdrop = _flood(planes, small[..., 3] == 255)
    if backdrop is None:
        return pixels
    reach = max(BESIDE, RINGING // factor)
    colors = _spread(backdrop, planes, reach + RIM)
    contrast = np.abs(planes - colors).max(axis=0)
    tolerance = np.maximum(LIKE, LIKE_SHARE * _grown(contrast, BESIDE))
    backdrop = _grown_within(backdrop, contrast <= tolerance, reach)
    # The rim goes only where the subject is thick, so that a chain or a letter is left.
    rim = _grown(backdrop, RIM)
    backdrop |= rim & _grown(~rim, 2 * RIM)
    pieces = label(~backdrop)
    backdrop |= (np.bincount(pieces.ravel()) <= CRUMB)[pieces]

    def enlarged(plane: np.ndarray) -> np.ndarray:
        return plane.repeat(factor, axis=0)[:height].repeat(factor, axis=1)[:, :width]

    is_like, limits = enlarged(rim), enlarged(tolerance.astype(np.uint8))
    for channel, plane in enumerate(colors):
        is_like &= np.abs(enlarged(plane.astype(np.int16)) - pixels[..., channel]) <= limits
    subject: Bytes = pixels * ~(enlarged(backdrop) | is_like)[..., None]
    return subject if subject.any() else pixels


def _flood(planes: Floats, is_opaque: Mask) -> Mask | None:
    """Return the smooth regions of the backdrop's hue that touch it at the border."""
    border = np.ones(is_opaque.shape, bool)
    border[1:-1, 1:-1] = False
    bends = _bends(planes)
    grain = float(np.median(bends[border]))
    is_smooth = is_opaque & (bends <= max(OUTLINE, GRAIN_FACTOR * min(grain, MOST_GRAIN)))
    expected, seeds = _fit_gradient(planes, border & is_smooth)
    if seeds.sum() < BORDER_SHARE * border.sum():
        return None
    lit = expected.clip(0) + TINT  # so that black has a hue too
    shaded = lit * ((planes + TINT).sum(axis=0) / lit.sum(axis=0)) - TINT
    regions = label(is_smooth & (np.abs(planes - shaded).max(axis=0) <= TINT), connectivity=1)
    flood = np.isin(regions, regions[seeds]) & (regions > 0)
    return _without_leaks(flood, np.abs(planes - expected).max(axis=0), bends)


def _without_leaks(flood: Mask, shade: Floats, bends: Floats) -> Mask:
    """Give back a grey subject that the flood entered where its shadow is of the same grey.

    It shows itself on its other sides, where only an outline parts it from the lit backdrop.
    """
    lit = flood & (shade <= LIKE)
    is_past_outline = _grown(lit, BESIDE + RIM) & ~_grown_within(lit, flood, 3 * BESIDE)
    inside = flood & is_past_outline & (shade > 2 * LIKE) & (_grown(bends, BESIDE) > SHARP * shade)
    if not inside.any():
        return flood
    from skimage.segmentation import watershed

    kept: Mask = watershed(bends, lit + 2 * inside, mask=flood) == 1
    return kept


def _bends(planes: Floats) -> Floats:
    """Return the size of the second derivative, which is small on any slope and large at any step."""
    wide = np.pad(planes, ((0, 0), (2, 2), (2, 2)), mode="edge")
    wide = wide[:, :-2] + 2 * wide[:, 1:-1] + wide[:, 2:]
    soft = (wide[..., :-2] + 2 * wide[..., 1:-1] + wide[..., 2:]) / 16
    across, down = np.diff(soft[:, 1:-1], 2, axis=2), np.diff(soft[..., 1:-1], 2, axis=1)
    bends: Floats = np.maximum(np.abs(across), np.abs(down)).max(axis=0)
    return bends


def _fit_gradient(planes: Floats, candidates: Mask) -> tuple[Floats, Mask]:
    """Return the quadratic surface that most of the candidates lie on, and those that do."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in candidates.shape), indexing="ij")
    terms = np.array([np.ones_like(x), x, y, x * y, x * x, y * y])
    places, values = terms[:, candidates], planes[:, candidates]
    weights = np.zeros((len(planes), len(terms)))
    weights[:, 0] = np.median(values, axis=1) if candidates.any() else 0
    for tolerance in FIT_TOLERANCES:
        errors = values - (weights[..., None] * places).sum(axis=1)
        fits = np.abs(errors).max(axis=0) <= tolerance
        weights += _least_squares(places[:, fits], errors[:, fits])
    seeds = candidates.copy()
    seeds[candidates] = fits
    return np.array([(terms * row[:, None, None]).sum(axis=0) for row in weights]), seeds


def _least_squares(terms: Floats, values: Floats) -> Floats:
    """Return the (channels, terms) weights that best give `values`, by elimination, which needs no BLAS."""
    system = (terms[:, None] * np.vstack([terms, values])).sum(axis=2)
    for index, row in enumerate(system):
        row[index] += 1  # keeps a term near 0 if the points do not settle it
        row /= row[index]
        system -= np.outer(system[:, index] * (np.arange(len(terms)) != index), row)
    weights: Floats = system[:, len(terms) :].T
    return weights


def _spread(backdrop: Mask, planes: Floats, steps: int) -> Floats:
    """Return the planes with the backdrop's colours carried so many steps over its edge."""
    zone, colors = backdrop.copy(), planes.copy()
    for _ in range(steps):
        for turned_zone, turned in ((zone, colors), (zone.T, colors.swapaxes(1, 2))):
            for step in (1, -1):
                known, carried = turned_zone[::step], turned[:, ::step]
                rows, columns = np.nonzero(known[:-1] & ~known[1:])
                carried[:, rows + 1, columns], known[rows + 1, columns] = carried[:, rows, columns], True
    return colors


def _grown_within(mask: Mask, bounds: Mask, steps: int) -> Mask:
    for _ in range(steps):
        mask = bounds & _grown(mask, 1)
    return mask


def _grown(plane: NDArray[Value], steps: int) -> NDArray[Value]:
    """Return the largest value within so many steps of each pixel."""
    for _ in range(steps):
        wide = np.pad(plane, 1)
        plane = reduce(np.maximum, (wide[:-2, 1:-1], wide[2:, 1:-1], wide[1:-1, :-2], wide[1:-1, 2:]), plane)
    return plane
