"""The colour of the bare paper under each part of a page, and the parts that are no paper."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from quantize.arrays import Bytes, Mask
from quantize.page.filters import closed, dilated, eroded, gradient, opened, regions

WIDEST_MARK = 7  # a radius in cells. What is wider is a shadow, a fill, a picture or the table.
EDGE = 0.15  # the change of light over three cells that a soft shadow stays under
LEAST_SHADOW_AREA, DEEPEST_SHADOW, SHADOW_TINT = 0.005, 0.25, 0.2
FLAT_LEVELS, FLAT_SHARE = 14, 0.85  # a fill has this share of its cells so near to one colour
DETAIL_LEVELS, DETAIL_SHARE = 50, 0.02  # a table has fewer cells with such contrast
FILLS_ITS_BOX = 0.55  # then a picture is taken for a rectangle, with parts as light as paper
LIGHTEST_BOARD = 140


class Paper(NamedTuple):
    """Each array has an item for each cell."""

    colors: Bytes  # (rows, columns, 3)
    pictures: Mask
    fills: Mask  # wide areas of one colour
    surround: Mask  # what the page lies on


def is_dark_board(cells: Bytes) -> bool:
    """Whether the marks are lighter than what they are written on, as chalk is."""
    grey = cells.max(axis=2)
    if np.median(grey) > LIGHTEST_BOARD:
        return False
    sample = grey[::2, ::2]
    marks = sample.astype(np.int64) - ndimage.median_filter(sample, WIDEST_MARK)
    return bool((marks * marks * marks).sum() > 0)


def find_paper(cells: Bytes) -> Paper:
    """Tell the paper from all else in the (rows, columns, 3) mean colours of a page's cells."""
    ground = closed(cells, WIDEST_MARK)  # which removes the writing, and leaves a shadow's edge in its place
    is_paper = _bare_paper(ground)
    colors = eroded(ground, 1)  # so that the dark side of an edge is not taken for a stroke
    pictures, fills, surround = (np.zeros(is_paper.shape, bool) for _ in range(3))
    labels, _ = regions(opened(~is_paper, WIDEST_MARK - 1))
    has_detail = gradient(cells).max(axis=2) > DETAIL_LEVELS
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        area = labels == number
        inside = eroded(area, 3)
        is_at_border = area[[0, -1]].any() or area[:, [0, -1]].any()
        if is_at_border and has_detail[inside].mean() < DETAIL_SHARE:
            surround |= dilated(area, 1)
        elif not is_at_border and _is_flat(ground[inside]):
            fills |= area
        elif area[box].mean() > FILLS_ITS_BOX:
            pictures[box] = True
        else:
            pictures |= area
    pictures, covered = dilated(pictures, 1), dilated(pictures | fills, 2)
    if covered.any() and (known := is_paper & ~covered).any():
        nearest = ndimage.distance_transform_edt(~known, return_distances=False, return_indices=True)
        around = ndimage.uniform_filter(colors[tuple(nearest)], (4 * WIDEST_MARK + 1,) * 2 + (1,))
        colors = np.where(covered[..., None], around, colors)
    elif covered.any():
        colors = np.full_like(colors, 255)
    return Paper(np.maximum(colors, 1), pictures, fills, surround)


def _bare_paper(ground: Bytes) -> Mask:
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
    is_like = (light.min(axis=1) > DEEPEST_SHADOW) & (np.ptp(light, axis=1) < SHADOW_TINT * light.max(axis=1))
    is_like &= areas > LEAST_SHADOW_AREA * labels.size
    is_like[0] = False
    # A shadow comes in from the side. Only glare lies in the midst of the paper.
    is_enclosed = ndimage.binary_fill_holes(labels == main)
    is_paper: Mask = is_like[labels] & (~is_enclosed | (light.min(axis=1) >= 1)[labels])
    return is_paper


def _is_flat(colors: Bytes) -> bool:
    return bool((np.abs(colors - np.median(colors, axis=0)).max(axis=1) < FLAT_LEVELS).mean() > FLAT_SHARE)
