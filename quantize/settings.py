"""What was asked for, resolved once into a small value for each stage."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

from quantize.constraints import (
    Allowed,
    Retouching,
    allowed_colors,
    given_colors,
    locked_colors,
    retouching_of,
    whole_palette,
)
from quantize.effort import (
    PICKING_SAMPLE,
    PLAIN_FIT,
    PRESETS,
    FitEffort,
    GraphicEffort,
    RepeatEffort,
    SearchEffort,
)
from quantize.errors import ArgumentError
from quantize.lattice import ALL_BITS
from quantize.options import (
    DEFAULT_LOSSY,
    EXTRACTED_COLORS,
    MAX_COLORS,
    MOST_LOSSY,
    Bounds,
    Color,
    Count,
    Dither,
    Effort,
    MetadataPolicy,
    Metric,
    NamedColors,
    Options,
    Select,
    Space,
)

# Under `auto`, enough error is diffused to hide banding and no more.
PHOTO_STRENGTH, GRAPHIC_STRENGTH = 0.75, 0.5
ATKINSON_STRENGTH = 0.75  # as he had it; with far-apart inks that would black out the shadows
GOOD_SCORE = 70  # the only copy is not replaced by less, and other results under it say so
DIFFUSED_BY_LOSSY_STEP = ("auto", "floyd-steinberg")


class Distance(NamedTuple):
    space: Space
    metric: Metric = "euclidean"

    @property
    def manhattan(self) -> bool:
        return self.metric == "manhattan"


class Editing(NamedTuple):
    """Which frames of a source are wanted, and how large. With None, the source decides."""

    bounds: Bounds | None = None
    covers: bool = False  # the bounds are filled, and what overhangs is cropped
    fps: float | None = None
    start: float = 0  # in milliseconds, as is `duration`
    duration: float = inf
    plays: int | None = None


UNEDITED = Editing()


@dataclass(frozen=True)
class Reading:
    max_pixels: int
    metadata: MetadataPolicy
    background: Color | None  # None leaves transparency as it is
    keeps_gamut: bool = False  # one wider than sRGB, if the output can carry it
    editing: Editing = UNEDITED


@dataclass(frozen=True)
class Fitting:
    distance: Distance
    lock: tuple[Color, ...]  # without repeats
    plain: bool
    select: Select
    seed: int
    effort: FitEffort
    photo_effort: FitEffort
    graphic_effort: GraphicEffort
    allowed: Allowed


@dataclass(frozen=True)
class Remapping:
    distance: Distance
    dither: Dither
    photo_strength: float
    graphic_strength: float
    mixes_inks: bool  # the user chose the colours, which may then lie far from the image's
    is_rough: bool  # photos are matched in a hurry
    search: SearchEffort
    large_search: SearchEffort
    photo_price: float
    repeats: RepeatEffort
    dense_repeats: RepeatEffort
    other_counts: tuple[float, ...]

    @property
    def is_by_choice(self) -> bool:
        """Whether the user chose the inks or the dither, and so wants to see tones mixed."""
        return self.mixes_inks or self.dither != "auto"

    @property
    def has_own_pattern(self) -> bool:
        """Whether the dither is other than the diffusion that the lossy step does itself."""
        return self.mixes_inks or self.dither not in DIFFUSED_BY_LOSSY_STEP


@dataclass(frozen=True)
class Stages:
    """How candidates are made at one effort."""

    effort: Effort
    fitting: Fitting
    scene_fitting: Fitting  # for the many palettes of a film
    remapping: Remapping
    refits: int


@dataclass(frozen=True)
class Goal:
    """What the chosen file must be."""

    colors: Count
    palette: tuple[Color, ...]  # if not empty, it is used whole and none is fitted
    lock: tuple[Color, ...]
    quality: float | None  # the least score, if there is one
    max_size: int | None  # the most bytes, likewise
    lossy: float  # for an image that has to be reduced
    asked_lossy: float  # for any other: only what the user asked for
    most_lossy: float  # in a search for `quality` or `max_size`
    steadiness: float  # the level of `lossy` at which frames are held still where that step is off
    keeps_rate: bool  # no frames are dropped to meet `max_size`
    replaces: bool  # the result takes the place of the only copy
    is_guarded: bool  # and so may lose little
    accepts_clipping: bool
    tells_graphics_apart: bool  # no option names a way to fit or to dither
    chooses_colors: bool  # nor a number of colours or a loss, so a graphic gets as few as it needs
    names_count: bool  # `colors` was given, and is no mere default
    allowed: Allowed
    retouching: Retouching
    is_always_indexed: bool = False  # so the original is no answer, and nor is true colour
    floor: float | None = None  # the score that will do, where `quality` is out of reach or not given

    @property
    def most_colors(self) -> int:
        return MAX_COLORS if self.colors == "auto" else self.colors

    @property
    def has_target(self) -> bool:
        return self.quality is not None or self.max_size is not None

    @property
    def is_forced(self) -> bool:
        return self.replaces and not self.is_guarded

    @property
    def least_score(self) -> float | None:
        if self.quality is not None:
            return self.quality
        return GOOD_SCORE if self.is_guarded else self.floor or None

    @property
    def asks_for_loss(self) -> bool:
        is_coarse = self.palette or self.allowed.is_confined or self.retouching.least_region
        return bool(self.colors != MAX_COLORS or is_coarse or self.asked_lossy or self.has_target)

    @property
    def names_colors(self) -> bool:
        return bool(self.palette or self.lock or self.allowed.is_confined)


@dataclass(frozen=True)
class Settings:
    reading: Reading
    goal: Goal
    stages: Stages
    draft: Stages  # for trials and refits, where `best` would take too long
    thorough: Stages  # for a last try at a score that was narrowly missed

    @property
    def orders_wcss(self) -> bool:
        """Whether WCSS must not rise with k, which plain, refitted and confined palettes cannot promise."""
        is_free = self.stages.fitting.plain or self.stages.effort == "best" or self.goal.allowed.is_confined
        return self.goal.names_count and not (is_free or self.goal.palette or self.goal.has_target)

    def with_colors(self, colors: int) -> Settings:
        """Return the settings that asking for so many colours would have given."""
        return replace(self, goal=replace(self.goal, colors=colors, chooses_colors=False, names_count=True))

    def always_indexed(self, floor: float) -> Settings:
        """Return the settings for a new file on one palette, which fails only under the score `floor`."""
        return replace(self, goal=replace(self.goal, is_always_indexed=True, floor=floor))

    def sharing(self, palette: tuple[Color, ...]) -> Settings:
        """Return the settings for a batch whose images all take `palette`, which was fitted to them."""
        return replace(self, goal=replace(self.goal, palette=palette))

    def uncompressed(self) -> Settings:
        """Return the settings for a format in which only the number of colours changes the size."""
        goal = self.goal
        apart = goal.tells_graphics_apart and not goal.has_target
        return replace(
            self, goal=replace(goal, lossy=0, asked_lossy=0, most_lossy=0, tells_graphics_apart=apart)
        )

    def rounding(self, dithers: bool) -> Settings:
        """Return the settings for an image whose colours need only be moved to a lattice."""
        stages = self.stages
        if not (dithers or stages.remapping.is_by_choice):
            stages = replace(
                stages, remapping=replace(stages.remapping, photo_strength=0, graphic_strength=0)
            )
        return replace(
            self, goal=replace(self.goal, lossy=self.goal.asked_lossy, steadiness=0), stages=stages
        )


def resolve(
    options: Options, *, in_place: bool = False, force: bool = False, shared: bool = False
) -> Settings:
    # Colours that are named, or that many images share, are sRGB.
    keeps_gamut = not (
        options.srgb or options.palette or options.lock or allowed_colors(options).is_confined or shared
    )
    return Settings(
        Reading(options.max_pixels, options.metadata, options.background, keeps_gamut, _editing(options)),
        _goal(options, in_place, force, shared),
        stages=_stages(options, options.effort),
        draft=_stages(options, "default" if options.effort == "best" else options.effort),
        thorough=_stages(options, "best"),
    )


@dataclass(frozen=True)
class Extraction:
    """The settings for finding an image's main colours."""

    reading: Reading
    colors: Count
    fitting: Fitting
    names: dict[Color, str]  # of a catalogue's colours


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
    fitting = replace(_stages(options, "default").fitting, allowed=allowed)  # picks what `convert` does
    return Extraction(reading, colors, fitting, dict(reversed(list(zip(given, names, strict=False)))))


