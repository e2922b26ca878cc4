"""The lines of ruled and squared paper. Each is lifted off, and drawn again whole or not at all.

Ruling runs to the edge of the paper. The lines of a table or a form end before it, and are ink.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from quantize.arrays import Bytes, Floats, Mask
from quantize.page.filters import cell_maxima, dilated, opened, regions

RUN = 32  # half cells, over which a line is straight and unbroken
MOST_RISE = 5  # in a run, which is 9 degrees
WHOLE, PIECE, MARGIN = 0.4, 0.2, 0.02  # shares of the page's side
EDGE_REACH = 6  # cells from the edge of the paper, within which ruling ends
LEAST_LINES = 4  # that make a ruling
LEAST_DARKNESS, FAINT, DARKEST = 8, 42, 125
BLOCK = 8  # half cells, in each of which a line's place and darkness are measured
STEADY_BLOCKS = 17  # over which a line hardly bends
CROSSING = 1.6  # what is so many times as dark as a line is left as it is
PHASES = 4  # parts of a pixel

Places = tuple[NDArray[np.intp], NDArray[np.intp]]  # rows and columns


class Line(NamedTuple):
    color: Floats
    places: Places


class _Trace(NamedTuple):
    start: int
    middles: Floats  # the row in each column from there on, in half cells
    darkness: float
    span: float


class Ruling(NamedTuple):
    lines: list[Line]  # those to be drawn
    lifted: Bytes  # how dark all had been
    is_ink: bool


def lift_ruling(light: Bytes, darkness: Bytes, surround: Mask, half: int) -> Ruling:
    """Take ruling out of `light` and `darkness`. `surround` has the cells that are beyond the paper."""
    cells, lifted, lines = cell_maxima(darkness, half), np.zeros_like(darkness), []
    families = [list(_traces(cells)), list(_traces(np.ascontiguousarray(cells.T)))]
    is_ruled = any(sum(trace.span > WHOLE for trace in traces) >= LEAST_LINES for traces in families)
    is_ink = is_ruled and _is_table(families, surround)
    for is_down, traces in enumerate(families if is_ruled else ()):
        whole = [trace for trace in traces if trace.span > WHOLE]
        usual = (
            float(np.median([trace.darkness for trace in whole])) if len(whole) >= LEAST_LINES else FAINT / 2
        )
        planes = [each.swapaxes(-1, -2) if is_down else each for each in (light, darkness, lifted)]
        for trace in traces:
            is_piece = trace.span > PIECE or any(_continues(trace, line) for line in whole)
            is_alike = is_ink or trace.darkness < 1.5 * usual
            if trace.span <= WHOLE and not (is_piece and is_alike):  # it was drawn
                continue
            color, places = _lift(trace, planes[0], planes[1], planes[2], half)
            is_paper_edge = (
                not MARGIN < trace.middles.mean() / cells.shape[is_down] < 1 - MARGIN
                and len(whole) < LEAST_LINES
            )
            is_clear = trace.darkness > (usual / 2 if usual > FAINT else max(2 * usual, FAINT))
            if (is_ink or is_clear) and not is_paper_edge:
                lines.append(Line(color, places[::-1] if is_down else places))
    return Ruling(lines, lifted, is_ink)


def _is_table(families: list[list[_Trace]], surround: Mask) -> bool:
    """Whether most long lines have paper beyond both ends. The faintest may only have faded there."""
    is_edge = dilated(np.pad(surround[1:-1, 1:-1], 1, constant_values=True), EDGE_REACH)
    votes = []
    for traces, edge in zip(families, (is_edge, is_edge.T), strict=True):
        for start, middles, darkness, span in traces:
            if span > WHOLE:
                rows = np.clip(middles[[0, -1]].astype(np.intp) // 2, 0, len(edge) - 1)
                ends = edge[rows, [start // 2, (start + len(middles) - 1) // 2]]
                votes.append(darkness > FAINT / 2 and not ends.any())
    return 2 * sum(votes) > len(votes)


def _traces(cells: Bytes) -> Iterator[_Trace]:
    """Yield the long, thin and pale lines that run across."""
    thick = cells.copy()
    np.maximum(thick[1:], cells[:-1], out=thick[1:])
    runs = np.maximum.reduce([_along(thick, rise) for rise in range(-MOST_RISE, MOST_RISE + 1)])
    ridges = runs - opened(runs, 3)
    labels, _ = regions((ridges > LEAST_DARKNESS) & (ridges > dilated(ridges, 3) // 2))
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        rows, columns = box
        if (length := columns.stop - columns.start) > RUN:
            mask = labels[box] == number
            middles = (mask * np.arange(rows.start, rows.stop)[:, None]).sum(axis=0) / mask.sum(axis=0)
            darkness = float(np.percentile((cells[box] * mask).max(axis=0), 40))
            if darkness < DARKEST:
                yield _Trace(columns.start, _smooth(middles, 2 * RUN + 1), darkness, length / cells.shape[1])


def _continues(piece: _Trace, line: _Trace) -> bool:
    """Whether a piece lies where a line would go on, as beyond a picture."""
    slope = (line.middles[-1] - line.middles[0]) / len(line.middles)
    distance = piece.start - line.start + (len(piece.middles) - len(line.middles)) / 2
    return bool(abs(line.middles.mean() + slope * distance - piece.middles.mean()) < 3)


def _along(cells: Bytes, rise: int) -> Bytes:
    """Return for each cell the darkness that lasts for a whole run through it, at one slope."""
    cells = np.pad(cells, ((MOST_RISE + 1, MOST_RISE + 1), (0, RUN)))
    flat = cells.ravel()
    steps = [round(rise * length / RUN) * cells.shape[1] + length for length in (1, 2, 4, 8, 16)]
    for step in map(abs, steps):
        np.minimum(flat[:-step], flat[step:].copy(), out=flat[:-step])
    for step in map(abs, steps):
        np.maximum(flat[step:], flat[:-step].copy(), out=flat[step:])
    return cells[MOST_RISE + 1 : -MOST_RISE - 1, :-RUN]


def _lift(trace: _Trace, light: Bytes, darkness: Bytes, lifted: Bytes, half: int) -> tuple[Floats, Places]:
    """Divide out a line's usual cross-section, which leaves what crosses it. Return its colour and pixels."""
    height, width = darkness.shape
    columns = np.arange(trace.start * half, min((trace.start + len(trace.middles)) * half, width))
    reach = np.arange(-2 * half - 1, 2 * half + 2)[:, None]
    blocks = len(columns) // (BLOCK * half)

    def in_blocks(values: NDArray[np.generic]) -> Floats:
        cut = values[..., : blocks * BLOCK * half].astype(float)
        return np.asarray(np.median(cut.reshape(*cut.shape[:-1], blocks, -1), axis=-1))

    def spread(values: Floats) -> Floats:
        return _smooth(values.repeat(BLOCK * half), BLOCK * half + 1, len(columns))

    middles = _smooth(trace.middles.repeat(half) * half, 2 * half + 1, len(columns))
    rows = np.clip(np.rint(middles).astype(np.intp) + reach, 0, height - 1)
    sections = in_blocks(darkness[rows, columns])
    weights = np.maximum(sections - sections.max(axis=0) / 2, 0) + 1 / 1024
    shifts = (weights * reach).sum(axis=0) / weights.sum(axis=0)
    # Writing pulls both guesses aside, but only for a few blocks.
    found = in_blocks(middles) + shifts
    slope = np.median(np.diff(found)) / (BLOCK * half)
    straight = slope * np.arange(len(columns))
    middles = straight + spread(
        ndimage.median_filter(found - in_blocks(straight), STEADY_BLOCKS, mode="nearest")
    )

    rows = np.clip(np.rint(middles).astype(np.intp) + reach, 0, height - 1)
    phases = np.clip((middles - np.rint(middles) + 0.5) * PHASES, 0, PHASES - 1).astype(np.intp)
    band = np.concatenate([255 - light[:, rows, columns], darkness[rows, columns][None]])
    taken = np.empty(band.shape, np.float32)
    for phase in np.unique(phases):
        taken[..., phases == phase] = np.median(band[..., phases == phase][..., ::3], axis=2, keepdims=True)
    usual = taken[3].max(axis=0).mean() + 1
    strengths = ndimage.median_filter(in_blocks(band[3, half:-half].max(axis=0)), 3, mode="nearest")
    color = 255 - taken[:3, len(reach) // 2].mean(axis=1, dtype=float)
    thickness = max(round(np.count_nonzero(taken[3] > 0.6 * usual) / len(columns)), 1)
    taken *= spread(np.clip(strengths / usual, 0.3, 1.6)).astype(np.float32) * (band[3] < CROSSING * usual)

    left = 255 - np.minimum((255 - band) * np.float32(255) / np.maximum(255 - taken, 1), 255).astype(np.uint8)
    light[:, rows, columns], darkness[rows, columns] = 255 - left[:3], left[3]
    lifted[rows, columns] = np.maximum(lifted[rows, columns], np.minimum(taken[3], 255))
    top = np.rint(_smooth(middles, 4 * BLOCK * half + 1) - (thickness - 1) / 2).astype(np.intp)
    drawn = np.clip(top + np.arange(thickness)[:, None], 0, height - 1)
    return color, (drawn, np.broadcast_to(columns, drawn.shape))


def _smooth(values: Floats, window: int, length: int = 0) -> Floats:
    """Return the running mean, with a slope kept to both ends. The last value is repeated up to `length`."""
    values = np.pad(values, (0, max(length - len(values), 0)), "edge")[: length or None]
    sums = np.cumsum(np.pad(values, (window // 2 + 1, window // 2), "reflect", reflect_type="odd"))
    return (sums[window:] - sums[:-window]) / window
