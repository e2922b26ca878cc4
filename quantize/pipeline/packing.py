"""Storing pixels exactly: those of the source, and those of a draft again by the best means."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from quantize.metadata.mark import as_reduced
from quantize.model import Palette
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.palettes import table_for
from quantize.pipeline.plan import Plan
from quantize.pipeline.prepare import PreparedImage
from quantize.pipeline.true_color import without_table
from quantize.remap.dither import Remapper
from quantize.remap.exact import as_stored, renumbered, used_colors
from quantize.remap.frames import remap_frames
from quantize.remap.merging import frames_to_write
from quantize.remap.rows import bit_depth
from quantize.remap.spool import Spool
from quantize.support.stream import Stream
from quantize.updates import updates_of
from quantize.write.formats import Packing

# Repacking takes time in proportion to the bytes, so it is done under either of these, and for packed rows.
SMALL_FILE, FEW_BITS_A_PIXEL = 32_000, 0.75
QUICKLY_PACKED = 1 << 16  # pixels
SHORT_MATCH_COLORS = range(9, 17)  # indices take 4 bits; with fewer, long matches repay a deep search
# Our own larger files are not repacked, to save time. Doing it on a second run would only be churn.
LEAST_REPACKING_GAIN = 0.125


def exact_on(palette: Palette, image: PreparedImage, plan: Plan, threads: int) -> Encoding:
    """Store the source's own table and indices if they should stay, and else its pixels on `palette`."""
    picture, packing, frames = image.picture, Packing(plan.effort, threads=threads), Spool()
    if table := plan.guards.table:
        packing = packing._replace(
            is_grey=picture.storage.model == "grey" and picture.storage.hidden == "none"
        )
        palette, indexed = palette if packing.is_grey else table, as_stored(picture.frames, table)
    elif _is_animated_gif(image):
        is_fixed = plan.palette or plan.fitting.lock
        data, table = _exact_gif(image, plan, table_for(palette, image, True) if is_fixed else None)
        remapper = Remapper(image.histogram, table, plan.remapping, threads)
        again = Stream(partial(remap_frames, picture.frames, remapper, None), len(picture.frames))
        palette = palette if is_fixed else Palette(table.colors[: len(image.histogram)])
        return Encoding(data, palette, again, is_exact=True, is_packed=True)
    else:
        remapper = Remapper(
            image.histogram, table_for(palette, image, bool(plan.palette)), plan.remapping, threads
        )
        indexed = remap_frames(picture.frames, remapper, None)
    data = image.format.write(
        picture, frames_to_write(frames.record(indexed), plan.guards.is_guarded), packing
    )
    return Encoding(data, palette, frames, is_exact=True, is_packed=True)


def exact_without_palette(image: PreparedImage, plan: Plan, threads: int) -> Encoding | None:
    """Store frames that no one palette holds, or return None if the format cannot."""
    picture, packing = image.picture, Packing(plan.effort, is_thorough=False, threads=threads)
    if image.format.write_true_color:
        frames = frames_to_write(picture.frames, plan.guards.is_guarded)
        data = image.format.write_true_color(picture, frames, packing)
        return Encoding(data, Palette(()), None, is_exact=True)
    from quantize.remap.exact_film import TooManyColorsError

    try:
        return Encoding(_exact_gif(image, plan, None)[0], Palette(()), None, is_exact=True)
    except TooManyColorsError:
        return None


def _is_animated_gif(image: PreparedImage) -> bool:
    return image.picture.is_animated and image.format.cost_model == "lzw"


def _exact_gif(image: PreparedImage, plan: Plan, table: Palette | None) -> tuple[bytes, Palette]:
    """Store an animation on one `table`, or else on those that make it smallest. Return the file's too."""
    from quantize.remap.exact_film import file_table
    from quantize.remap.patches import as_they_are
    from quantize.write.gif import write_exactly

    picture = image.picture
    updates = Stream(lambda: as_they_are(updates_of(picture.frames)), len(picture.frames))
    written = frames_to_write(updates, plan.guards.is_guarded)
    stored = table or file_table(updates, image.histogram.has_clear)
    return write_exactly(picture, written, stored, has_own_tables=not table), stored


def packed(draft: Encoding, image: PreparedImage, plan: Plan, threads: int) -> Encoding:
    """Return a draft's pixels in the smallest file that the plan allows."""
    indexed = repacked(draft, image, plan, threads)
    return (
        without_table(indexed, image, plan, threads)
        if plan.true_color.reduced and not draft.is_exact
        else indexed
    )


def repacked(draft: Encoding, image: PreparedImage, plan: Plan, threads: int) -> Encoding:
    """Return what a second run would make of a draft, if that is smaller."""
    frames, guards = draft.frames, plan.guards
    if not (frames and image.format.table_room) or draft.is_exact or next(iter(frames)).is_over:
        return draft
    if plan.keeps_look and _is_animated_gif(image):  # its mark stops a second run
        return draft
    if not guards.is_only_copy and (draft.is_packed or not _repays_repacking(draft, image, plan)):
        return draft
    # WCSS counts the entries that the lossy step left unused, so dropping them would raise it.
    keeps_entries = plan.palette or (plan.orders_wcss and not guards.is_only_copy)
    used = {*(draft.palette if keeps_entries else used_colors(frames)).colors, *plan.fitting.lock}
    fewer = Palette(tuple(color for color in draft.palette.colors if color in used))
    # A second run leaves such a file alone for a small gain, so a quicker parse will do.
    is_quick = draft.is_lossy_dither and image.picture.area > QUICKLY_PACKED and plan.effort == "default"
    packing = Packing(
        plan.effort, threads=threads, is_packed_dither=is_quick and len(fewer) in SHORT_MATCH_COLORS
    )
    for palette in dict.fromkeys([fewer, draft.palette]):
        table = table_for(palette, image, bool(plan.palette))
        moved = Stream(partial(renumbered, frames, table), len(image.picture.frames))
        data = image.format.write(
            as_reduced(image.picture, image.format.name),
            frames_to_write(moved, guards.is_guarded),
            packing,
        )
        if len(data) < len(draft.data):
            return replace(draft, data=data, palette=palette, frames=moved)
    return draft


def least_gain(encoding: Encoding, image: PreparedImage, plan: Plan) -> float:
    """Return the share of the original's bytes that a file must save to be worth the change."""
    picture = image.picture
    if encoding.frames is None and not picture.is_animated:
        return 0
    if not encoding.is_exact or _is_animated_gif(image):
        return 0
    may_be_ours = (
        picture.storage.model == "indexed" and picture.area > QUICKLY_PACKED and plan.effort != "best"
    )
    is_churn = encoding.frames is None or may_be_ours or not _repays_repacking(encoding, image, plan)
    return LEAST_REPACKING_GAIN * is_churn


def _repays_repacking(encoding: Encoding, image: PreparedImage, plan: Plan) -> bool:
    """Repacking gains most, and is quick, where repeats abound: in flat artwork and with few colours."""
    is_small = len(encoding.data) <= max(SMALL_FILE, image.picture.area * FEW_BITS_A_PIXEL / 8)
    has_short_indices = bit_depth(len(encoding.palette)) < 8
    return image.format.table_room is not None and (is_small or has_short_indices or plan.effort == "best")
