"""The patches of an animated GIF that change no pixel, each on the table that makes it smallest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from quantize import _core
from quantize.arrays import Bytes, Mask, words
from quantize.color.histogram import count_colors
from quantize.model import Palette, Patch
from quantize.options.values import CLEAR, MAX_COLORS, Color
from quantize.remap.exact import look_up
from quantize.remap.lzw import TRIAL, code_layer, lzw_data, table_bits, table_bytes, with_least_table
from quantize.remap.patches import Change, TimedUpdate, changes
from quantize.remap.strips import Held

LZW_ENTRIES = 4096
MANY_FULL = 4  # frames that paint every colour, and so repay a longer table
OTHER_TRIALS = (8, 24, 56, 400)  # codes by which a full dictionary is judged


class TooManyColorsError(Exception):
    pass


class _Stored(NamedTuple):
    size: int  # with any table of its own
    codes: int
    held: Held
    palette: Palette
    data: bytes


def file_table(updates: Iterable[TimedUpdate], has_clear: bool) -> Palette:
    """Return the colours that most frames paint, in that order, so that those frames get short codes.

    The picture's own clear colour comes first. One only for skips comes last, if frames can spare none.
    """
    frames, sizes = Counter[Color](), Counter[int]()
    for update in updates:
        frames.update(painted := _colors(update.pixels, update.lifetimes > 0).colors)
        sizes[len(painted)] += not update.lifetimes.all()
    ordered = [color for color, _ in frames.most_common(MAX_COLORS)]
    colors = dict.fromkeys([CLEAR] * has_clear + ordered + [CLEAR] * (sizes[len(frames)] >= MANY_FULL))
    return Palette(tuple(colors)[:MAX_COLORS])


def exact_patches(
    updates: Iterable[TimedUpdate], table: Palette, has_own_tables: bool
) -> Iterator[tuple[Patch, Palette, float]]:
    """Yield each frame's patch, palette and duration. `table` is the file's, which costs nothing to use."""

    def stored(held: Held, palette: Palette, trial: int = TRIAL) -> _Stored:
        codes = code_layer(held, palette, trial)
        if has_own_tables:
            # Some decoders show transparency only if each frame has a clear entry.
            _, palette, data = with_least_table(codes, palette, table, keeps_clear=table.clear_index == 0)
        else:
            data = lzw_data(codes, palette)
        return _Stored(len(data) + table_bytes(palette, table), len(codes), held, palette, data)

    for change, update in changes(updates, erases=True):
        palette, by_size = _palette(update.pixels, change, table), attrgetter("size")
        best = min((stored(held, palette) for held in _ways(update.pixels, change, palette)), key=by_size)
        if best.codes > LZW_ENTRIES:  # then it matters when the dictionary starts anew
            best = min(best, *(stored(best.held, palette, trial) for trial in OTHER_TRIALS), key=by_size)
        yield Patch(change.box, best.data, is_erased=change.is_erased), best.palette, update.duration


def _colors(pixels: Bytes, where: Mask) -> Palette:
    row = words(pixels)[where][None, :, None].view(np.uint8)
    return Palette.from_array(count_colors(row).colors) if row.size else Palette(())


def _palette(pixels: Bytes, change: Change, table: Palette) -> Palette:
    """Return the file's table if it has the colours that change, with a clear entry if there is room."""
    needed = _colors(pixels, change.stored)
    if (entries := set(needed.colors)) <= {*table.colors}:
        if table.clear_index is not None or change.stored.all():
            return table
        unused = [color for color in table.colors if color not in entries]
        if unused and len(table) == 1 << table_bits(table):
            return Palette(tuple(CLEAR if color == unused[-1] else color for color in table.colors))
        if len(table) < MAX_COLORS:
            return Palette((*table.colors, CLEAR))
    if len(whole := count_colors(pixels).colors) <= MAX_COLORS:
        needed = Palette.from_array(whole)
        if len(needed) == MAX_COLORS:
            return table if {*needed.colors} == {*table.colors} else needed
    if len(colors := dict.fromkeys((*needed.colors, CLEAR))) > MAX_COLORS:
        raise TooManyColorsError
    return Palette(tuple(colors))


def _ways(pixels: Bytes, change: Change, palette: Palette) -> list[Held]:
    """Return the indices with free skips; with skips only of whole runs; and with none, since they would
    break up the repeats of a scrolled page."""
    indices, skip = look_up(pixels, palette), palette.clear_index
    if skip is None or change.stored.all():
        return [indices.astype(np.int16)]
    painted = np.where(words(palette.paint(indices)) == words(pixels), indices, np.int16(skip))
    if not (may_skip := ~change.stored & (painted != skip)).any():
        return [painted]
    starts = np.flatnonzero(np.diff(painted.ravel(), prepend=-1))
    has_change = np.logical_or.reduceat(change.stored.ravel(), starts)
    by_runs = np.where(has_change, painted.ravel()[starts], skip).repeat(np.diff(starts, append=painted.size))
    return [painted + may_skip * np.int16(_core.MAY_SKIP), by_runs.reshape(painted.shape), painted]
