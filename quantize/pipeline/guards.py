"""When the original may stand for the result, and what a new file must not take from it."""

from __future__ import annotations

from typing import NamedTuple

from quantize.model import Palette
from quantize.options.resolving import usual_lossy
from quantize.options.settings import Settings
from quantize.options.values import DEFAULT_LOSSY, MAX_COLORS, Count
from quantize.pipeline.prepare import PreparedImage

GOOD_SCORE = 70  # the only copy is not replaced by less, and other results under it say so
FORCE = "--force replaces it"
OWN_PALETTES = (
    "its frames have palettes of their own, and one for all would look worse (-k 255 asks for that)"
)
FEW_COLORS = "it has few colours already, so only --force trades more of its quality"
REDUCED = "it was reduced already, so only --force trades more of its quality"
REDUCED_COPY = "it was reduced already, so only --quality or --lossy trades more of its quality"
SAME_RUN = "it was made with these options; --force with a lower --quality goes further"
HIDDEN = "it has few colours already, and a lossy file would lose those under alpha 0"
FITS = "it is within the size already; a lower --max-size goes further"


class Guards(NamedTuple):
    has_original: bool  # the input has the format, the size and the timing that are wanted
    original_will_do: bool  # and the colours too, or else it is the only copy
    keep: str | None  # why no new file may take its place, whatever its size
    spare: str | None  # why no pixel may change, although the goal would allow it
    table: Palette | None  # the input's own, if an exact file must keep it and its indices
    is_only_copy: bool  # the result replaces the input, so a second run must find nothing to gain
    is_guarded: bool  # and may lose little; a program may find its frames by their numbers
    warns: bool  # a poor score was not asked for, and gets a note
    needs_table: bool  # more is asked of the file than true colour gives
    keeps_only_values: bool  # `keep` has nothing against a new file with the same values


def guards_for(image: PreparedImage, settings: Settings, colors: Count | None) -> Guards:
    options, picture = settings.options, image.picture
    has_few = len(image.histogram) <= (colors if isinstance(colors, int) else MAX_COLORS)
    is_dictated = _is_dictated(image, settings)
    is_recolored = is_dictated or image.is_flattened
    # Asking for 256 colours is asking for a small file.
    has_colors = (colors in (None, MAX_COLORS) or (colors != "auto" and has_few)) and not is_recolored
    asks_for_loss = bool(options.lossy or options.quality is not None or colors == "auto")

    loss = SAME_RUN if image.mark == "same" else _irreplaceable(image, settings)
    is_same = picture.source_format == image.format.name and not picture.is_edited and settings.floor is None
    # An uncompressed format is wanted for its layout, not for its size.
    has_original = is_same and (image.format.is_compressed or settings.replaces or loss is not None)
    keeps_table = has_few and not is_recolored and _has_stored_values(image, settings, colors)

    spare = None
    if is_dictated or settings.floor is not None:
        pass
    elif settings.is_guarded and image.mark != "none":
        spare = REDUCED
    elif keeps_table and picture.storage.hidden != "none":
        spare = f"{HIDDEN}; {_unguarded(settings)}" if asks_for_loss or options.max_size else None
    elif options.max_size is not None:
        spare = FITS if has_original and has_colors and len(image.original) <= options.max_size else None
    elif asks_for_loss:
        spare = FEW_COLORS if settings.is_guarded and has_few and not picture.is_animated else None
    elif reduces_by_default(image, settings, colors):
        spare = (
            REDUCED_COPY if image.mark != "none" and not (picture.is_edited or settings.is_forced) else None
        )
    elif colors in (None, MAX_COLORS) and image.has_own_palettes:
        spare = OWN_PALETTES

    table, keep = _stored_table(image) if keeps_table else None, loss
    is_exact = spare or not (asks_for_loss or options.max_size)
    if has_original and not loss:
        if spare in (FITS, REDUCED, REDUCED_COPY) and (picture.is_animated or not has_few):
            keep = spare
        elif is_exact and keeps_table and (table is None or picture.storage.is_converted):
            keep = f"a new file would change its {_stored_values(image)}; "
            keep += _unguarded(settings) if settings.stands_in else "--quality allows that"

    is_coarse = settings.palette or settings.fitting.allowed.is_confined or options.despeckle
    is_asked = is_coarse or asks_for_loss or options.max_size or colors not in (None, MAX_COLORS)
    will_do = has_original and (has_colors or settings.replaces)
    needs_table = is_dictated or settings.is_indexed
    only_values = keep != spare and loss != SAME_RUN and not _irreplaceable(image, settings, but_data=True)
    uses = settings.replaces, settings.is_guarded, not is_asked
    return Guards(has_original, will_do, keep, spare, table, *uses, needs_table, only_values)


