"""Which pixels are written on. What shows through from the back is faint and soft, and pencil only faint."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Bytes, Floats, Labels, Mask
from quantize.page.filters import closed, dilated, eroded, gradient, opened, regions

Places = NDArray[np.intp]  # of pixels, counted row by row

CORE = 0.85  # the middle of a stroke has this share of its peak, which the flank of a darker one lacks
LEAST_PEAK = 1.8  # and is so many times as dark as noise
FAINT, SURE = 60, 115  # show-through is seldom darker than the first, and never than the second
PALE_WRITING = 140
LEAST_LIGHT = 36  # levels by which light writing stands out from a dark box, unlike the box's grain
# Sharpness is the slope of an outline over the darkness within it.
LEAST_SHARPNESS = (35, 60, 90), (0.9, 0.85, 0.6)  # for each darkness, as a share of the darkest ink's
USUAL_SHARPNESS = 0.66  # for a page on which all is faint
# The rest are in cells. A mark's neighbours and the whole page count for so much of its own outline.
NEIGHBOURHOOD, NEIGHBOURS_WEIGHT, PAGE_WEIGHT = 6, 25, 12
SPECK_DISTANCE = 5  # a dot with nothing else within this distance is a speck


class Strokes(NamedTuple):
    """The pixels of ink. Each array has an item for each of them."""

    places: Places
    marks: Labels  # the number of the connected mark that it is part of
    depths: Bytes  # the darkness of the middle of its stroke; within a broad mark, its own


def find_strokes(darkness: Bytes, floor: Bytes, cell: int, keeps_dots: bool) -> Strokes:
    """Return the ink that is darker than noise's `floor`. With `keeps_dots`, as in a table, specks stay."""
    peaks = dilated(darkness, max(cell // 2 - 1, 2))
    # A stroke ends about half way up, but blur has lowered the hairlines and filled the gaps.
    ridges = np.minimum(darkness - opened(darkness, 1), peaks // 8)
    gaps = np.minimum(closed(darkness, 1) - darkness, peaks // 6)
    is_marked = (darkness > peaks // 2 - peaks // 16 - ridges + gaps) & (darkness > floor)
    is_marked &= ~_light_writing(darkness, opened(is_marked, cell + 1), cell)
    places = np.flatnonzero(is_marked)
    is_soft, is_proven = _judge(is_marked, places, darkness, peaks, floor, cell)
    is_marked.ravel()[places[is_soft]] = False
    places, is_proven = places[~is_soft], is_proven[~is_soft]
    marks = regions(is_marked)[0].take(places)
    is_written = (np.bincount(marks, is_proven) > 0)[marks]
    places, marks = _without_specks(places[is_written], marks[is_written], darkness.shape, cell, keeps_dots)
    is_broad = opened(is_marked, cell + 1).take(places) & eroded(is_marked, 2).take(places)
    return Strokes(places, marks, np.where(is_broad, darkness.take(places), peaks.take(places)))


def _light_writing(darkness: Bytes, is_broad: Mask, cell: int) -> Mask:
    """Return the light strokes on broad marks. Blur leaves thin ones far darker than the paper."""
    light = closed(darkness, cell // 2) - darkness
    peaks = dilated(light, 2)
    return (light > peaks // 2) & (peaks > LEAST_LIGHT) & closed(is_broad, 3 * cell)


def _judge(
    is_marked: Mask, places: Places, darkness: Bytes, peaks: Bytes, floor: Bytes, cell: int
) -> tuple[Mask, Mask]:
    """Return which places are show-through, and which are surely writing. Others go with what they touch."""
    peak, slope = peaks.take(places), gradient(darkness).take(places)
    is_soft, is_proven = np.zeros(len(places), bool), peak > SURE
    # Beside something darker, the slope is not the mark's own.
    is_outline = ~eroded(is_marked, 1).take(places) & (dilated(peaks, 2).take(places) < 1.5 * peak)
    if not is_outline.any():
        return is_soft, is_proven
    top = np.percentile(peak[is_outline], 98)
    is_dark = is_outline & (peak >= min(0.6 * top, SURE))
    sharpness = max(slope[is_dark].sum() / peak[is_dark].sum(), USUAL_SHARPNESS if top <= FAINT else 0.01)
    # Where all the writing is pale, so is what shows through.
    weight = peak * (max(PALE_WRITING / top, 1) if top > FAINT else 1.0)
    spare = (slope / peak / sharpness - np.interp(weight, *LEAST_SHARPNESS).round(6)) * is_outline

    # The more that shows through on a page, the more a pale mark has to prove.
    is_faint = weight <= FAINT
    softness = max(-spare[is_faint].sum() / (np.count_nonzero(is_outline & is_faint) + 1), 0)
    doubts = PAGE_WEIGHT * cell * softness * np.clip((SURE - weight) / (SURE - FAINT), 0, 1)
    is_core = darkness.take(places) > np.maximum(CORE * peak, LEAST_PEAK * floor.take(places))

    # Faint and darker marks are judged apart, since they touch.
    for in_tier, margin in ((is_faint, cell), (~is_faint & ~is_proven, 0)):
        tier, own, mask = places[in_tier], spare[in_tier], np.zeros_like(is_marked)
        mask.ravel()[tier] = True
        marks = regions(mask)[0].take(tier)
        rows, columns = (each // (NEIGHBOURHOOD * cell) for each in np.divmod(tier, mask.shape[1]))
        outlines = _sums_around(rows, columns, is_outline[in_tier]) + 4 * cell
        others = NEIGHBOURS_WEIGHT * cell * _sums_around(rows, columns, own) / outlines - doubts[in_tier]
        areas = np.maximum(np.bincount(marks), 1)
        verdicts = np.bincount(marks, own) + np.bincount(marks, others) / areas
        is_soft[in_tier] = (verdicts < 0)[marks]
        is_proven[in_tier] = ((verdicts >= margin) & (np.bincount(marks, is_core[in_tier]) > areas / 16))[
            marks
        ]
    return is_soft, is_proven


def _sums_around(rows: Places, columns: Places, values: NDArray[Any]) -> Floats:
    """Return for each value the sum of those in its square and the eight around it."""
    height, width = rows.max(initial=0) + 3, columns.max(initial=0) + 3
    sums = np.bincount((rows + 1) * width + columns + 1, values, height * width).reshape(height, width)
    sums = sums[:-2] + sums[1:-1] + sums[2:]
    return np.asarray((sums[:, :-2] + sums[:, 1:-1] + sums[:, 2:])[rows, columns], float)


def _without_specks(
    places: Places, marks: Labels, shape: tuple[int, ...], cell: int, keeps_dots: bool
) -> tuple[Places, Labels]:
    """Drop the dots that are tiny, or far from all else. That of an i or a number has a neighbour."""
    areas = np.bincount(marks)[marks]
    is_seen = areas > cell * cell // 20
    places, marks, areas = places[is_seen], marks[is_seen], areas[is_seen]
    if keeps_dots:
        return places, marks
    rows, columns = (each // cell for each in np.divmod(places, shape[1]))
    highest = np.zeros((shape[0] // cell + 1, shape[1] // cell + 1), np.int32)
    lowest = np.full_like(highest, np.iinfo(np.int32).max)
    np.maximum.at(highest, (rows, columns), marks)
    np.minimum.at(lowest, (rows, columns), marks)
    has_company = (dilated(highest, SPECK_DISTANCE) != eroded(lowest, SPECK_DISTANCE))[rows, columns]
    is_kept = (areas > cell * cell) | (np.bincount(marks, has_company) > 0)[marks]
    return places[is_kept], marks[is_kept]
