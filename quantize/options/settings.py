"""A small value for each stage, which says how to read, fit and remap, and what the result must be."""

from __future__ import annotations

from math import inf
from typing import NamedTuple

from quantize.options.constraints import Allowed, Retouching
from quantize.options.effort import FitEffort, GraphicEffort, RepeatEffort, SearchEffort
from quantize.options.values import (
    MAX_COLORS,
    Bounds,
    Color,
    Count,
    Dither,
    Effort,
    MetadataPolicy,
    Metric,
    Select,
    Space,
)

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


class Reading(NamedTuple):
    max_pixels: int
    metadata: MetadataPolicy
    background: Color | None  # None leaves transparency as it is
    keeps_gamut: bool = False  # one wider than sRGB, if the output can carry it
    editing: Editing = UNEDITED


class Fitting(NamedTuple):
    distance: Distance
    lock: tuple[Color, ...]  # without repeats
    plain: bool
    select: Select
    seed: int
    effort: FitEffort
    photo_effort: FitEffort
    graphic_effort: GraphicEffort
    allowed: Allowed


class Remapping(NamedTuple):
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


class Stages(NamedTuple):
    """How candidates are made at one effort."""

    effort: Effort
    fitting: Fitting
    scene_fitting: Fitting  # for the many palettes of a film
    remapping: Remapping
    refits: int


class Goal(NamedTuple):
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
    leaves_amount_open: bool  # nor a number of colours or a loss
    names_count: bool  # `colors` was given, and is no mere default
    allowed: Allowed
    retouching: Retouching
    floor: float | None  # the score that will do, where `quality` is out of reach or not given

    @property
    def most_colors(self) -> int:
        return MAX_COLORS if self.colors == "auto" else self.colors

    @property
    def has_target(self) -> bool:
        return self.quality is not None or self.max_size is not None

    @property
    def chooses_colors(self) -> bool:
        """Whether a graphic gets as few colours as it needs."""
        return self.leaves_amount_open and not self.has_target

    @property
    def is_always_indexed(self) -> bool:
        """Whoever sets a floor wants a new file on one palette, and neither the original nor true colour."""
        return self.floor is not None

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


class Settings(NamedTuple):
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


class Extraction(NamedTuple):
    """The settings for finding an image's main colours."""

    reading: Reading
    colors: Count
    fitting: Fitting
    names: dict[Color, str]  # of a catalogue's colours
