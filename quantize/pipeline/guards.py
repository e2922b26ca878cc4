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
    original_will_do: bool  # it has the colours that are wanted too, or it is the only copy
    why_kept: str | None  # why no reduced file may take its place, whatever its size
    allows_same_values: bool  # `why_kept` has nothing against a new file with the same values
    why_exact: str | None  # why no pixel may change, although the goal would allow it
    table: Palette | None  # the input's own, if an exact file must keep it and its indices
    needs_table: bool  # the file must be indexed
    is_only_copy: bool  # the result replaces the input, so a second run must find nothing to gain
    is_guarded: bool  # it is the only copy and --force is not given, so it keeps its look and every frame
    warns: bool  # a poor score was not asked for, and gets a note


def guards_for(image: PreparedImage, settings: Settings, colors: Count | None) -> Guards:
    """Return what must be preserved of an image. `colors` is the number that was asked for."""
    case = _Case(image, settings, colors)
    why_exact = case.why_exact()
    why_kept = case.why_kept(why_exact)
    is_for_values = why_kept not in (why_exact, SAME_RUN)
    return Guards(
        has_original=case.has_original,
        original_will_do=case.has_original and (case.has_wanted_colors or settings.replaces),
        why_kept=why_kept,
        allows_same_values=is_for_values and not _irreplaceable(image, settings, ignores_data=True),
        why_exact=why_exact,
        table=case.table,
        needs_table=_is_constrained(image, settings) or settings.is_indexed,
        is_only_copy=settings.replaces,
        is_guarded=settings.is_guarded,
        warns=not case.expects_loss(),
    )


class _Case:
    """How an input stands to what is asked of it."""

    def __init__(self, image: PreparedImage, settings: Settings, colors: Count | None) -> None:
        self.image, self.settings, self.colors = image, settings, colors
        options, picture, format = settings.options, image.picture, image.format
        self.asks_for_loss = bool(options.lossy or options.quality is not None or colors == "auto")
        self.has_few_colors = len(image.histogram) <= (colors if isinstance(colors, int) else MAX_COLORS)
        keeps_colors = not (_is_constrained(image, settings) or image.is_flattened)
        # Asking for 256 colours is asking for a small file.
        self.has_wanted_colors = keeps_colors and (
            colors in (None, MAX_COLORS) or (colors != "auto" and self.has_few_colors)
        )
        self.keeps_table = (
            keeps_colors and self.has_few_colors and _has_stored_values(image, settings, colors)
        )
        self.table = _stored_table(image) if self.keeps_table else None
        self.why_irreplaceable = SAME_RUN if image.mark == "same" else _irreplaceable(image, settings)
        is_same = picture.source_format == format.name and not picture.is_edited and settings.floor is None
        # An uncompressed format is wanted for its layout, not for its size.
        self.has_original = is_same and bool(
            format.is_compressed or settings.replaces or self.why_irreplaceable
        )

    def why_exact(self) -> str | None:
        """Say why no pixel may change, if none may."""
        image, settings, picture = self.image, self.settings, self.image.picture
        max_size, was_reduced = settings.options.max_size, image.mark != "none"
        if _is_constrained(image, settings) or settings.floor is not None:
            return None
        if settings.is_guarded and was_reduced:
            return REDUCED
        if self.keeps_table and picture.storage.hidden != "none":
            return f"{HIDDEN}; {_way_round(settings)}" if self.asks_for_loss or max_size else None
        if max_size is not None:
            will_do = self.has_original and self.has_wanted_colors
            return FITS if will_do and len(image.original) <= max_size else None
        if self.asks_for_loss:
            return (
                FEW_COLORS
                if settings.is_guarded and self.has_few_colors and not picture.is_animated
                else None
            )
        if reduces_by_default(image, settings, self.colors):
            return REDUCED_COPY if was_reduced and not (picture.is_edited or settings.is_forced) else None
        return OWN_PALETTES if self.colors in (None, MAX_COLORS) and image.has_own_palettes else None

    def why_kept(self, why_exact: str | None) -> str | None:
        """Say why the original must stay, if it must."""
        settings, picture = self.settings, self.image.picture
        if self.why_irreplaceable or not self.has_original:
            return self.why_irreplaceable
        if why_exact in (FITS, REDUCED, REDUCED_COPY) and (picture.is_animated or not self.has_few_colors):
            return why_exact
        is_exact = why_exact or not (self.asks_for_loss or settings.options.max_size)
        if is_exact and self.keeps_table and (self.table is None or picture.storage.is_converted):
            advice = _way_round(settings) if settings.stands_in else "--quality allows that"
            return f"a new file would change its {_stored_values(self.image)}; {advice}"
        return None

    def expects_loss(self) -> bool:
        """Whether the user asked for something that may cost a poor score."""
        settings, options = self.settings, self.settings.options
        is_coarse = settings.palette or settings.fitting.allowed.is_confined or options.despeckle
        has_fewer = self.colors not in (None, MAX_COLORS)
        return bool(is_coarse or has_fewer or self.asks_for_loss)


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
        and not _is_constrained(image, settings)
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


def _irreplaceable(image: PreparedImage, settings: Settings, ignores_data: bool = False) -> str | None:
    """Name what only the original holds, if the result is to stand in for it."""
    storage, loss = image.picture.storage, None
    if not settings.keeps_values:
        return None
    if image.deep_samples:
        loss = f"its {image.deep_samples} samples may be data, and a palette holds 8 bits"
    elif image.data_kind and not ignores_data:
        loss = f"it seems to be {image.data_kind}, so every value counts"
    elif settings.is_guarded:
        losses = {
            "it is lossy already, so a palette would add a second loss": storage.is_lossy,
            "it is HDR, which a palette cannot hold": storage.is_hdr,
            "its colours outside sRGB would be clipped": storage.is_clipped and not settings.options.srgb,
            f"it holds {image.uncarried}, which a new file would lose": image.uncarried is not None,
        }
        loss = next((loss for loss, applies in losses.items() if applies), None)
    return loss and f"{loss}; {_way_round(settings)}"


def _way_round(settings: Settings) -> str:
    """Say how the user can get a new file all the same."""
    return FORCE if settings.replaces else "without --keep-format it is converted"


def _is_constrained(image: PreparedImage, settings: Settings) -> bool:
    """Whether the options ask for more than a likeness: certain colours, despeckling or bleeding."""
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
