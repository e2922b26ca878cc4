"""What a user can ask for, and the checks on it. Imports no NumPy, so that `--help` is quick."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from numbers import Integral, Real
from typing import Literal, cast, get_args

from quantize.errors import ArgumentError

CompressedFormat = Literal["png", "gif", "webp"]
Format = Literal[CompressedFormat, "bmp", "bin", "h"]  # each is the module of that name in write/
Select = Literal["elbow", "silhouette", "gap", "calinski-harabasz"]
Space = Literal["oklab", "lab", "rgb"]
Metric = Literal["euclidean", "manhattan"]
Dither = Literal["auto", "none", "floyd-steinberg", "atkinson", "bayer", "blue-noise"]
Effort = Literal["fast", "default", "best"]
MetadataPolicy = Literal["default", "all", "none"]
Fit = Literal["contain", "cover"]
Sort = Literal["share", "lightness", "hue"]
PaletteFormat = Literal["json", "css", "hex", "gpl", "ase", "aco", "act", "pal", "csv", "png", "svg"]
Count = int | Literal["auto"]
Bounds = tuple[int | None, int | None]  # a width and a height, of which one may be free
Color = tuple[int, int, int, int]  # 8-bit sRGB, straight alpha
Bits = tuple[int, int, int]  # of red, green and blue

CLEAR: Color = (0, 0, 0, 0)
FORMATS: tuple[Format, ...] = get_args(Format)
COMPRESSED_FORMATS: tuple[Format, ...] = get_args(CompressedFormat)
IMAGE_FORMATS: tuple[Format, ...] = (*COMPRESSED_FORMATS, "bmp")  # those that can be read back
BINARY_PALETTE_FORMATS = ("ase", "aco", "act", "png")
MAX_COLORS, EXTRACTED_COLORS, MAX_CATALOGUE = 256, 6, 4096
DEFAULT_LOSSY, MOST_LOSSY = 40, 100
VIDEO_FPS, VIDEO_SIDE = 15, 800  # the most that a video keeps, unless more is asked for
SEQUENCE_FPS = 10  # of images that come with no times
LEAST_FPS, MOST_FPS, MOST_PLAYS, MOST_SECONDS = 0.01, 90, 0xFFFF, 10**7  # browsers slow 100 a second down


class NamedColors(tuple[Color, ...]):
    """Colours with what a palette file calls them."""

    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Options:
    """What was asked for, with `None` for what was not. No stage sees this: `resolving` reads it."""

    colors: Count | None = None
    select: Select = "elbow"
    plain: bool = False
    space: Space | None = None
    metric: Metric = "euclidean"
    dither: Dither | None = None
    dither_strength: float | None = None
    lossy: float | None = None
    effort: Effort = "default"
    quality: float | None = None
    max_size: int | None = None
    palette: tuple[Color, ...] | None = None
    lock: tuple[Color, ...] = ()
    bits: Bits | None = None
    bleed: bool = False
    despeckle: int | None = None
    sample: int | None = None
    seed: int = 0
    background: Color | None = None
    srgb: bool = False
    metadata: MetadataPolicy = "default"
    resize: Bounds | None = None
    fit: Fit = "contain"
    fps: float | None = None
    start: float | None = None  # in seconds, as is `duration`
    duration: float | None = None
    loop: int | None = None
    max_pixels: int = 250_000_000
    format: Format | None = None
    jobs: int | None = None

    def __post_init__(self) -> None:
        self._check_values()
        # NumPy's small integers would wrap in the arithmetic that follows.
        for name, value in vars(self).items():
            if isinstance(value, Real) and not isinstance(value, bool):
                object.__setattr__(self, name, int(value) if isinstance(value, Integral) else float(value))
        if self.bits is not None:
            object.__setattr__(self, "bits", parse_bits(self.bits))
        self._check_combinations()

    @property
    def threads(self) -> int:
        return self.jobs or available_cores()

    @property
    def has_catalogue(self) -> bool:
        """Whether colours are to be picked from `palette`, which is otherwise used whole."""
        if self.palette is None:
            return False
        if self.colors is None or self.colors == MAX_COLORS:
            return len(self.palette) > MAX_COLORS
        return self.colors == "auto" or self.colors < len(self.palette) + self._lacks_locked_clear

    @property
    def _lacks_locked_clear(self) -> bool:
        return any(not color[3] for color in self.lock) and all(color[3] for color in self.palette or ())

    def _check_values(self) -> None:
        if self.colors is not None and not (isinstance(self.colors, str) and self.colors == "auto"):
            check_number("colors", self.colors, 1, MAX_COLORS, whole=True)
        for name, choices in (("select", Select), ("metric", Metric), ("effort", Effort)):
            check_choice(name, getattr(self, name), get_args(choices))
        check_choice("metadata", self.metadata, get_args(MetadataPolicy))
        for name, optional in (("space", Space), ("dither", Dither), ("format", Format)):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), get_args(optional))
        for name, most in (("dither_strength", 1), ("lossy", MOST_LOSSY), ("quality", 100)):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 0, most)
        for name, least in (("max_size", 1), ("sample", 0), ("jobs", 1), ("despeckle", 1)):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), least, whole=True)
        self._check_editing()
        check_number("seed", self.seed, 0, whole=True)
        check_number("max_pixels", self.max_pixels, 1, whole=True)
        if self.palette is not None and not 1 <= len(self.palette) <= MAX_CATALOGUE:
            raise ArgumentError(f"a palette holds 1 to {MAX_CATALOGUE} colours, not {len(self.palette)}")
        if self.background is not None and self.background[3] != 255:
            raise ArgumentError("background must be an opaque colour")

    def _check_editing(self) -> None:
        check_choice("fit", self.fit, get_args(Fit))
        if self.fit == "cover" and None in (self.resize or (None,)):
            raise ArgumentError("resize must give both a width and a height, for cover to fill")
        limits = ("fps", LEAST_FPS, MOST_FPS), ("start", 0, MOST_SECONDS), ("duration", 0.001, MOST_SECONDS)
        for name, least, most in limits:
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), least, most)
        if self.loop is not None:
            check_number("loop", self.loop, 0, MOST_PLAYS, whole=True)

    def _check_combinations(self) -> None:
        if self.quality is not None and self.max_size is not None:
            raise ArgumentError("give quality or max_size, not both")
        if self.palette is not None and not self.has_catalogue:
            if any(color[3] and color not in self.palette for color in self.lock):
                raise ArgumentError("lock must be transparent or one of the given palette's colours")
            if len(self.palette) + self._lacks_locked_clear > MAX_COLORS:
                raise ArgumentError(f"a palette of {MAX_COLORS} colours has no room for a clear entry")
        most = self.colors if isinstance(self.colors, int) else MAX_COLORS
        if (locked := len({color if color[3] else CLEAR for color in self.lock})) > most:
            raise ArgumentError(f"{locked} locked colours do not fit in {most}")
        if len({color for color in self.lock if not color[3]} - {CLEAR}) > 1:
            raise ArgumentError("lock must give the clear entry one colour")
        for name in ("dither", "dither_strength", "lossy") if self.despeckle else ():
            if getattr(self, name) not in (None, "none", 0):
                raise ArgumentError(f"give despeckle or {name}, not both: one removes the dots of the other")


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ArgumentError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def check_names(names: Sequence[str]) -> None:
    if garbled := [name for name in names if "\N{REPLACEMENT CHARACTER}" in name]:
        raise ArgumentError(f"the colour name {garbled[0]!r} is not UTF-8; save the palette again as UTF-8")


def check_number(name: str, value: object, least: float, most: float = inf, *, whole: bool = False) -> None:
    numeric = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (numeric and least <= cast("float", value) <= most):
        span = f"of at least {least}" if most == inf else f"from {least} to {most}"
        raise ArgumentError(f"{name} must be a {'whole ' * whole}number {span}, not {value!r}")


def listed(words: Sequence[str], conjunction: str) -> str:
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if words[1:] else words[0]


def parse_size(text: str) -> int:
    """Return the bytes in a size such as `50kB`, `1.5MB`, `64KiB` or `2000`."""
    match = re.fullmatch(r"(\d{1,15}\.?\d*|\.\d+) *(?:([kmg])(i?))?b?", text.strip().lower())
    if match is None:
        raise ArgumentError(f"{text!r} is not a size such as 50kB, 1.5MB or 64KiB")
    number, prefix, binary = match.groups()
    unit: int = (1024 if binary else 1000) ** " kmg".index(prefix or " ")
    return round(float(number) * unit)


def parse_bits(value: object) -> Bits:
    """Return the bits of red, green and blue in `565`, `"565"` or `(5, 6, 5)`."""
    counts = value
    if isinstance(value, str | Integral) and re.fullmatch(r"[0-9]{3}", text := str(value).strip()):
        counts = [int(digit) for digit in text]
    if not (
        isinstance(counts, tuple | list)
        and len(counts) == 3
        and all(isinstance(count, Integral) and 1 <= int(count) <= 8 for count in counts)
    ):
        raise ArgumentError(f"bits must be three digits from 1 to 8, such as 565 or 444, not {value!r}")
    red, green, blue = map(int, counts)
    return red, green, blue


def parse_bounds(value: object) -> Bounds:
    """Return the box in `640x480`, `640x`, `x480` or a pair such as `(640, None)`."""
    sides = value
    if isinstance(value, str) and (match := re.fullmatch(r"(\d{0,9})x(\d{0,9})", value.strip().lower())):
        sides = [int(side) if side else None for side in match.groups()]
    if not isinstance(sides, tuple | list) or len(sides) != 2 or all(side is None for side in sides):
        raise ArgumentError(f"resize must be a box such as 640x480, 640x or x480, not {value!r}")
    for side in sides:
        if side is not None:
            check_number("resize", side, 1, whole=True)
    width, height = (None if side is None else int(side) for side in sides)
    return width, height


def parse_time(name: str, text: str) -> float:
    """Return the seconds in `2.5`, `1:30` or `1:02:03.5`."""
    match = re.fullmatch(r"(?:(?:(\d{1,4}):)?(\d{1,6}):)?(\d{1,9}\.?\d*|\.\d+)s?", text.strip())
    if match is None:
        raise ArgumentError(f"{name} must be a time such as 2.5 or 1:30, not {text!r}")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return 3600 * hours + 60 * minutes + seconds


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