def reduces_by_default(image: PreparedImage, settings: Settings, colors: Count | None) -> bool:
    """Whether it is an animation in a lossless file, whose default file is to look the same."""
    options, picture = settings.options, image.picture
    has_target = options.quality is not None or options.max_size is not None  # for which `lossy` is a ceiling
    is_open = colors is None and (
        options.lossy is None or (options.lossy == DEFAULT_LOSSY and not has_target)
    )
    return (
        picture.is_animated
        and picture.source_format in ("gif", "png", "webp")
        and not picture.storage.is_lossy
        and is_open
        and usual_lossy(options) > 0
        and not _is_dictated(image, settings)
    )


def lost_values(image: PreparedImage, is_exact: bool) -> str | None:
    """Say what a program that reads the input's values will not find in a new file."""
    if image.deep_samples:
        return f"{image.deep_samples} was narrowed to 8 bits"
    is_changed = not is_exact or image.picture.storage.hidden == "data"
    return (
        f"it seems to be {image.data_kind}, and its values have changed"
        if is_changed and image.data_kind
        else None
    )


def _irreplaceable(image: PreparedImage, settings: Settings, but_data: bool = False) -> str | None:
    """Name what only the original holds, if the result is to stand in for it."""
    storage, loss = image.picture.storage, None
    if not settings.keeps_values:
        return None
    if image.deep_samples:
        loss = f"its {image.deep_samples} samples may be data, and a palette holds 8 bits"
    elif image.data_kind and not but_data:
        loss = f"it seems to be {image.data_kind}, so every value counts"
    elif settings.is_guarded:
        losses = {
            "it is lossy already, so a palette would add a second loss": storage.is_lossy,
            "it is HDR, which a palette cannot hold": storage.is_hdr,
            "its colours outside sRGB would be clipped": storage.is_clipped and not settings.options.srgb,
            f"it holds {image.uncarried}, which a new file would lose": image.uncarried is not None,
        }
        loss = next((loss for loss, applies in losses.items() if applies), None)
    return loss and f"{loss}; {_unguarded(settings)}"


def _unguarded(settings: Settings) -> str:
    return FORCE if settings.replaces else "without --keep-format it is converted"


def _is_dictated(image: PreparedImage, settings: Settings) -> bool:
    """Whether more is asked of the file than to look like the image."""
    options = settings.options
    return (
        settings.names_colors or (options.despeckle or 0) > 1 or (options.bleed and image.histogram.has_clear)
    )


def _has_stored_values(image: PreparedImage, settings: Settings, colors: Count | None) -> bool:
    """Whether the file holds more than its look. Labels, palette swaps and texture filters need that."""
    storage = image.picture.storage
    if image.picture.is_animated:
        return False
    is_too_long = storage.table and isinstance(colors, int) and len(storage.table) > colors
    if is_too_long and not (image.format.is_compressed or settings.replaces):
        return False  # the depth is to follow from the colours that were asked for
    if storage.hidden != "none" and settings.keeps_values:
        return True
    return (
        settings.is_guarded
        if storage.model == "grey"
        else storage.model == "indexed" and not settings.is_forced
    )


def _stored_values(image: PreparedImage) -> str:
    storage = image.picture.storage
    return {"grey": "grey levels", "indexed": "table and indices"}.get(storage.model, "colours under alpha 0")


def _stored_table(image: PreparedImage) -> Palette | None:
    """Return the source's own table, if the output format can hold it."""
    storage, format = image.picture.storage, image.format
    if storage.table is None or (format.table_room is None and storage.hidden == "none"):
        return None
    soft = [color[3] for color in storage.table.colors if color[3] < 255]
    return storage.table if format.has_soft_alpha or soft in ([], [0]) else None
