"""What a new file would lose besides some of the picture's look."""

from __future__ import annotations

from quantize.model import Palette
from quantize.options.settings import Goal
from quantize.pipeline.prepare import PreparedImage


def irreplaceable(image: PreparedImage, goal: Goal) -> str | None:
    """Name what only the original holds, if it is the only copy."""
    storage = image.picture.storage
    losses = {
        f"its {storage.depth}-bit grey samples may be data, and a palette holds 8 bits": image.is_deep_grey,
        "it is lossy already, so a palette would add a second loss": storage.is_lossy,
        "it is HDR, which a palette cannot hold": storage.is_hdr,
        "its colours outside sRGB would be clipped": storage.is_clipped and not goal.accepts_clipping,
        f"it holds {image.uncarried}, which a new file would lose": image.uncarried is not None,
    }
    return next((loss for loss, applies in losses.items() if applies), None) if goal.is_guarded else None


def wants_stored_values(image: PreparedImage, goal: Goal) -> bool:
    """Whether the table and indices, or the grey levels, should stay. Labels and palette swaps need them."""
    model = image.picture.storage.model
    is_covered = goal.is_guarded if model == "grey" else model == "indexed" and not goal.is_forced
    table = image.picture.storage.table
    if table and len(table) > goal.most_colors and not (image.format.is_compressed or goal.replaces):
        return False  # the depth is to follow from the colours that were asked for
    return is_covered and image.has_few_colors(goal) and not (image.is_dictated(goal) or image.is_flattened)


def stored_table(image: PreparedImage) -> Palette | None:
    """Return the source's own table, if the output format can hold it."""
    table, format = image.picture.storage.table, image.format
    if table is None or format.table_room is None:
        return None
    soft = [color[3] for color in table.colors if color[3] < 255]
    return table if format.has_soft_alpha or soft in ([], [0]) else None


def lost_values(image: PreparedImage, goal: Goal) -> str | None:
    """Name the stored values that should stay, and that even an exact new file would change."""
    storage = image.picture.storage
    if not wants_stored_values(image, goal) or (stored_table(image) and not storage.is_converted):
        return None
    return f"a new file would change its {'grey levels' if storage.model == 'grey' else 'table and indices'}"
