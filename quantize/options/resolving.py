"""From what was asked for to the settings of each stage, as far as no image is needed for that."""

from __future__ import annotations

from math import inf

from quantize.errors import ArgumentError
from quantize.options.constraints import (
    Allowed,
    allowed_colors,
    given_colors,
    locked_colors,
    whole_palette,
)
from quantize.options.effort import PICKING_SAMPLE, PLAIN_FIT, PRESETS
from quantize.options.lattice import ALL_BITS
from quantize.options.settings import (
    DIFFUSED_BY_LOSSY_STEP,
    Distance,
    Editing,
    Extraction,
    Fitting,
    Reading,
    Remapping,
    Settings,
)
from quantize.options.table import Options
from quantize.options.values import (
    DEFAULT_LOSSY,
    EXTRACTED_COLORS,
    Dither,
    Effort,
    NamedColors,
    check_names,
)

# Under `auto`, enough error is diffused to hide banding and no more.
PHOTO_STRENGTH, FLAT_STRENGTH = 0.75, 0.5
ATKINSON_STRENGTH = 0.75  # as he had it; with far-apart inks that would black out the shadows


def resolve(
    options: Options,
    *,
    in_place: bool = False,
    mirror: bool = False,
    force: bool = False,
    shared: bool = False,
    floor: float | None = None,
    masks: bool = False,
) -> Settings:
    """Return the settings of a conversion. The keywords say what will become of its result."""
    # Colours that are named, or that many images share, are sRGB.
    names_colors = options.palette or options.lock or allowed_colors(options).is_confined or shared
    keeps_gamut = not (options.srgb or names_colors or options.document)
    reading = Reading(
        options.max_pixels, options.metadata, options.background, keeps_gamut, _editing(options)
    )
    return Settings(
        options,
        reading,
        _fitting(options),
        whole_palette(options),
        stands_in=in_place or mirror,
        replaces=in_place,
        is_forced=in_place and force,
        is_shared=shared,
        floor=floor,
        is_indexed=masks or floor is not None,
    )


def resolve_extraction(options: Options) -> Extraction:
    for name in ("lock", "ignore"):
        if any(color[3] < 255 for color in getattr(options, name)):
            raise ArgumentError(f"{name} must be opaque, as all extracted colours are")
    reading = Reading(options.max_pixels, "none", options.background, editing=_editing(options))
    colors, given = options.colors or EXTRACTED_COLORS, given_colors(options)
    if any(color[3] < 255 for color in given if color[3]) or (given and not any(c[3] for c in given)):
        raise ArgumentError("palette must be opaque, as all extracted colours are")
    allowed = Allowed(options.bits or ALL_BITS, tuple(dict.fromkeys(given)))
    fitting = _fitting(options)._replace(allowed=allowed)  # which, if confined, picks what `convert` does
    if not allowed.is_confined:
        usual_sample = 0 if options.plain else PICKING_SAMPLE  # true means are those of all the pixels
        effort = PLAIN_FIT._replace(sample=usual_sample if options.sample is None else options.sample)
        fitting = fitting._replace(effort=effort, photo_effort=effort)
    names = options.palette.names if isinstance(options.palette, NamedColors) else ()
    check_names(names)
    named = dict(reversed(list(zip(given, names, strict=False))))
    return Extraction(reading, colors, fitting, named, options.ignore, options.ignore_background)


def remapping_of(options: Options, effort: Effort, may_dither: bool) -> Remapping:
    """Return how pixels get their indices. Without `may_dither`, only a dither that was chosen is used."""
    preset, dither, mixes_inks = PRESETS[effort], dither_of(options), bool(whole_palette(options))
    strengths = _strengths(options) if may_dither or mixes_inks or dither != "auto" else (0.0, 0.0)
    return Remapping(
        _distance(options),
        dither,
        *strengths,
        mixes_inks=mixes_inks,
        is_rough=effort == "fast",
        search=preset.search,
        large_search=preset.large_search,
        photo_price=preset.photo_price,
        repeats=preset.repeats,
        dense_repeats=preset.dense_repeats,
    )


def usual_lossy(options: Options) -> float:
    """Return the level of `lossy` for an image that has to be reduced."""
    # Whoever picks a pattern or a set of inks wants to see it undisturbed.
    may_disturb = (
        dither_of(options) in DIFFUSED_BY_LOSSY_STEP and not options.palette and options.effort != "fast"
    )
    return DEFAULT_LOSSY * may_disturb if options.lossy is None else float(options.lossy)


def dither_of(options: Options) -> Dither:
    return options.dither or ("none" if options.plain or options.despeckle else "auto")


def _editing(options: Options) -> Editing:
    start, duration = options.start or 0, None if options.delays else options.duration
    return Editing(
        crop=options.crop,
        bounds=options.resize,
        covers=options.fit == "cover",
        filter=options.filter,
        fps=options.fps,
        delays=options.delays,
        start=1000 * start,
        end=1000 * (options.end or start + (duration or inf)),
        speed=options.speed or 1,
        longest_pause=1000 * (options.max_pause or inf),
        hold=1000 * (options.hold or 0),
        plays=options.loop,
    )


def _fitting(options: Options) -> Fitting:
    preset = PRESETS[options.effort]
    is_dithered = dither_of(options) != "none" and not options.palette
    fits, graphic_fit = [preset.fit, preset.photo_fit if is_dithered else preset.fit], preset.graphic_fit
    if options.plain:
        fits = [PLAIN_FIT._replace(swaps=max(PLAIN_FIT.swaps, fit.swaps)) for fit in fits]
    if options.sample is not None:
        graphic_fit = graphic_fit._replace(sample=options.sample)
        fits = [fit._replace(sample=options.sample) for fit in fits]
    asked = _distance(options), locked_colors(options), options.plain, options.select, options.seed
    return Fitting(*asked, fits[0], fits[1], graphic_fit, allowed_colors(options))


def _distance(options: Options) -> Distance:
    return Distance(options.space or ("rgb" if options.plain else "oklab"), options.metric)


def _strengths(options: Options) -> tuple[float, float]:
    """Return the dither's strength on photos and on flat artwork."""
    dither = dither_of(options)
    if dither == "none":
        return 0, 0
    if options.dither_strength is not None:
        return options.dither_strength, options.dither_strength
    if options.palette is not None or dither not in ("auto", "atkinson"):
        return 1, 1
    return (PHOTO_STRENGTH, FLAT_STRENGTH) if dither == "auto" else (ATKINSON_STRENGTH, ATKINSON_STRENGTH)
