"""The engine from frame to frame. Each frame is a layer: the box that changed, painted onto the screen.

A pixel that stays keeps its colour, so nothing shimmers. The clear entry stands for whatever is there, so it
is one more colour for each pixel, priced like the others, and each opaque layer can have its own palette.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import LEAST_OPAQUE, Bytes, words
from quantize.color.fixed_point import FixedPointColors, to_fixed_point
from quantize.model import Box, IndexedFrame, Palette, Patch
from quantize.remap.dither import Remapper
from quantize.remap.exact import look_up, translated
from quantize.remap.frames import CostModel
from quantize.remap.lzw import Codes, code_layer, lzw_data, parse_lzw, with_least_table
from quantize.remap.patches import Change
from quantize.remap.rate_aware import FINE_GRAIN_COLORS, RateAwareRemapper, hold_strokes, measure_weights
from quantize.remap.rows import ANIMATION_DEPTH, bit_depth, parse_deflate
from quantize.remap.strips import Cells, Problem, layer_strips
from quantize.remap.strokes import is_coarse
from quantize.support.caching import cached_property

Painting = tuple[Bytes, Palette, Patch | None]  # the indices of a layer's box, and how they are stored

WORTH_CROPPING = 0.8  # of a layer's box, if what it came to paint takes less


@dataclass(frozen=True)
class Layer:
    """The part of a frame that lies in the box of its `change`."""

    change: Change
    duration: float
    pixels: Bytes
    lifetimes: NDArray[np.float32]
    lossy: RateAwareRemapper
    price: float  # the squared error that a bit is worth, in a pixel that is shown once

    @cached_property
    def colors(self) -> FixedPointColors:
        return self.lossy.aims(self.pixels, None, self.change.box[:2])(np.s_[:])

    @cached_property
    def weights(self) -> Cells:
        return measure_weights(self.colors, self.price).astype(np.float32)


@dataclass
class Painter:
    """Gives layers their indices. With no `cost_model` it only dithers, and the writer compresses."""

    lossy: RateAwareRemapper
    cost_model: CostModel | None
    has_own_palettes: bool  # then the frames that come out lie over one another, and else each is whole
    _file_table: Palette | None = None

    def frames(self, layers: Iterable[tuple[Layer, Remapper]]) -> Iterator[IndexedFrame]:
        """Paint each layer on the palette of its remapper. The first fills the canvas."""
        screen: Bytes = np.empty(0, np.uint8)
        canvas, erased = screen, None  # the indices of the last frame, and the box that is erased after it
        for layer, remapper in layers:
            if not screen.size:
                screen, canvas = np.zeros_like(layer.pixels), np.zeros(layer.lifetimes.shape, np.uint8)
            area, before = layer.change.box.area, screen[layer.change.box.area].copy()
            canvas = np.empty_like(canvas) if self.has_own_palettes else canvas.copy()
            if erased:
                screen[erased.area], canvas[erased.area] = 0, remapper.palette.clear_index or 0
            is_over = self._lies_over(layer, remapper.palette, before)
            under = screen[area].copy() if is_over else np.zeros_like(before)
            indices, palette, patch = self._paint(layer, remapper, before, under, is_over)
            screen[area], erased = under, layer.change.box if layer.change.is_erased else None
            if self.has_own_palettes:
                canvas.fill(palette.clear_index or 0)
            elif is_over:
                indices = np.where(indices == palette.clear_index, canvas[area], indices)
            canvas[area] = indices
            yield IndexedFrame(canvas, palette, layer.duration, self.has_own_palettes, patch)

    def _lies_over(self, layer: Layer, palette: Palette, before: Bytes) -> bool:
        """Whether the screen shows through a layer's clear pixels. Else the layer replaces its box."""
        if self.cost_model == "lzw" or not _can_skip(palette):
            return _can_skip(palette)
        return bool(before.any()) and not ((words(layer.pixels) < LEAST_OPAQUE) & layer.change.stored).any()

    def _paint(
        self, layer: Layer, remapper: Remapper, before: Bytes, under: Bytes, is_over: bool
    ) -> Painting:
        """Paint a layer onto `under`, given what its box showed `before` anything was erased."""
        box, palette, threads = layer.change.box, remapper.palette, remapper.threads
        skip = -1 if palette.clear_index is None else palette.clear_index
        held = remapper.flat_indices(layer.pixels)
        _core.hold_layer(before, under, layer.lifetimes, look_up(before, palette), palette.array, skip, held)

        def painted(indices: Bytes) -> Bytes:
            """Update `under`, and return the indices with all that changed nothing skipped."""
            _core.paint_layer(indices := indices.copy(), palette.array, skip, under)
            return indices

        if not self.cost_model:
            held[held >= _core.MAY_SKIP] -= _core.MAY_SKIP
            return painted(remapper.remap(layer.pixels, held, box[:2])), palette, None
        if is_coarse(palette):
            held = hold_strokes(remapper, layer.pixels, held, box[:2])
        # Where every frame stores the whole box, a pixel that lasts is no better value than another.
        is_repainted = layer.change.is_erased or (not is_over and before.any())
        lifetimes = np.minimum(layer.lifetimes, 1) if is_repainted else layer.lifetimes
        shown = to_fixed_point(under, remapper.space)

        def problem(rows: slice) -> Problem:
            weights = layer.weights[rows.start // _core.CELL : -(-rows.stop // _core.CELL)]
            overlay = (shown[rows], lifetimes[rows], skip) if _can_skip(palette) else None
            colors, entries = layer.colors[rows], remapper.entries
            return self.lossy.problem(colors, held[rows], entries, weights, layer.price, overlay)

        # With few colours, each strip would find a grain of its own.
        rows = layer_strips(held) if len(palette) >= FINE_GRAIN_COLORS else [slice(0, box.height)]
        if self.cost_model == "lzw":
            indices, codes = parse_lzw(rows, problem, palette, threads, self.lossy.effort.lzw_patience)
            return self._lzw_painting(layer.change, indices, painted(indices), codes, palette)
        depth = ANIMATION_DEPTH if self.cost_model == "deflate" else bit_depth(len(palette))
        indices, data = parse_deflate(rows, problem, box.width, depth, self.lossy.effort, threads)
        return painted(indices), palette, Patch(box, data, is_over, indices=indices)

    def _lzw_painting(
        self, change: Change, indices: Bytes, painted: Bytes, codes: Codes, palette: Palette
    ) -> Painting:
        """Crop a GIF's patch to what it came to paint, and drop the entries that it does not use."""
        box, is_painted = change.box, painted != palette.clear_index
        is_first, self._file_table = not self._file_table, self._file_table or palette
        inner = Box.around(is_painted)
        if inner.height * inner.width < WORTH_CROPPING * indices.size and not (is_first or change.is_erased):
            box = inner.moved(box.top, box.left)
            known = indices[inner.area] + ~is_painted[inner.area] * np.int16(_core.MAY_SKIP)
            codes = code_layer(known, palette)
        if is_first or not self.has_own_palettes:
            return painted, palette, Patch(box, lzw_data(codes, palette), True, change.is_erased)
        numbers, palette, data = with_least_table(codes, palette, self._file_table)
        return translated(painted, numbers), palette, Patch(box, data, is_over=True)


def _can_skip(palette: Palette) -> bool:
    """Whether exactly one entry is clear, as the kernels need to let the screen show."""
    return int(np.count_nonzero(palette.array[:, 3] == 0)) == 1
