"""From what was asked for to the settings of each stage. Every default is decided here."""

from __future__ import annotations

from math import inf

from quantize.errors import ArgumentError
from quantize.options.constraints import (
    Allowed,
    allowed_colors,
    given_colors,
    locked_colors,
    retouching_of,
    whole_palette,
)
from quantize.options.effort import PICKING_SAMPLE, PLAIN_FIT, PRESETS, FitEffort, GraphicEffort
from quantize.options.lattice import ALL_BITS
from quantize.options.settings import (
    DIFFUSED_BY_LOSSY_STEP,
    Distance,
    Editing,
    Extraction,
    Fitting,
    Goal,
    Reading,
    Remapping,
    Settings,
    Stages,
)
from quantize.options.values import (
    DEFAULT_LOSSY,
    EXTRACTED_COLORS,
    MAX_COLORS,
    MOST_LOSSY,
    Color,
    Dither,
    Effort,
    NamedColors,
    Options,
    check_names,
)

# Under `auto`, enough error is diffused to hide banding and no more.
PHOTO_STRENGTH, GRAPHIC_STRENGTH = 0.75, 0.5
ATKINSON_STRENGTH = 0.75  # as he had it; with far-apart inks that would black out the shadows
MOST_DRAWN = 64  # an image of no more colours is taken for pixel art, in which each should stay one colour


def resolve(
    options: Options,
    *,
    in_place: bool = False,
    force: bool = False,
    shared: bool = False,
    floor: float | None = None,
) -> Settings:
    """With a `floor`, the result is always a new indexed file, and fails only under that score."""
    # Colours that are named, or that many images share, are sRGB.
    keeps_gamut = not (
        options.srgb or options.palette or options.lock or allowed_colors(options).is_confined or shared
    )
    return Settings(
        Reading(options.max_pixels, options.metadata, options.background, keeps_gamut, _editing(options)),
        _goal(options, in_place, force, shared, floor),
        stages=_stages(options, options.effort),
        draft=_stages(options, "default" if options.effort == "best" else options.effort),
        thorough=_stages(options, "best"),
    )


def with_colors(settings: Settings, colors: int) -> Settings:
    """Return what asking for so many colours would have given, for a row of a sweep."""
    return settings._replace(
        goal=settings.goal._replace(colors=colors, leaves_amount_open=False, names_count=True)
    )


def without_target(settings: Settings) -> Settings:
    """Return what the same options would have given with no score or size to meet."""
    return settings._replace(goal=settings.goal._replace(quality=None, max_size=None))


def with_palette(settings: Settings, palette: tuple[Color, ...]) -> Settings:
    """Return the settings for a batch whose images all take `palette`, which was fitted to them."""
    return settings._replace(goal=settings.goal._replace(palette=palette))


def for_image(settings: Settings, colors: int, is_footage: bool, is_compressed: bool) -> Settings:
    """Settle the defaults that wait for an image's number of colours and its format."""
    goal, stages = settings.goal, settings.stages
    if goal.allowed.is_confined and colors <= goal.most_colors and not is_footage:
        # Its colours need only be moved to allowed ones.
        goal = goal._replace(lossy=goal.asked_lossy, steadiness=0)
        if colors <= MOST_DRAWN and not stages.remapping.is_by_choice:
            stages = stages._replace(
                remapping=stages.remapping._replace(photo_strength=0, graphic_strength=0)
            )
    if not is_compressed:
        # Only the number of colours changes the size.
        apart = goal.tells_graphics_apart and not goal.has_target
        goal = goal._replace(lossy=0, asked_lossy=0, most_lossy=0, tells_graphics_apart=apart)
    return settings._replace(goal=goal, stages=stages)


def resolve_extraction(options: Options) -> Extraction:
    if any(color[3] < 255 for color in options.lock):
        raise ArgumentError("lock must be opaque, as all extracted colours are")
    usual_sample = 0 if options.plain else PICKING_SAMPLE  # true means are those of all the pixels
    effort = PLAIN_FIT._replace(sample=usual_sample if options.sample is None else options.sample)
    reading = Reading(options.max_pixels, "none", options.background, editing=_editing(options))
    colors, given = options.colors or EXTRACTED_COLORS, given_colors(options)
    if any(color[3] < 255 for color in given if color[3]) or (given and not any(c[3] for c in given)):
        raise ArgumentError("palette must be opaque, as all extracted colours are")
    allowed = Allowed(options.bits or ALL_BITS, tuple(dict.fromkeys(given)))
    if not allowed.is_confined:
        return Extraction(
            reading, colors, _fitting(options, effort, effort, PRESETS["default"].graphic_fit), {}
        )
    names = options.palette.names if isinstance(options.palette, NamedColors) else ()
    check_names(names)
    fitting = _stages(options, "default").fitting._replace(allowed=allowed)  # picks what `convert` does
    return Extraction(reading, colors, fitting, dict(reversed(list(zip(given, names, strict=False)))))


