"""From a picture of a page to the clean page."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from quantize.arrays import Bytes, Floats, words
from quantize.color.alpha import flatten
from quantize.errors import InputError
from quantize.model import PICTURE, Page, Palette, Picture
from quantize.options.values import Color
from quantize.page.darkness import measure_darkness, measure_noise
from quantize.page.filters import cell_maxima, cell_means, dilated, interpolated, repeated
from quantize.page.inks import find_inks
from quantize.page.paper import find_paper, is_dark_board
from quantize.page.ruling import lift_ruling
from quantize.page.strokes import find_strokes
from quantize.page.washes import lift_washes

WHITE = (255, 255, 255, 255)
CELLS_A_SIDE, LEAST_HALF_CELL = 350, 2  # a cell is about as wide as a stroke: 8 pixels on A4 at 300 dpi
SAME_WASH, SAME_LINE = 32, 56  # levels within which two have one colour
MOST_TINTS = 16


def cleaned(picture: Picture, background: Color | None) -> Picture:
    """Return a still as flat paper and inks, with any pictures on it left as pictures."""
    if picture.is_animated:
        raise InputError("--document cleans still pages, and this is an animation")
    page, pixels = clean(flatten(picture.pixels.first, background or WHITE))
    inks = len(page.inks) - 1
    found = [f"{inks} ink{'s' * (inks > 1)}"] * bool(inks) + ["a picture"] * page.has_pictures
    note = f"cleaned: found {' and '.join(found) or 'a blank page'}"
    return replace(picture.changed(lambda _: pixels), page=page, notes=(*picture.notes, note))


def clean(pixels: Bytes) -> tuple[Page, Bytes]:
    """Return what is on a page, and its clean pixels."""
    shape = pixels.shape[:2]
    cell = 2 * max(round(math.sqrt(shape[0] * shape[1]) / CELLS_A_SIDE / 2), LEAST_HALF_CELL)
    light = np.ascontiguousarray(pixels[..., :3].transpose(2, 0, 1))
    cells = np.dstack([cell_means(plane, cell) for plane in light])
    if is_board := is_dark_board(cells):  # chalk is ink in the negative
        light, cells = ~light, ~cells
    paper = find_paper(cells, np.dstack([cell_maxima(cell_means(plane, 2), cell // 2) for plane in light]))
    floor, is_smoothed = measure_noise(light[1], paper.colors[..., 1], cell)
    for plane, ground in zip(light, paper.colors.transpose(2, 0, 1), strict=True):
        ground = interpolated(np.ascontiguousarray(ground), cell, shape)
        plane[:] = np.minimum(plane, ground) * np.float32(255) / ground
    in_picture = repeated(paper.pictures, cell, shape)
    photos = pixels[in_picture] if is_board else _opaque(light[:, in_picture].T)
    light |= repeated((paper.pictures | paper.surround) * np.uint8(255), cell, shape)

    indices, colors = np.zeros(shape, np.uint8), [np.full(3, 255.0)]
    for wash in lift_washes(light, paper.fills, cell):
        indices[wash.box][wash.mask] = _tint_index(colors, wash.color, 1, SAME_WASH)
    washes = len(colors) - 1
    darkness = measure_darkness(light, is_smoothed)
    lines, lifted, is_ink = lift_ruling(light, darkness, paper.surround, cell // 2)
    for line in lines:
        indices[line.places] = _tint_index(colors, line.color, 1 + washes, SAME_LINE)
    floor += dilated(lifted, 1) // 4  # a lifted line leaves a trace
    strokes = find_strokes(darkness, floor, cell, keeps_dots=is_ink)
    rulings = 0 if is_ink else len(colors) - 1 - washes
    pens, chosen = find_inks(light, strokes, cell)
    indices.ravel()[strokes.places] = len(colors) + chosen

    table = np.rint([*colors, *pens]).astype(np.uint8)
    inks = Palette.from_array(_opaque(~table if is_board else table))
    clean_pixels = inks.paint(indices)
    if len(photos):
        indices[in_picture] = PICTURE
        words(clean_pixels)[in_picture] = words(photos)
    return Page(indices, inks, washes, rulings, bool(len(photos))), clean_pixels


def _tint_index(colors: list[Floats], color: Floats, first: int, within: int) -> int:
    """Return the index of a wash's or a line's colour, which is added unless one from `first` is like it."""
    gaps = [np.abs(color - other).max() for other in colors[first:]]
    if gaps and (min(gaps) < within or len(gaps) == MOST_TINTS):
        return first + int(np.argmin(gaps))
    colors.append(color)
    return len(colors) - 1


def _opaque(colors: Bytes) -> Bytes:
    return np.ascontiguousarray(np.pad(colors, ((0, 0), (0, 1)), constant_values=255))
