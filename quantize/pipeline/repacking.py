"""Storing a candidate's pixels again by the best exact means, where that repays the time."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from quantize.color.graphic import Graphic
from quantize.model import Palette
from quantize.options.settings import Settings
from quantize.options.values import Effort
from quantize.pipeline.candidate import Candidate
from quantize.pipeline.palettes import table_for
from quantize.pipeline.prepare import PreparedImage
from quantize.remap.exact import renumbered, used_colors
from quantize.remap.merging import frames_to_write
from quantize.remap.rows import bit_depth
from quantize.support.stream import Stream
from quantize.write.formats import Packing

# Repacking takes time in proportion to the bytes, so it is done under either of these, and for packed rows.
SMALL_FILE, FEW_BITS_A_PIXEL = 32_000, 0.75
# Our own larger files are not repacked, to save time. Doing it on a second run would only be churn.
LEAST_REPACKING_GAIN = 0.125
QUICKLY_PACKED = 1 << 16  # pixels


def repacked(
    made: Candidate, image: PreparedImage, graphic: Graphic | None, settings: Settings, packing: Packing
) -> Candidate:
    """Return what a second run would make of `made`, if that is smaller."""
    goal, frames = settings.goal, made.frames
    is_worth_it = _is_worth_it(made, image, packing.effort)
    if graphic and goal.chooses_colors and packing.effort != "best":
        # Its parse is nearly as good as a second one. What is left to gain is a filter, on gradients.
        is_worth_it = image.picture.area <= QUICKLY_PACKED or graphic.is_shaded
    if not (frames and image.format.table_room and (goal.replaces or is_worth_it)):
        return made
    # WCSS counts the entries that the lossy step left unused, so dropping them would raise it.
    stay = made.palette.colors if settings.orders_wcss and not goal.replaces else ()
    used = {*used_colors(frames).colors, *goal.lock, *goal.palette, *stay}
    fewer = Palette(tuple(color for color in made.palette.colors if color in used))
    for palette in dict.fromkeys([made.palette if goal.palette else fewer, made.palette]):
        moved = Stream(
            partial(renumbered, frames, table_for(palette, image, goal)), len(image.picture.frames)
        )
        data = image.format.write(image.picture, frames_to_write(moved, goal.is_guarded), packing)
        if len(data) < made.size:
            return replace(made, data=data, palette=palette, frames=moved)
    return made


def least_gain(exact: Candidate, image: PreparedImage, effort: Effort) -> float:
    """Return the share that an exact copy must save, if its source could be an unrepacked file of ours."""
    picture = image.picture
    is_large_graphic = (
        picture.storage.model == "indexed" and picture.area > QUICKLY_PACKED and effort != "best"
    )
    return 0 if _is_worth_it(exact, image, effort) and not is_large_graphic else LEAST_REPACKING_GAIN


def _is_worth_it(candidate: Candidate, image: PreparedImage, effort: Effort) -> bool:
    """Repacking gains most, and is quick, where repeats abound: in graphics and with few colours."""
    is_small = candidate.size <= max(SMALL_FILE, image.picture.area * FEW_BITS_A_PIXEL / 8)
    is_packed = bit_depth(len(candidate.palette)) < 8
    return image.format.table_room is not None and (is_small or is_packed or effort == "best")