def _editing(options: Options) -> Editing:
    start, duration = 1000 * (options.start or 0), 1000 * (options.duration or inf)
    return Editing(options.resize, options.fit == "cover", options.fps, start, duration, options.loop)


def _goal(options: Options, in_place: bool, force: bool, shared: bool, floor: float | None) -> Goal:
    is_diffused = _dither(options) in DIFFUSED_BY_LOSSY_STEP
    if options.lossy is not None:
        lossy = most_lossy = options.lossy
    else:
        # Whoever picks a pattern or a set of inks wants to see it undisturbed.
        lossy = DEFAULT_LOSSY if is_diffused and options.palette is None and options.effort != "fast" else 0
        most_lossy = MOST_LOSSY if is_diffused else 0
    has_target = options.quality is not None or options.max_size is not None
    has_least_score = options.quality is not None or (in_place and not force)
    is_steadied = options.lossy is None and not (lossy or options.plain or has_least_score)
    is_automatic = (
        (_dither(options), _distance(options)) == ("auto", Distance("oklab"))
        and not (options.plain or options.dither_strength or options.palette or shared)
        and (options.effort != "fast" or has_target)
    )
    return Goal(
        colors=options.colors or MAX_COLORS,
        palette=whole_palette(options),
        lock=locked_colors(options),
        quality=options.quality,
        max_size=options.max_size,
        lossy=lossy,
        asked_lossy=options.lossy or 0,
        most_lossy=most_lossy,
        steadiness=DEFAULT_LOSSY if is_steadied else 0,
        keeps_rate=options.fps is not None or (in_place and not force),
        replaces=in_place,
        is_guarded=in_place and not force,
        accepts_clipping=options.srgb,
        tells_graphics_apart=is_automatic,
        leaves_amount_open=is_automatic and options.colors is None and options.lossy is None,
        names_count=options.colors is not None,
        allowed=allowed_colors(options),
        retouching=retouching_of(options),
        floor=floor,
    )


def _stages(options: Options, effort: Effort) -> Stages:
    preset, dither = PRESETS[effort], _dither(options)
    fits = [preset.fit, preset.fit if dither == "none" or options.palette else preset.photo_fit]
    if options.plain:
        fits = [PLAIN_FIT._replace(swaps=max(PLAIN_FIT.swaps, fit.swaps)) for fit in fits]
    graphic_fit = preset.graphic_fit
    if options.sample is not None:
        graphic_fit = graphic_fit._replace(sample=options.sample)
        fits = [fit._replace(sample=options.sample) for fit in fits]
    remapping = Remapping(
        _distance(options),
        dither,
        *_strengths(options),
        mixes_inks=bool(whole_palette(options)),
        is_rough=effort == "fast",
        search=preset.search,
        large_search=preset.large_search,
        photo_price=preset.photo_price,
        repeats=preset.repeats,
        dense_repeats=preset.dense_repeats,
        other_counts=preset.other_counts,
    )
    return Stages(
        effort,
        _fitting(options, fits[0], fits[1], graphic_fit),
        _fitting(options, fits[1], fits[1], graphic_fit),
        remapping,
        preset.refits if dither == "auto" and not allowed_colors(options).is_confined else 0,
    )


def _fitting(
    options: Options, effort: FitEffort, photo_effort: FitEffort, graphic_effort: GraphicEffort
) -> Fitting:
    return Fitting(
        _distance(options),
        locked_colors(options),
        options.plain,
        options.select,
        options.seed,
        effort,
        photo_effort,
        graphic_effort,
        allowed_colors(options),
    )


def _distance(options: Options) -> Distance:
    return Distance(options.space or ("rgb" if options.plain else "oklab"), options.metric)


def _dither(options: Options) -> Dither:
    return options.dither or ("none" if options.plain or options.despeckle else "auto")


def _strengths(options: Options) -> tuple[float, float]:
    """Return the dither's strength on photos and on graphics."""
    dither = _dither(options)
    if dither == "none":
        return 0, 0
    if options.dither_strength is not None:
        return options.dither_strength, options.dither_strength
    if options.palette is not None or dither not in ("auto", "atkinson"):
        return 1, 1
    return (PHOTO_STRENGTH, GRAPHIC_STRENGTH) if dither == "auto" else (ATKINSON_STRENGTH, ATKINSON_STRENGTH)
