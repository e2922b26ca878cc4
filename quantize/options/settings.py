"""A small value for each stage, which says how to read, fit and remap."""

from __future__ import annotations

from math import inf
from typing import NamedTuple
from zlib import crc32

from quantize.options.constraints import Allowed
from quantize.options.effort import FitEffort, GraphicEffort, RepeatEffort, SearchEffort
from quantize.options.table import TABLE, Options
from quantize.options.values import (
    Bounds,
    Color,
    Count,
    Crop,
    Dither,
    Filter,
    MetadataPolicy,
    Metric,
    Select,
    Space,
)

DIFFUSED_BY_LOSSY_STEP = ("auto", "floyd-steinberg")


class Distance(NamedTuple):
    space: Space
    metric: Metric = "euclidean"

    @property
    def manhattan(self) -> bool:
        return self.metric == "manhattan"


class Editing(NamedTuple):
    """Which frames of a source are wanted, and how large. With None, the source decides."""

    crop: Crop | None = None
    bounds: Bounds | float | None = None  # a box, or a scale
    covers: bool = False  # the bounds are filled, and what overhangs is cropped
    filter: Filter = "auto"
    fps: float | None = None
    delays: tuple[float, ...] = ()  # of each of the frames that are joined
    start: float = 0  # in the source's milliseconds, as is `end`
    end: float = inf
    speed: float = 1
    longest_pause: float = inf  # in the result's milliseconds, as is `hold`
    hold: float = 0
    plays: int | None = None

    @property
    def changes_size(self) -> bool:
        return bool(self.crop or self.bounds)

    @property
    def changes_times(self) -> bool:
        """Whether frames are picked or timed anew, by anything but what they show."""
        return (self.fps, self.start, self.end, self.speed, self.hold) != (None, 0, inf, 1, 0)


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
    flat_strength: float  # on an image that is much flat
    mixes_inks: bool  # the user chose the colours, which may then lie far from the image's
    is_rough: bool  # photos are matched in a hurry
    search: SearchEffort
    large_search: SearchEffort
    photo_price: float
    repeats: RepeatEffort
    dense_repeats: RepeatEffort

    @property
    def is_by_choice(self) -> bool:
        """Whether the user chose the inks or the dither, and so wants to see tones mixed."""
        return self.mixes_inks or self.dither != "auto"

    @property
    def has_own_pattern(self) -> bool:
        """Whether the dither is other than the diffusion that the lossy step does itself."""
        return self.mixes_inks or self.dither not in DIFFUSED_BY_LOSSY_STEP


class Settings(NamedTuple):
    """What is known before an image is: the options, and what will become of the result."""

    options: Options
    reading: Reading
    fitting: Fitting
    palette: tuple[Color, ...]  # given or shared; if not empty, it is used whole and none is fitted
    stands_in: bool  # the result takes the original's name and format, in place or in a mirror
    replaces: bool  # and it is written over the only copy
    is_forced: bool  # and the guards of that copy are lifted
    is_shared: bool  # the palette is fitted to a whole batch
    floor: float | None  # if given, the result is always a new indexed file, and fails only under this score
    is_indexed: bool  # a new file must have a table, as under a `floor` and for masks

    @property
    def is_guarded(self) -> bool:
        """Whether the result replaces the only copy, and so may lose little."""
        return self.replaces and not self.is_forced

    @property
    def names_colors(self) -> bool:
        return bool(self.palette or self.fitting.lock or self.fitting.allowed.is_confined)

    @property
    def key(self) -> int:
        """32 bits that stand for the options, and stay the same when a release adds others."""
        given = [pair for pair in sorted(vars(self.options).items()) if pair[1] != TABLE[pair[0]].default]
        given = [pair for pair in given if pair[0] not in ("jobs", "max_pixels")]
        return crc32(repr((given, self.is_forced, self.is_shared)).encode())

    @property
    def keeps_values(self) -> bool:
        """Whether a program that reads the original's values must find them in the result."""
        return self.stands_in and not self.is_forced


class Extraction(NamedTuple):
    """The settings for finding an image's main colours."""

    reading: Reading
    colors: Count
    fitting: Fitting
    names: dict[Color, str]  # of a catalogue's colours
    ignored: tuple[Color, ...]
    ignores_backdrop: bool
