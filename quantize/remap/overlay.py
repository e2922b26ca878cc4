"""An opaque animation as layers, each of which paints over the screen only what has changed.

Since a clear entry stands for whatever is there, each layer can have a palette of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.color.fixed_point import UNIT, FixedPointColors, fixed_point_entries, to_fixed_point
from quantize.color.spaces import ColorSpace
from quantize.model import Box, Bytes, Gamut, IndexedFrame, Palette, Patch, words
from quantize.options import CLEAR, MAX_COLORS, Color
from quantize.palette.scenes import Demand, demand_of
from quantize.parallel import ahead, parallel_map
from quantize.remap.exact import look_up
from quantize.remap.lzw import Codes, code_held, lzw_data, root_bits
from quantize.remap.rate_aware import measure_weights
from quantize.remap.steady import SteadyFrame
from quantize.remap.strips import STRIP_PIXELS, Cells, Held, lead_in, strips

Remap = Callable[[Palette, Bytes, Held], Bytes]

WORTH_CROPPING = 0.8  # of a layer's box, if what it came to paint takes less


class Layer(NamedTuple):
    """The box of a frame in which pixels change."""

    box: Box
    pixels: Bytes
    colors: FixedPointColors
    weights: Cells
    lifetimes: NDArray[np.float32]
    palette: Palette

    @property
    def skip(self) -> int:
        return self.palette.colors.index(CLEAR)


@dataclass(frozen=True)
class Overlayer:
    palette_for: Callable[[Demand], Palette]  # with a clear entry
    space: ColorSpace
    gamut: Gamut | None
    price: float  # the squared error that a bit is worth, in a pixel that is shown once
    error_limit: int  # on what a pixel takes from the row above
    threads: int

    def for_lzw(
        self, frames: Iterable[SteadyFrame], shares: list[float], flat: tuple[Color, ...]
    ) -> Iterator[IndexedFrame]:
        """Choose indices and codes together. What is on screen is one more colour for each pixel."""
        first: list[Palette] = []

        def paint(layer: Layer, under: Bytes) -> tuple[Bytes, Palette, Patch | None]:
            held = _held(layer, under, flat)
            indices, codes = self._code(layer, under, held, shares)
            box, palette, painted = layer.box, layer.palette, _painted(layer, indices, under)
            if not first:
                first.append(palette)
                return indices, palette, Patch(box, lzw_data(codes, palette))
            inner = Box.around(painted)
            if inner.height * inner.width < WORTH_CROPPING * indices.size:
                box = inner._replace(top=box.top + inner.top, left=box.left + inner.left)
                known = indices + ~painted * np.int16(_core.MAY_SKIP)
                codes = code_held(known[inner.area], palette, self.threads)
            numbers, palette, data = _with_least_table(codes, palette, is_stored=palette == first[0])
            return numbers.take(np.where(painted, indices, np.uint8(layer.skip))), palette, Patch(box, data)

        return self._play(frames, paint)

    def remapped(self, frames: Iterable[SteadyFrame], remap: Remap) -> Iterator[IndexedFrame]:
        """Leave the changed pixels to `remap`, and their compression to the writer."""

        def paint(layer: Layer, under: Bytes) -> tuple[Bytes, Palette, Patch | None]:
            held = _held(layer, under, ())
            held[held >= _core.MAY_SKIP] -= _core.MAY_SKIP
            return remap(layer.palette, layer.pixels, held), layer.palette, None

        return self._play(frames, paint)

    def _play(
        self,
        frames: Iterable[SteadyFrame],
        paint: Callable[[Layer, Bytes], tuple[Bytes, Palette, Patch | None]],
    ) -> Iterator[IndexedFrame]:
        screen, palette, patch = None, Palette(()), None
        for frame, layer in ahead(((frame, self._layer(frame)) for frame in frames), self.threads):
            screen = np.zeros_like(frame.pixels) if screen is None else screen
            if layer:
                under = screen[layer.box.area].copy()
                indices, palette, patch = paint(layer, under)
                screen[layer.box.area] = IndexedFrame(indices, palette, is_over=True).shown(under)
            whole = np.full(screen.shape[:2], palette.clear_index or 0, np.uint8)
            if layer:
                whole[layer.box.area] = indices
            elif patch:
                codes = code_held(whole[:1, :1].astype(np.int16), palette, 1)
                patch = Patch(Box(0, 0, 1, 1), lzw_data(codes, palette))
            yield IndexedFrame(whole, palette, frame.duration, is_over=True, patch=patch)

    def _layer(self, frame: SteadyFrame) -> Layer | None:
        box = Box.around(frame.lifetimes > 0)
        pixels, lifetimes = frame.pixels[box.area].copy(), frame.lifetimes[box.area].copy()
        if not lifetimes.any():
            return None
        colors = to_fixed_point(pixels, self.space)
        weights = measure_weights(colors, self.price).astype(np.float32)
        each = (weights * UNIT * UNIT).repeat(_core.CELL, 0).repeat(_core.CELL, 1)[: box.height, : box.width]
        palette = self.palette_for(demand_of(pixels, each * lifetimes, self.gamut))
        return Layer(box, pixels, colors, weights, lifetimes, palette)

    def _code(self, layer: Layer, under: Bytes, held: Held, shares: list[float]) -> tuple[Bytes, Codes]:
        entries, shown = fixed_point_entries(layer.palette, self.space), to_fixed_point(under, self.space)

        def solve(rows: slice, errors: FixedPointColors) -> tuple[Bytes, Codes]:
            indices = np.empty(held[rows].shape, np.uint8)
            weights = layer.weights[rows.start // _core.CELL : -(-rows.stop // _core.CELL)]
            return indices, _core.overlay_for_lzw(
                *(layer.colors[rows], held[rows], entries, weights, shares, self.error_limit, errors),
                *(shown[rows], layer.lifetimes[rows], root_bits(len(entries)), layer.skip, indices),
            )

        def solve_strip(rows: slice) -> tuple[Bytes, Codes]:
            errors = np.zeros((layer.box.width, 4), np.int16)
            if rows.start:
                solve(lead_in(rows), errors)
            return solve(rows, errors)

        # Each strip has to learn the long runs of skipped pixels again, so a sparse layer is not cut.
        rows = strips(held) if np.count_nonzero(held < 0) > STRIP_PIXELS else [slice(0, len(held))]
        indices, codes = zip(*parallel_map(solve_strip, rows, self.threads), strict=True)
        return np.concatenate(indices), np.concatenate(codes)


def _held(layer: Layer, under: Bytes, flat: tuple[Color, ...]) -> Held:
    """A pixel that stays is skipped, or painted as it is. One of a `flat` area gets its very colour."""
    palette = layer.palette
    same = look_up(under, palette)
    is_entry = words(palette.array).take(same) == words(under)
    staying = np.where(is_entry, same + np.int16(_core.MAY_SKIP), np.int16(layer.skip))
    changing = np.full(same.shape, -1, np.int16)
    if entries := [index for index, color in enumerate(palette.colors) if color in flat]:
        _core.mark_flat(layer.pixels, palette.array[entries], np.array(entries, np.uint8), changing)
        changing[is_entry & (changing == same)] += _core.MAY_SKIP
    return np.where(layer.lifetimes > 0, changing, staying)


def _painted(layer: Layer, indices: Bytes, under: Bytes) -> NDArray[np.bool_]:
    painted: NDArray[np.bool_] = (indices != layer.skip) & (
        words(layer.palette.paint(indices)) != words(under)
    )
    return painted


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
