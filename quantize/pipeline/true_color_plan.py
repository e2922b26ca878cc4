"""When a still may be written without a table."""

from __future__ import annotations

from quantize.options.settings import Settings
from quantize.options.values import Count
from quantize.pipeline.guards import Guards
from quantize.pipeline.plan import TrueColor
from quantize.pipeline.prepare import PreparedImage


def true_color_for(
    image: PreparedImage, settings: Settings, colors: Count | None, guards: Guards, may_lose: bool
) -> TrueColor:
    """Return which true-colour files may compete. With `may_lose`, a target decides how much is lost."""
    picture, options = image.picture, settings.options
    is_possible = image.format.write_true_color and not picture.is_animated
    if not (is_possible and (settings.stands_in or guards.original_will_do)) or colors or guards.needs_table:
        return TrueColor()
    if guards.why_kept:
        is_changed = picture.storage.is_converted or image.is_flattened
        return TrueColor(same_values=guards.allows_same_values and guards.has_original and not is_changed)
    # A high score leads to true colour, so it must compete for a lower one too, which must not cost more.
    has_score = options.quality is not None and options.max_size is None
    rounds, marks = has_score and may_lose and not guards.why_exact, list[bytes]()
    if rounds and settings.replaces:
        from quantize.metadata.mark import mark

        marks.append(mark(image.format.name, settings.key))
    keeps_table = guards.table is not None and picture.storage.hidden == "none"
    return TrueColor(
        exact=not keeps_table,
        competes=settings.stands_in or has_score,
        reduced=settings.stands_in and image.format.table_room is not None,
        rounded=rounds,
        keeps_hidden=settings.keeps_values,
        marks=tuple(marks),
    )
