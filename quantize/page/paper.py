"""The colour of the bare paper under each part of a page, and the parts that are no paper."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np
from scipy import ndimage

from quantize.arrays import Bytes, Floats, Mask
from quantize.page.filters import Plane, closed, dilated, eroded, gradient, opened, regions

WIDEST_STROKE, NARROWEST_FIGURE, WIDEST_FIGURE = 7, 3, 80  # radii, in cells
EDGE = 0.15  # the change of light over three cells that a soft shadow stays under
LEAST_SHADOW_AREA, DEEPEST_SHADOW, SHADOW_TINT = 0.005, 0.25, 0.2
SHARP = 0.55  # a figure's edge makes this share of its step within three cells of nine
COVERED = 0.9  # a figure leaves less of the paper's light
LEAST_PICTURE, NARROWEST_PICTURE = 225, 5  # an area in cells that is more than a punched hole, and a radius
LEAST_LUMA = 140  # of a mark that writing shows through
FLAT_SPREAD, FLAT_SHARE = 0.06, 0.85  # a fill has this share of its cells so near to one colour
DETAIL_LEVELS, LEAST_DETAIL, BUSY_SHARE = 50, 40, 0.05  # a contrast, and how many cells have it
LEAST_BARE = 0.3  # with less bare paper, the whole page is a picture
WRITTEN_SHARE = 0.005  # a dark fill with more writing on it stays a picture
LIGHTEST_BOARD = 140
GRAIN, WRITING = 0.04, 0.1  # changes of light over three cells
LEAST_GRAINY, LEAST_SHEET = 0.9, 0.01  # shares of the border and of the image


class Paper(NamedTuple):
    """The paper's colour, and what covers or surrounds it. Each array has an item for each cell."""

    colors: Bytes  # (rows, columns, 3)
    pictures: Mask
    fills: Mask  # broad areas of one colour
    surround: Mask  # what the page lies on


def is_dark_board(cells: Bytes) -> bool:
    """Whether the marks are lighter than what they are written on, as chalk is."""
    grey = cells.max(axis=2)
    if np.median(grey) > LIGHTEST_BOARD:
        return False
    sample = grey[::2, ::2]
    marks = sample.astype(np.int64) - ndimage.median_filter(sample, WIDEST_STROKE)
    return bool((marks * marks * marks).sum() > 0)


def find_paper(cells: Bytes, lightest: Bytes) -> Paper:
    """Tell the paper from all else, by the (rows, columns, 3) mean and lightest colours of a page's cells."""
    ground, between_strokes = _without_marks(cells, WIDEST_STROKE), closed(lightest, 1)
    is_paper = _lit_paper(ground)
    nothing = np.zeros_like(is_paper)
    all_picture = Paper(np.full_like(cells, 255), ~nothing, nothing, nothing)
    if not is_paper.any():
        return all_picture
    # A shadow has the paper's hue and a soft edge.
    is_sharp = dilated(_range(between_strokes, 1), 1) > SHARP * _range(between_strokes, 4)
    other = opened(~is_paper, WIDEST_STROKE - 1)
    is_unlike = ~_is_like(ground / np.maximum(np.median(ground[is_paper], axis=0), 1))
    other = _outlined(other, is_sharp) | opened(other & is_unlike, NARROWEST_FIGURE)
    desk = _grainy_desk(cells, between_strokes, is_paper)
    other, is_paper = other | desk, is_paper & ~desk
    is_dark = opened(np.asarray((lightest < 0.7 * ground).any(axis=2)), 1)
    surround, at_border = _surround(other, cells, is_dark, desk, is_unlike)

    unmarked = np.maximum(_without_marks(between_strokes * ~desk[..., None], WIDEST_FIGURE), 1)
    light = between_strokes / unmarked
    covered = opened((light.min(axis=2) < COVERED) & ~surround, NARROWEST_FIGURE)
    figures = _outlined(covered, is_sharp) | (other & ~surround)
    fills, pictures = _fills_and_pictures(figures, light, cells.max(axis=2) / unmarked.max(axis=2))
    pictures |= at_border

    is_bare = is_paper & ~pictures & (gradient(between_strokes) < 0.05 * ground + 2).all(axis=2)
    hidden = dilated(pictures | fills, 3)
    if is_bare.sum() <= LEAST_BARE * (~surround | pictures).sum() or not (is_paper & ~hidden).any():
        return all_picture
    in_fold = dilated(covered & ~figures, NARROWEST_FIGURE)  # a shadow as narrow as a stroke
    # Eroded, so that the dark side of an edge is not taken for a stroke.
    colors = eroded(np.where(in_fold[..., None], np.minimum(ground, between_strokes), ground), 1)
    colors = _continued(colors, is_paper & ~hidden, hidden)
    return Paper(np.maximum(colors, 1), dilated(pictures, 2), fills, surround)


