"""Android's nine-patch images, whose outermost pixels are instructions that its build refuses if inexact."""

from __future__ import annotations

import os
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from quantize.arrays import Bytes, words
from quantize.color.histogram import count_colors
from quantize.errors import InputError
from quantize.model import Box, Frame, Palette, Picture
from quantize.options.lattice import rounded
from quantize.options.values import Bits, Color
from quantize.read.crop import cropped, with_part
from quantize.read.decode import Source
from quantize.read.resize import Framing, resize_pixels, resized, with_size
from quantize.remap.exact import look_up
from quantize.remap.strips import Held
from quantize.support.stream import Stream

SUFFIX = ".9.png"
MOST_COLORS = 4  # clear or white, black and red; a compiled nine-patch has no such border


class Border(NamedTuple):
    colors: tuple[Color, ...]
    pixels: Bytes  # of the whole image

    def held(self, palette: Palette) -> Held:
        held = look_up(self.pixels, palette).astype(np.int16)
        held[1:-1, 1:-1] = -1
        return held


def source_name(source: Source) -> str:
    """Return the path of a source, or nothing if it has none."""
    return (
        os.fspath(source) if isinstance(source, str | os.PathLike) else str(getattr(source, "filename", ""))
    )


def is_named_nine_patch(source: Source) -> bool:
    return source_name(source).lower().endswith(SUFFIX)


def nine_patch_border(source: Source, picture: Picture, bits: Bits) -> Border | None:
    """Return a nine-patch's border, rounded to `bits`, or None for any other image."""
    if not (is_named_nine_patch(source) and (border := _border(picture))):
        return None
    from quantize.palette.confined import on_lattice

    colors = dict.fromkeys(rounded(color, bits) for color in border.colors)
    return Border(tuple(colors), on_lattice(border.pixels, bits))


def cropped_nine_patch(picture: Picture, box: Box) -> Picture:
    """Keep a box, whose outermost pixels give way to the border's marks for the rows and columns inside."""
    if not (border := _border(picture)):
        return cropped(picture, box)
    rows, columns = ([0, *range(side.start + 1, side.stop - 1), -1] for side in box.area)
    marks = words(border.pixels) != words(border.pixels)[0, 0]
    if any(edge.any() and not edge[kept].any() for edge, kept in ((marks[0], columns), (marks[:, 0], rows))):
        raise InputError("the box of --crop leaves out all that stretches, and a nine-patch needs some")
    return with_part(
        picture, Box(0, 0, len(rows), len(columns)), lambda values: values[np.ix_(rows, columns)]
    )


def resized_nine_patch(picture: Picture, to: Framing) -> Picture:
    """Resize what lies within the border, and move the border's marks with it."""
    if (to.width, to.height) == (picture.width, picture.height) or not (border := _border(picture)):
        return resized(picture, to)
    if min(to.width, to.height, picture.width, picture.height) < 3:
        raise InputError("a nine-patch needs at least 3 pixels a side")
    old, new = border.pixels, np.empty((to.height, to.width, 4), np.uint8)
    new[1:-1, 1:-1] = resize_pixels(old[1:-1, 1:-1], to._replace(width=to.width - 2, height=to.height - 2))
    left, top, right, bottom = to.crop
    for edge in (0, -1):
        new[edge] = _moved_marks(old[edge], to.width, left, right)
        new[:, edge] = _moved_marks(old[:, edge], to.height, top, bottom)
    return with_size(picture, to, Stream.of([Frame(new)]))


def _moved_marks(edge: Bytes, length: int, start: float, stop: float) -> Bytes:
    """Resize one edge of the border. Each mark keeps a pixel, or the image would stretch differently."""
    moved, inner = np.repeat(edge[:1], length, axis=0), words(edge)[1:-1]
    moved[-1] = edge[-1]
    ends = [0, *(np.flatnonzero(inner[1:] != inner[:-1]) + 1).tolist(), len(inner)]
    for run in pairwise(ends):
        if inner[run[0]] != words(edge)[0]:
            first, last = (round((end / len(inner) - start) / (stop - start) * (length - 2)) for end in run)
            first = min(max(first, 0), length - 3)
            moved[1:-1][first : max(last, first + 1)] = edge[1 + run[0]]
    return moved


def _border(picture: Picture) -> Border | None:
    if picture.is_animated:
        return None
    pixels = picture.pixels.first
    edges = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    colors = count_colors(edges[None]).colors
    return Border(Palette.from_array(colors).colors, pixels) if len(colors) <= MOST_COLORS else None
