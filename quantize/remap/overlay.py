"""Remapping an animation's layers, each of which paints over the screen only what has changed.

The clear entry stands for whatever is there. So it is one more colour for each pixel, priced like the
others, and each layer of an opaque animation can have a palette of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from quantize import _core
from quantize.arrays import Bytes, words
from quantize.color.fixed_point import FixedPointColors, fixed_point_entries, to_fixed_point
from quantize.model import Box, IndexedFrame, Palette, Patch
from quantize.options.values import MAX_COLORS, Color
from quantize.remap.exact import translated
from quantize.remap.layers import Layer, Layering
from quantize.remap.lzw import Codes, code_held, lzw_data, root_bits
from quantize.remap.rate_aware import FINE_GRAIN_COLORS
from quantize.remap.rows import bit_depth, unpack_rows, zlib_stream
from quantize.remap.steady import SteadyFrame
from quantize.remap.strips import BAND, STRIP_PIXELS, Cells, Held, lead_in, strips
from quantize.support.parallel import ahead, parallel_map

Remap = Callable[[Palette, Bytes, Held], Bytes]
Painting = tuple[Bytes, Palette, Patch | None]  # the indices of a layer's box, and how they are stored
# Takes what the box last showed, and what is there now, which it paints over.
Paint = Callable[[Layer, Bytes, Bytes], Painting]
# What both kernels take first for some rows: a Problem, the errors above, the screen, and the lifetimes.
Points = FixedPointColors
Strip = tuple[Points, Held, Points, Cells, list[float], int, Points, Points, Cells]
Value = TypeVar("Value")

WORTH_CROPPING = 0.8  # of a layer's box, if what it came to paint takes less
FEWEST_HALVED = 8000  # free pixels in a layer that two threads share, at a cost of about 0.3% in bytes


@dataclass(frozen=True)
class Overlayer:
    layering: Layering
    shares: list[float]  # of a pixel's error, for its neighbours
    error_limit: int  # on what a pixel takes from the row above
    flat: tuple[Color, ...]  # colours whose areas are never dithered
    threads: int

    def for_lzw(self, frames: Iterable[SteadyFrame], patience: float) -> Iterator[IndexedFrame]:
        """Choose indices and codes together. A string may trail its best prefix by `patience` bits."""
        first: list[Palette] = []

        def paint(layer: Layer, before: Bytes, under: Bytes) -> Painting:
            box, palette, bits = layer.box, layer.palette, root_bits(len(layer.palette))

            def parse(strip: Strip, rows: slice) -> tuple[Bytes, Codes]:
                indices = np.empty((rows.stop - rows.start, box.width), np.uint8)
                return indices, _core.overlay_for_lzw(*strip, bits, layer.skip, patience, indices)

            layer = layer.shown_once() if layer.is_erased else layer
            solved = self._solve(layer, under, layer.held(before, under, self.flat), parse)
            indices, codes = map(np.concatenate, zip(*solved, strict=True))
            painted = layer.paint(indices, under)
            if not first:
                first.append(palette)
                return painted, palette, Patch(box, lzw_data(codes, palette), True, layer.is_erased)
            inner = Box.around(painted != layer.skip)
            if inner.height * inner.width < WORTH_CROPPING * indices.size and not layer.is_erased:
                box = inner._replace(top=box.top + inner.top, left=box.left + inner.left)
                known = indices[inner.area] + (painted[inner.area] == layer.skip) * np.int16(_core.MAY_SKIP)
                codes = code_held(known, palette, self.threads)
            if self.layering.erases:  # what is erased is painted again from the same table
                return painted, palette, Patch(box, lzw_data(codes, palette), True, layer.is_erased)
            numbers, palette, data = _with_least_table(codes, palette, is_stored=palette == first[0])
            return translated(painted, numbers), palette, Patch(box, data, is_over=True)

        def unchanged(palette: Palette) -> Patch:
            codes = code_held(np.full((1, 1), palette.clear_index, np.int16), palette, 1)
            return Patch(Box(0, 0, 1, 1), lzw_data(codes, palette), is_over=True)

        return (
            frame._replace(patch=frame.patch or unchanged(frame.palette))
            for frame in self._play(frames, paint)
        )

    def for_deflate(self, frames: Iterable[SteadyFrame], search: _core.Search) -> Iterator[IndexedFrame]:
        """Choose indices and tokens together. A layer that cannot lie over the screen replaces its box."""

        def paint(layer: Layer, before: Bytes, under: Bytes) -> Painting:
            box, depth = layer.box, bit_depth(len(layer.palette))

            def parse(strip: Strip, rows: slice) -> tuple[Bytes, Bytes]:
                stream = np.empty((rows.stop - rows.start, 1 + -(-box.width * depth // 8)), np.uint8)
                tokens = _core.overlay_for_deflate(*strip, search, depth, layer.skip, stream)
                return stream, _core.write_deflate(tokens, rows.stop == box.height)

            if not (is_over := layer.can_lie_over and bool(words(under).any())):
                before = before.copy()  # it may be `under` itself
                under.fill(0)
            if not layer.can_lie_over and before.any():
                layer = layer.shown_once()
            solved = self._solve(layer, under, layer.held(before, under, self.flat), parse)
            indices = np.concatenate([unpack_rows(rows[:, 1:], depth, box.width) for rows, _ in solved])
            patch = Patch(box, zlib_stream(solved), is_over, indices=indices)
            return layer.paint(indices, under), layer.palette, patch

        return self._play(frames, paint)

    def remapped(self, frames: Iterable[SteadyFrame], remap: Remap) -> Iterator[IndexedFrame]:
        """Leave the changed pixels to `remap`, and their compression to the writer."""

        def paint(layer: Layer, before: Bytes, under: Bytes) -> Painting:
            held = layer.held(before, under, ())
            held[held >= _core.MAY_SKIP] -= _core.MAY_SKIP
            return layer.paint(remap(layer.palette, layer.pixels, held), under), layer.palette, None

        return self._play(frames, paint)

    def _play(self, frames: Iterable[SteadyFrame], paint: Paint) -> Iterator[IndexedFrame]:
        shown, erased, palette = None, None, Palette(())
        for frame, layer in ahead(self.layering.layers(frames), self.threads):
            before = shown = np.zeros_like(frame.pixels) if shown is None else shown
            if erased:
                shown = shown.copy()
                shown[erased.area] = 0
            patch = None
            if layer:
                area = layer.box.area
                under = shown[area].copy()
                indices, palette, patch = paint(layer, before[area].copy() if erased else under, under)
                shown[area] = under
            whole = np.full(shown.shape[:2], palette.clear_index or 0, np.uint8)
            if layer:
                whole[area] = indices
            erased = layer.box if layer and layer.is_erased else None
            yield IndexedFrame(whole, palette, frame.duration, is_over=True, patch=patch)

    def _solve(
        self, layer: Layer, under: Bytes, held: Held, parse: Callable[[Strip, slice], Value]
    ) -> list[Value]:
        space = self.layering.space
        entries, shown = fixed_point_entries(layer.palette, space), to_fixed_point(under, space)

        def solve(rows: slice, errors: FixedPointColors) -> Value:
            weights = layer.weights[rows.start // _core.CELL : -(-rows.stop // _core.CELL)]
            problem = layer.colors[rows], held[rows], entries, weights, self.shares, self.error_limit
            return parse((*problem, errors, shown[rows], layer.lifetimes[rows]), rows)

        def solve_strip(rows: slice) -> Value:
            errors = np.zeros((layer.box.width, 4), np.int16)
            if rows.start:
                solve(lead_in(rows), errors)
            return solve(rows, errors)

        # With few colours, each strip would find a grain of its own.
        is_fine = len(layer.palette) >= FINE_GRAIN_COLORS
        return parallel_map(solve_strip, _strips(held) if is_fine else [slice(0, len(held))], self.threads)


def _strips(held: Held) -> list[slice]:
    """Each strip has to learn the long runs of skipped pixels again, so a sparse layer is cut less."""
    free = np.cumsum(np.count_nonzero(held < 0, axis=1))
    if free[-1] > STRIP_PIXELS:
        return strips(held)
    middle = round(int(np.searchsorted(free, free[-1] / 2)) / BAND) * BAND
    if free[-1] < FEWEST_HALVED or not 0 < middle < len(held):
        return [slice(0, len(held))]
    return [slice(0, middle), slice(middle, len(held))]


def as_whole_frames(layers: Iterable[IndexedFrame]) -> Iterator[IndexedFrame]:
    """Give layers on one palette the indices of all that is on screen. Their patches stay."""
    screen = None
    for frame in layers:
        indices, skip, patch = frame.indices, frame.palette.clear_index, frame.patch
        if screen is not None:
            indices = np.where(indices == skip, screen, indices)
            if patch and not patch.is_over:
                indices[patch.box.area] = frame.indices[patch.box.area]
        yield frame._replace(indices=indices, is_over=False)
        screen = indices.copy()
        if patch and patch.is_erased:
            screen[patch.box.area] = skip or 0


def _with_least_table(codes: Codes, palette: Palette, is_stored: bool) -> tuple[Bytes, Palette, bytes]:
    """Drop the entries that no code uses, unless the file has the table anyway and that is smaller.

    Return the new number of each entry, the table, and the LZW data.
    """
    bits = root_bits(len(palette))
    is_used = np.zeros(MAX_COLORS, bool)
    is_used[codes[codes < 1 << bits]] = is_used[palette.clear_index] = True
    fewer = Palette(
        tuple(color for color, used in zip(palette.colors, is_used.tolist(), strict=False) if used)
    )
    numbers, fewer_bits = np.maximum(np.cumsum(is_used) - 1, 0), root_bits(len(fewer))
    recoding = np.concatenate([numbers[: 1 << bits], np.arange(1 << fewer_bits, 1 << 13)]).astype(np.uint16)
    data = lzw_data(recoding.take(codes), fewer)
    if is_stored and len(whole := lzw_data(codes, palette)) <= len(data) + (3 << fewer_bits):
        return np.arange(MAX_COLORS, dtype=np.uint8), palette, whole
    return numbers.astype(np.uint8), fewer, data