def _grainy_desk(cells: Bytes, between_strokes: Bytes, is_paper: Mask) -> Mask:
    """Return what lies all around the page in the paper's colour, and differs from it only by its grain."""
    is_smooth = _range(between_strokes, 1) < GRAIN * between_strokes.max(axis=2) + 2
    desk = np.ones_like(is_paper)
    for box, area in _areas(opened(is_smooth, NARROWEST_FIGURE)):
        if area.mean() > LEAST_SHEET:  # with the writing that reaches its edge
            desk[box] &= ~_spanned(area[box])
    desk = eroded(desk, 2)
    if _border(desk).mean() < LEAST_GRAINY or is_paper[desk].mean() < 0.5:
        return np.zeros_like(desk)
    # Grain runs one way. Writing and a photo's detail are narrow both ways, and must be on the page alone.
    green = cells[..., 1]
    around = np.minimum(*(ndimage.grey_closing(green, size) for size in ((1, 5), (5, 1))))
    is_written = green < (1 - WRITING) * around
    return desk & bool(is_written[desk].sum() < LEAST_DETAIL < is_written[~desk].sum())


def _surround(other: Mask, cells: Bytes, is_dark: Mask, desk: Mask, is_unlike: Mask) -> tuple[Mask, Mask]:
    """Return what is no paper and reaches the border, and the parts of that with something on them."""
    surround, pictures = np.zeros_like(other), np.zeros_like(other)
    has_detail = ((closed(cells, 2) - opened(cells, 2)).max(axis=2) > DETAIL_LEVELS) & ~desk
    # White letters on a dark band look like paper with dark marks, until the band is followed around them.
    for _, area in _areas(other | is_dark):
        if _is_at_border(area & other):
            whole = closed(area, WIDEST_STROKE)
            details = has_detail & eroded(whole, 3)
            if details.sum() > LEAST_DETAIL:
                is_busy = details.sum() > BUSY_SHARE * whole.sum()
                pictures |= whole if is_busy else whole & dilated(details, 2 * WIDEST_STROKE)
            pictures |= _banners(area & other, cells, is_unlike)
            surround |= dilated(area & other, 1)
    return surround, pictures


def _banners(surround: Mask, cells: Bytes, is_unlike_paper: Mask) -> Mask:
    """Return the parts of a surround that have neither its colour nor the paper's, and lie within it."""
    color = np.maximum(np.median(_border(cells)[_border(surround)], axis=0), 1)
    is_unlike = ~_is_like(cells / color) & (np.abs(cells - color).max(axis=2) > DETAIL_LEVELS)
    banners = np.zeros_like(surround)
    for _, area in _areas(opened(surround & is_unlike & is_unlike_paper, NARROWEST_FIGURE)):
        if not _is_at_border(area):
            banners |= area
    return banners


def _fills_and_pictures(figures: Mask, light: Floats, mean_light: Floats) -> tuple[Mask, Mask]:
    """Sort figures by the share of the paper's light that they have between strokes, and with them."""
    fills, pictures = np.zeros_like(figures), np.zeros_like(figures)
    for box, area in _areas(figures):
        if not (inside := eroded(area, 2)).any():
            continue
        color = np.median(light[inside], axis=0)
        is_flat = (np.abs(light[inside] - color).max(axis=1) < FLAT_SPREAD).mean() > FLAT_SHARE
        is_written = (mean_light[inside] < color.max() - DETAIL_LEVELS / 255).mean() > WRITTEN_SHARE
        if is_flat and (is_pale(255 * color) or not is_written):
            fills |= area
        elif is_flat or (area.sum() > LEAST_PICTURE and eroded(area, NARROWEST_PICTURE).any()):
            pictures[box] |= _spanned(area[box])  # with its parts as light as paper
    return fills, pictures


