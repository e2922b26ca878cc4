"""Changing a file once its indices are chosen: despeckling, and the colours of its clear pixels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from quantize.model import IndexedFrame, Palette
from quantize.options.values import CLEAR, Color
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.plan import Plan
from quantize.pipeline.prepare import PreparedImage
from quantize.remap.bleed import bled, clear_entries, fringe
from quantize.remap.exact import renumbered, used_colors
from quantize.remap.merging import frames_to_write
from quantize.remap.spool import Spool
from quantize.support.stream import Stream
from quantize.write.formats import Packing

NO_ROOM = "no entry is left to bleed with"


def retouched(made: Encoding, image: PreparedImage, plan: Plan, threads: int) -> Encoding:
    least_region, bleeds, clear, _, _ = plan.retouching
    if least_region > 1:
        made = _despeckled(made, image, plan)
    frames = chosen = made.frames or ()
    table = next(iter(chosen)).palette
    if clear != CLEAR:
        frames = (frame._replace(palette=_with_clear(frame.palette, clear)) for frame in chosen)
        made, table = replace(made, palette=_with_clear(made.palette, clear)), _with_clear(table, clear)
    if bleeds and made.palette.clear_index is not None and (image.histogram.has_clear or plan.palette):
        is_stuck = CLEAR in plan.fitting.lock and not _room(table, image, plan)
        table = _bleeding_table(chosen, table, image, plan)
        most = len(table) if image.format.has_soft_alpha else 1  # GIF would show the others
        frames = (bled(frame, table, most) for frame in chosen)
        made = replace(made, palette=table, notes=(*made.notes, NO_ROOM) if is_stuck else made.notes)
    if frames is chosen and least_region <= 1:
        return made
    return replace(
        made,
        data=image.format.write(
            image.picture,
            frames_to_write(frames, plan.guards.is_guarded),
            Packing(plan.effort, threads=threads),
        ),
    )


def _despeckled(made: Encoding, image: PreparedImage, plan: Plan) -> Encoding:
    from quantize.remap.despeckle import despeckled

    inside = np.s_[1:-1, 1:-1] if image.border else np.s_[:, :]

    def cleaned(frames: Iterable[IndexedFrame]) -> Iterator[IndexedFrame]:
        for frame in frames:
            indices = frame.indices.copy()
            if indices[inside].size:
                indices[inside] = despeckled(indices[inside], frame.palette, plan.retouching.least_region)
            yield IndexedFrame(indices, frame.palette, frame.duration)

    spool = Spool()
    used = {*used_colors(spool.record(cleaned(made.frames or ()))).colors, *plan.fitting.lock}
    table = next(iter(spool)).palette
    if not plan.palette:  # an ink that no pixel keeps need not be bought
        table = Palette(
            tuple(color for color in table.colors if color in used or color not in made.palette.colors)
        )
    palette = Palette(tuple(color for color in table.colors if color in made.palette.colors))
    frames = Stream(partial(renumbered, spool, table), len(image.picture.frames))
    return Encoding(made.data, palette, frames, flaw=made.flaw, notes=made.notes)


def _with_clear(palette: Palette, clear: Color) -> Palette:
    colors = list(palette.colors)
    if palette.clear_index is not None:
        colors[palette.clear_index] = clear
    return Palette(tuple(colors))


def _room(table: Palette, image: PreparedImage, plan: Plan) -> int:
    """Return the clear entries that may be added. GIF can mark only one."""
    return (
        min(max(plan.retouching.most_entries - len(table), 0), plan.retouching.bleed_entries)
        if image.format.has_soft_alpha
        else 0
    )


def _bleeding_table(
    frames: Iterable[IndexedFrame], table: Palette, image: PreparedImage, plan: Plan
) -> Palette:
    """Return the table with clear entries in the colours to bleed. A locked clear entry stays as it is."""
    if np.count_nonzero(table.array[:, 3] == 0) > 1:
        return table  # an earlier output gave the palette
    if plan.palette:  # all images on a palette keep one table
        visible = table.array[table.array[:, 3] > 0].astype(np.float64)
        demands = [(visible[:, :3], visible[:, 3])]
    else:
        demands = [fringe(frame)[1:] for frame in frames]
    is_free = CLEAR not in plan.fitting.lock and CLEAR in table.colors
    entries = clear_entries(demands, _room(table, image, plan) + is_free, plan.fitting.allowed.bits)
    if is_free and entries:
        table, entries = _with_clear(table, entries[0]), entries[1:]
    return Palette((*table.colors, *(color for color in entries if color not in table.colors)))
