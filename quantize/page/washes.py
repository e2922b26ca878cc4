"""Highlighter and pale fills: broad marks through which the writing shows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from quantize.arrays import Bytes, Floats, Mask
from quantize.page.filters import cell_means, closed, dilated, eroded, opened, regions, repeated
from quantize.page.paper import LEAST_LUMA, is_pale

LEAST_DARKNESS, LEAST_CHROMA = 22, 28
NARROWEST, LEAST_AREA, LEAST_WHITE = 2, 200, 20  # in half cells; the first is a radius
DARK_WRITING = 0.85  # a pen leaves less of a box's light in some channel


class Wash(NamedTuple):
    color: Floats
    box: tuple[slice, slice]
    mask: Mask  # within the box


def lift_washes(light: Bytes, fills: Mask, cell: int) -> list[Wash]:
    """Return the washes, and take them out of the (3, height, width) `light`, leaving what is written."""
    half, washes = cell // 2, []
    small = np.stack([cell_means(plane, half) for plane in light])
    darkest, lightest = small.min(axis=0), small.max(axis=0)
    is_marked, in_fill = darkest < 255 - LEAST_DARKNESS, repeated(dilated(fills, 2), 2, darkest.shape)
    is_marked &= ~_with_white_writing(opened(is_marked, NARROWEST), small)
    is_tinted = (lightest - darkest > LEAST_CHROMA) & (lightest > LEAST_LUMA) & ~in_fill
    # Highlighters that touch are told apart by the channel that each takes most of.
    for seeds in (in_fill, *(closed(is_tinted & (plane == darkest), NARROWEST) for plane in small)):
        labels, _ = regions(opened(is_marked & seeds, NARROWEST))
        for number, box in enumerate(ndimage.find_objects(labels), 1):
            box = tuple(slice(max(span.start - 3, 0), span.stop + 3) for span in box)
            area = labels[box] == number
            if area.sum() < LEAST_AREA:
                continue
            colors = np.stack([closed(plane[box], 1)[area] for plane in small], 1)
            color = np.median(colors, axis=0)
            is_wash = seeds is in_fill or _is_highlight(color, colors, area, lightest[box])
            if is_wash and is_pale(color):
                rows, columns = (slice(span.start * half, span.stop * half) for span in box)
                washes.append(Wash(color, (rows, columns), _lift(light[:, rows, columns], area, color, half)))
                is_marked[box] &= ~area
    return washes


def _with_white_writing(is_broad: Mask, light: Bytes) -> Mask:
    """Return the boxes with only white writing. They are ink, since the letters would go with a wash."""
    found, (labels, _) = np.zeros_like(is_broad), regions(is_broad)
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        if (area := labels[box] == number).sum() >= LEAST_AREA:
            inside = eroded(np.pad(ndimage.binary_fill_holes(area), 1), NARROWEST)[1:-1, 1:-1]
            planes = light[:, box[0], box[1]]
            color, within = np.median(planes[:, area], axis=1), planes[:, inside]
            is_white = within.min(axis=0) > color.min() + max((255 - color.min()) / 3, LEAST_DARKNESS)
            if is_white.sum() > LEAST_WHITE and (within > DARK_WRITING * color[:, None]).all():
                found[box] |= area
    return found


def _is_highlight(color: Floats, colors: Bytes, area: Mask, lightest: Bytes) -> bool:
    """Whether an area is of one colour, and either written over or broader than a marker's stroke."""
    is_even = np.median(np.abs(colors - color).max(axis=1)) < (255 - color.min()) / 6
    is_written = (lightest[area] < 0.75 * color.max()).mean() > 0.02
    return bool(
        is_even and np.ptp(color) > LEAST_CHROMA and (is_written or eroded(area, 2 * NARROWEST).any())
    )


def _lift(light: Bytes, area: Mask, color: Floats, half: int) -> Mask:
    """Divide a wash out of the pixels around its `area`, and return those that it covers."""
    deepest, palest = int(color.argmin()), int(color.argmax())
    near = repeated(dilated(area, 3), half, light.shape[1:])
    is_dark = light[deepest] < (255 + color[deepest]) / 2
    if np.ptp(color) > LEAST_CHROMA:
        # A highlighter is uneven and its edge is soft, so the hue of each pixel says how much lies on it.
        hue = 1 - light[deepest] / np.maximum(light[palest], 1).astype(np.float32)
        amount = np.clip(hue / np.float32(1 - color[deepest] / color[palest]), 0, 1.4) * near
        mask = closed(opened(is_dark & (amount > 0.5), 1), 2 * half) & is_dark
        amount = np.where(eroded(mask, half) & (light[palest] < 0.75 * color[palest]), 1, amount)
    else:
        mask = opened(is_dark & near, half)
        amount = dilated(mask, 2)
    for plane, level in zip(light, color, strict=True):
        plane[:] = np.minimum(plane / np.maximum(1 - amount * np.float32(1 - level / 255), 0.1), 255)
    # A JPEG's colour is too coarse for letters, so those under the wash would keep its hue.
    np.maximum(light[deepest], np.delete(light, deepest, 0).min(axis=0), out=light[deepest], where=mask)
    return np.asarray(mask)