def _spanned(mask: Mask) -> Mask:
    """Fill each row and each column from its first cell to its last."""
    reached = np.logical_or.accumulate
    down, across = (
        reached(mask, axis) & np.flip(reached(np.flip(mask, axis), axis), axis) for axis in (0, 1)
    )
    return down | across


def _outlined(mask: Mask, is_sharp: Mask) -> Mask:
    """Return the regions most of whose outline is sharp."""
    labels, count = regions(mask)
    outline = mask & ~eroded(mask, 1)
    votes = np.bincount(labels[outline], is_sharp[outline] - 0.5, count + 1)
    return mask & (votes >= 0)[labels]


def _range(cells: Bytes, radius: int) -> Bytes:
    return np.asarray((dilated(cells, radius) - eroded(cells, radius)).max(axis=2))


def _is_like(light: Floats) -> Mask:
    """Whether colours, as shares of the paper's, could be the paper in other light."""
    is_grey = np.ptp(light, axis=-1) < SHADOW_TINT * light.max(axis=-1)
    return np.asarray(is_grey & (light.min(axis=-1) > DEEPEST_SHADOW))


def is_pale(color: Floats) -> bool:
    return bool(0.3 * color[0] + 0.59 * color[1] + 0.11 * color[2] > LEAST_LUMA)


def _without_marks(cells: Bytes, radius: int) -> Bytes:
    """Remove what is dark and narrow. A shadow that comes in from the side stays, with its edge in place."""
    padded = np.pad(cells, ((radius, radius), (radius, radius), (0, 0)), "edge")
    return closed(padded, radius)[radius:-radius, radius:-radius]


def _lit_paper(ground: Bytes) -> Mask:
    """Return the main area that has no edge in it, with those that are the same paper in other light."""
    is_even = (gradient(ground) <= EDGE * ground.max(axis=2, keepdims=True) + 2).all(axis=2)
    labels, count = regions(is_even)
    if not count:
        return np.asarray(is_even)
    areas = np.bincount(labels.ravel())
    sums = np.stack([np.bincount(labels.ravel(), ground[..., channel].ravel()) for channel in range(3)], 1)
    means = sums / np.maximum(areas, 1)[:, None] + 1
    main = 1 + int((areas * np.square(means.min(axis=1)))[1:].argmax())
    light = means / means[main]
    is_like = _is_like(light) & (areas > LEAST_SHADOW_AREA * labels.size)
    is_like[0] = False
    # A shadow comes in from the side. Only glare lies in the midst of the paper.
    is_enclosed = ndimage.binary_fill_holes(labels == main)
    is_paper: Mask = is_like[labels] & (~is_enclosed | (light.min(axis=1) >= 1)[labels])
    return is_paper


def _areas(mask: Mask) -> Iterator[tuple[tuple[slice, slice], Mask]]:
    """Yield the box and the mask of each region that is large enough to be a figure."""
    labels, _ = regions(mask)
    sizes = np.bincount(labels.ravel())
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        if sizes[number] >= (2 * NARROWEST_FIGURE + 1) ** 2:
            yield box, labels == number


def _is_at_border(area: Mask) -> bool:
    return bool(_border(area).any())


def _border(cells: Plane) -> Plane:
    return cast("Plane", np.concatenate([cells[0], cells[-1], cells[:, 0], cells[:, -1]]))


def _continued(colors: Bytes, known: Mask, covered: Mask) -> Bytes:
    """Give the covered cells the colour of the paper around them."""
    if not covered.any():
        return colors
    nearest = ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True)
    window = 2 * WIDEST_STROKE + 1
    return np.where(
        covered[..., None], ndimage.uniform_filter(colors[tuple(nearest)], (window, window, 1)), colors
    )