def _editing(options: Options) -> Editing:
    start, duration = 1000 * (options.start or 0), 1000 * (options.duration or inf)
    return Editing(options.resize, options.fit == "cover", options.fps, start, duration, options.loop)


def _goal(options: Options, in_place: bool, force: bool, shared: bool) -> Goal:
    is_diffused = _dither(options) in DIFFUSED_BY_LOSSY_STEP
    if options.lossy is not None:
        lossy = most_lossy = options.lossy
    else:
        # Whoever picks a pattern or a set of inks wants to see it undisturbed.
        lossy = DEFAULT_LOSSY if is_diffused and options.palette is None and options.effort != "fast" else 0
        most_lossy = MOST_LOSSY if is_diffused else 0
    has_target = options.quality is not None or options.max_size is not None
    has_floor = options.quality is not None or (in_place and not force)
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
        steadiness=DEFAULT_LOSSY * (options.lossy is None and not (lossy or options.plain or has_floor)),
        keeps_rate=options.fps is not None or (in_place and not force),
        replaces=in_place,
        is_guarded=in_place and not force,
        accepts_clipping=options.srgb,
        tells_graphics_apart=is_automatic,
        chooses_colors=is_automatic and options.colors is None and options.lossy is None and not has_target,
        names_count=options.colors is not None,
        allowed=allowed_colors(options),
        retouching=retouching_of(options),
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
        preset.refits * (dither == "auto" and not allowed_colors(options).is_confined),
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
