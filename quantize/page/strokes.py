"""Which pixels are written on. What shows through from the back is faint and soft, and pencil only faint."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize.arrays import Bytes, Floats, Labels, Mask
from quantize.page.filters import blurred, cell_maxima, dilated, eroded, gradient, opened, regions, repeated

Places = NDArray[np.intp]  # of pixels, counted row by row

LEAST_DARKNESS, NOISE_MARGIN = 14, 4  # of a stroke's edge: in levels, and in deviations of the paper's grain
LEAST_PEAK = 1.8  # the middle of a faint stroke is so much darker than that
FAINT, SURE = 60, 115  # show-through is seldom darker than the first, and never than the second
LEAST_SHARPNESS = (35, 60, 90), (0.9, 0.85, 0.6)  # for each darkness, as a share of the darkest ink's
USUAL_SHARPNESS = 0.66  # the slope of an outline over the darkness, for a page on which all is faint
NEIGHBOURHOOD, HEARSAY = 6, 25  # in cells: the side of a square, and the outline that its verdict counts for
SMOOTHED_FROM = 6  # the size of a cell, from which a pixel is finer than any writing
LONELY = 5  # cells


class Strokes(NamedTuple):
    """Each array has an item for each pixel of ink."""

    places: Places
    marks: Labels  # the number of the connected mark that it is part of
    depths: Bytes  # the darkness of the middle of its stroke; within a broad mark, its own
    is_core: Mask


def find_strokes(darkness: Bytes, floor: Bytes, cell: int) -> Strokes:
    """`floor` is the darkness that noise may have at each pixel."""
    peaks = dilated(darkness, max(cell // 2 - 1, 2))
    is_marked = (darkness > peaks // 2 - peaks // 16) & (darkness > floor)
    _drop_show_through(is_marked, darkness, peaks, floor, cell)
    places, marks = _without_specks(is_marked, cell)
    own = darkness.take(places)
    depths = np.where(
        opened(is_marked, cell + 1).take(places) & eroded(is_marked, 2).take(places), own, peaks.take(places)
    )
    return Strokes(places, marks, depths, own > 0.85 * depths)


def measure_darkness(light: Bytes, paper: Bytes, cell: int) -> tuple[Bytes, Bytes]:
    """Return each pixel's darkness beyond the paper's own, and the most that noise would give it.

    `light` is (3, height, width), with white paper. `paper` is how bright each cell's paper had been.
    """
    # Green has the detail, which a JPEG's colour lacks. The darkest channel finds a yellow pen too.
    darkness: Bytes = 255 - (light[1] >> 1) - (light.min(axis=0) >> 1)
    darkness = blurred(darkness) if cell >= SMOOTHED_FROM else darkness
    sample = darkness[::5, ::5]
    usual = np.uint8(min(np.median(sample), 2 * LEAST_DARKNESS))
    steps = np.abs(sample[:, 1:].astype(np.int16) - sample[:, :-1])
    noise = np.percentile(steps, 60) / 1.2 if steps.size else 0
    in_shadow = np.maximum(np.median(paper) / paper, 1)  # where the noise was raised with the light
    floors = np.clip(NOISE_MARGIN * noise * in_shadow, LEAST_DARKNESS, SURE).astype(np.uint8)
    return np.maximum(darkness, usual) - usual, repeated(floors, cell, darkness.shape)


def _drop_show_through(is_marked: Mask, darkness: Bytes, peaks: Bytes, floor: Bytes, cell: int) -> None:
    """Unmark each faint mark whose outline is softer than that of the page's darkest ink."""
    places = np.flatnonzero(is_marked)
    peak, slope = peaks.take(places), gradient(darkness).take(places)
    # Beside something darker, the slope is not the mark's own.
    is_outline = ~eroded(is_marked, 1).take(places) & (dilated(peaks, 2).take(places) < 1.5 * peak)
    if not is_outline.any():
        return
    top = np.percentile(peak[is_outline], 98)
    is_dark = is_outline & (peak >= min(0.6 * top, SURE))
    sharpness = slope[is_dark].sum() / peak[is_dark].sum()
    sharpness = sharpness if top > FAINT else max(sharpness, USUAL_SHARPNESS)
    spare = (slope / peak / sharpness - np.interp(peak, *LEAST_SHARPNESS)) * is_outline

    # Faint and darker marks are judged apart, since they touch. A small one is judged with its neighbours.
    for is_in_tier in (peak <= FAINT, (peak > FAINT) & (peak <= SURE)):
        tier, in_tier = places[is_in_tier], np.zeros_like(is_marked)
        in_tier.ravel()[tier] = True
        marks = regions(in_tier)[0].take(tier)
        own, evidence = spare[is_in_tier], is_outline[is_in_tier]
        rows, columns = (each // (NEIGHBOURHOOD * cell) for each in np.divmod(tier, is_marked.shape[1]))
        around = _sums_around(rows, columns, own) / (_sums_around(rows, columns, evidence) + 1)
        areas = np.maximum(np.bincount(marks), 1)
        is_sharp = np.bincount(marks, own) + HEARSAY * cell * np.bincount(marks, around) / areas > 0
        is_clear = np.bincount(marks, peak[is_in_tier] - LEAST_PEAK * floor.take(tier)) > 0
        is_marked.ravel()[tier] = (is_sharp & is_clear)[marks]


def _sums_around(rows: Places, columns: Places, values: NDArray[Any]) -> Floats:
    """Return for each value the sum of those in its square and the eight around it."""
    height, width = rows.max(initial=0) + 3, columns.max(initial=0) + 3
    sums = np.bincount((rows + 1) * width + columns + 1, values, height * width).reshape(height, width)
    sums = sums[:-2] + sums[1:-1] + sums[2:]
    return np.asarray((sums[:, :-2] + sums[:, 1:-1] + sums[:, 2:])[rows, columns], float)


def _without_specks(is_marked: Mask, cell: int) -> tuple[Places, Labels]:
    """Return the pixels and their marks. A dot is a speck only if it is tiny, or far from all else."""
    places = np.flatnonzero(is_marked)
    marks = regions(is_marked)[0].take(places)
    areas = np.bincount(marks)[marks]
    is_seen = areas > cell * cell // 20
    places, marks, areas = places[is_seen], marks[is_seen], areas[is_seen]
    rows, columns = (each // cell for each in np.divmod(places, is_marked.shape[1]))
    highest = np.zeros(cell_maxima(is_marked, cell).shape, np.int32)
    lowest = np.full_like(highest, np.iinfo(np.int32).min)
    np.maximum.at(highest, (rows, columns), marks)
    np.maximum.at(lowest, (rows, columns), -marks)
    has_company = (dilated(highest, LONELY) != -dilated(lowest, LONELY))[rows, columns]
    is_kept = (areas > cell * cell) | (np.bincount(marks, has_company) > 0)[marks]
    return places[is_kept], marks[is_kept]
