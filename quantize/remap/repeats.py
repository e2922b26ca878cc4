"""The rate-aware remap for graphics. No error is diffused, so what repeats in the image does in the file."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes
from quantize.color.fixed_point import UNIT
from quantize.color.graphic import SMOOTH_GAIN, Band, GraphicMatch, WeightedPixels
from quantize.color.histogram import is_among
from quantize.model import Box, IndexedFrame, Patch, mix
from quantize.options.effort import RepeatEffort
from quantize.options.settings import Remapping
from quantize.remap.frames import CostModel
from quantize.remap.lzw import lzw_data, parse_lzw
from quantize.remap.rate_aware import price_scale
from quantize.remap.rows import (
    NO_TOKENS,
    bit_depth,
    every_byte,
    pack_rows,
    pieces,
    repeat_search,
    unpack_strips,
    webp_distance_codes,
    zlib_stream,
)
from quantize.remap.strips import Held, Problem, strips
from quantize.remap.strokes import Strokes, endangers_strokes, find_strokes, for_pixels, is_coarse
from quantize.support.caching import cached_property
from quantize.support.parallel import parallel_map

PRICE = 1.65  # the weighted error that a bit is worth at the default `lossy`, as a share of the palette's own
SMALL_PRICE = 0.95  # every pixel of an icon is looked at
LEAST_ERROR = 0.05  # so that an image which its palette nearly fits can still be made smaller
CLASS_SHARE = 0.3  # near matches are found by merging the entries into this share as many classes
DENSE = 40_000  # pixels that are not flat
FLAT_WEIGHT = 1 + SMOOTH_GAIN / 16  # of a pixel with one equal neighbour
HELD = np.float32(np.inf)


class GraphicStrokes:
    """Gives the strokes in some rows of a graphic. They are found once, for all of its trials."""

    def __init__(self, graphic: WeightedPixels) -> None:
        self._graphic, self._found = graphic, dict[tuple[int, int], Strokes]()

    def __call__(self, rows: slice) -> Strokes:
        if (key := (rows.start, rows.stop)) not in self._found:
            self._found[key] = find_strokes(self._graphic.points.take(self._graphic[rows].numbers, axis=0))
        return self._found[key]


class RepeatRemapper:
    """Trades a graphic's error for bits. Pixels that `held` gives an index keep their nearest entry."""

    def __init__(
        self, match: GraphicMatch, strokes: GraphicStrokes, lossy: float, held: Held | None, threads: int
    ) -> None:
        self._strokes = strokes
        self._match, self._graphic, self._held, self._threads = match, match.graphic, held, threads
        price = mix(PRICE, SMALL_PRICE, match.graphic.smallness)
        self._price = price * price_scale(lossy) * max(match.busy_error, LEAST_ERROR) * UNIT * UNIT

    def remap(self, cost_model: CostModel, remapping: Remapping) -> IndexedFrame:
        """Return the frame. Its patch holds a zlib stream, LZW data or, for WebP, the tokens of the parse."""
        graphic, palette = self._graphic, self._match.palette
        if not self._price:
            return IndexedFrame(graphic.spread(self._match.indices), palette)
        effort = remapping.dense_repeats if graphic.busy_pixels > DENSE else remapping.repeats
        indices, data = (
            self._for_lzw() if cost_model == "lzw" else self._parse(effort, cost_model == "deflate")
        )
        return IndexedFrame(indices, palette, patch=Patch(Box.of(indices), data))

    def _parse(self, effort: RepeatEffort, is_png: bool) -> tuple[Bytes, bytes]:
        graphic, match, depth = self._graphic, self._match, bit_depth(len(self._match.palette))
        height, width = graphic.shape
        per_byte, search = 8 // depth, repeat_search(effort)
        row_bytes = is_png + -(-width // per_byte)
        picture = np.s_[:, is_png * per_byte : is_png * per_byte + width]
        model = graphic.points, self._held_from, match.entries, self._classes(depth), depth
        codes = np.empty(0, np.int32) if is_png else webp_distance_codes(row_bytes)
        prices = _core.COST_UNIT / self._price, codes
        parts, stream = pieces(height, row_bytes), np.empty((height, row_bytes), np.uint8)

        def parse(rows: slice) -> tuple[Bytes, Bytes]:
            shape = rows.stop - rows.start, row_bytes * per_byte
            # PNG's filter byte, and the spare bits at a row's end, are pixels held at index 0.
            numbers, nearest = np.zeros(shape, np.int32), np.zeros(shape, np.uint8)
            weights = np.full(shape, HELD)
            numbers[picture], weights[picture] = self._band(rows)
            nearest[picture] = match.indices.take(numbers[picture])
            if self._held is not None:
                weights[picture][self._held[rows] >= 0] = HELD
            wanted, tokens, shown = pack_rows(nearest, depth), NO_TOKENS, stream[rows]
            for _ in range(effort.passes):
                tokens = _core.parse_near_repeats(
                    wanted, tokens, search, numbers, weights, *model, *prices, shown
                )
            return shown, _core.write_deflate(tokens, rows == parts[-1]) if is_png else tokens.view(np.uint8)

        solved = parallel_map(parse, parts, self._threads)
        indices = unpack_strips([rows[:, int(is_png) :] for rows, _ in solved], depth, width)
        return indices, zlib_stream(solved) if is_png else b"".join(tokens.data for _, tokens in solved)

    def _for_lzw(self) -> tuple[Bytes, bytes]:
        graphic, match = self._graphic, self._match

        def problem(rows: slice) -> Problem:
            numbers, weights = self._band(rows)
            is_held = weights >= self._held_from.take(numbers)
            if self._held is not None:
                is_held |= self._held[rows] >= 0
            indices = np.where(is_held, match.indices.take(numbers), np.int16(-1))
            cells = np.where(is_held, np.float32(1), weights)
            for axis in (0, 1):  # that kernel has a weight for each cell, which is its heaviest pixel's
                cells = np.maximum.reduceat(cells, np.arange(0, cells.shape[axis], _core.CELL), axis)
            return Problem(
                graphic.points[numbers],
                indices,
                match.entries,
                (cells / self._price).astype(np.float32),
                [0] * 4,
                0,
            )

        indices, codes = parse_lzw(
            strips(np.broadcast_to(0, graphic.shape)), problem, match.palette, self._threads
        )
        return indices, lzw_data(codes, match.palette)

    def _band(self, rows: slice) -> Band:
        """Return some rows, with their weights raised wherever a stroke needs it."""
        numbers, weights = self._graphic[rows]
        entries = len(self._match.palette)
        if is_coarse(self._match.palette):
            weights = np.where(for_pixels(self._strokes(rows).are_held, weights), HELD, weights)
        elif endangers_strokes(self._price, entries):
            least = self._strokes(rows).weights(entries) * np.float32(self._price)
            weights = np.maximum(weights, for_pixels(least, weights))
        return Band(numbers, weights)

    @cached_property
    def _held_from(self) -> NDArray[np.float32]:
        """For each colour, the weight from which a pixel keeps its index: clear ones, and flat areas."""
        colors = self._graphic.histogram.colors
        held_from = np.where(is_among(colors, self._match.flat.array), np.float32(FLAT_WEIGHT), HELD)
        held_from[colors[:, 3] == 0] = 0
        return held_from

    def _classes(self, depth: int) -> Bytes:
        """Return, for each byte, one that stands for all that look like it."""
        entries, labels = self._match.entries.astype(np.float64), np.zeros(1 << depth, np.int32)
        count = max(2, int(len(entries) * CLASS_SHARE))
        _core.split_clusters(entries, np.ones(len(entries)), count, labels[: len(entries)])
        return pack_rows(labels.astype(np.uint8).take(every_byte(depth)), depth).ravel()
