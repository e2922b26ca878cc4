"""The one home of defaults and effort presets. Imports no NumPy, so that `--help` is quick."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from math import inf
from numbers import Integral, Real
from typing import Literal, NamedTuple, cast, get_args

from quantize.errors import ArgumentError

Format = Literal["png", "gif", "webp"]
Select = Literal["elbow", "silhouette", "gap", "calinski-harabasz"]
Space = Literal["oklab", "lab", "rgb"]
Metric = Literal["euclidean", "manhattan"]
Dither = Literal["auto", "none", "floyd-steinberg", "atkinson", "bayer", "blue-noise"]
Effort = Literal["fast", "default", "best"]
MetadataPolicy = Literal["default", "all", "none"]
Color = tuple[int, int, int, int]  # 8-bit sRGB, straight alpha

CLEAR: Color = (0, 0, 0, 0)
MAX_COLORS = 256
DEFAULT_LOSSY, MOST_LOSSY = 40, 100


class FitEffort(NamedTuple):
    sample: int  # most pixels to fit on
    passes: int  # most Lloyd passes
    swaps: int  # tries at moving centres out of a local minimum


class SearchEffort(NamedTuple):
    """How hard the lossy step looks for copies. The fields are explained in _kernels/kernels.hpp."""

    buckets: int
    depth: int
    rounds: int = 1
    margin: float = 0
    beam: float = 2
    skip_literal_below: float = 2
    skip_match_above: float = 5


class Preset(NamedTuple):
    """What one step of `effort` spends."""

    fit: FitEffort
    photo_fit: FitEffort  # with many colours and a dither, a better fit of a photo hardly shows
    deflate_level: int  # libdeflate's, for dithered pixels
    repack_level: int  # libdeflate's, for pixels with many exact repeats
    search: SearchEffort
    large_search: SearchEffort | None = None  # for frames of many megapixels, where the wait is felt
    refits: int = 0  # times that the palette is moved to suit the indices of a draft
    photo_price: float = 1  # turns the quality that more effort gains into fewer bytes


PRESETS: dict[Effort, Preset] = {
    "fast": Preset(
        fit=FitEffort(1 << 14, passes=4, swaps=0),
        photo_fit=FitEffort(1 << 12, passes=1, swaps=0),
        deflate_level=1,
        repack_level=6,
        search=SearchEffort(buckets=1, depth=8),
    ),
    "default": Preset(
        fit=FitEffort(1 << 16, passes=10, swaps=1),
        photo_fit=FitEffort(1 << 13, passes=3, swaps=0),
        deflate_level=7,
        repack_level=10,
        search=SearchEffort(buckets=2, depth=16),
        large_search=SearchEffort(buckets=2, depth=8, skip_match_above=3),
    ),
    "best": Preset(
        fit=FitEffort(1 << 21, passes=40, swaps=10),
        photo_fit=FitEffort(1 << 18, passes=20, swaps=3),
        deflate_level=12,
        repack_level=12,
        search=SearchEffort(
            7, 256, rounds=16, margin=10, beam=12, skip_literal_below=-inf, skip_match_above=inf
        ),
        refits=2,
        photo_price=1.35,
    ),
}
PLAIN_FIT = FitEffort(1 << 21, 300, 1)  # textbook k-means runs until it converges


@dataclass(frozen=True)
class Options:
    """How to quantize one image. `None` leaves a value to the other options; see the properties."""

    colors: int | Literal["auto"] = MAX_COLORS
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
    shared_palette: bool = False  # `palette`, once set, was fitted to a batch that holds this image
    lock: tuple[Color, ...] = ()
    sample: int | None = None
    seed: int = 0
    background: Color | None = None
    metadata: MetadataPolicy = "default"
    max_pixels: int = 250_000_000
    format: Format | None = None
    jobs: int | None = None

    def __post_init__(self) -> None:
        self._check_values()
        # NumPy's small integers would wrap in the arithmetic that follows.
        for name, value in vars(self).items():
            if isinstance(value, Real) and not isinstance(value, bool):
                object.__setattr__(self, name, int(value) if isinstance(value, Integral) else float(value))
        object.__setattr__(self, "lock", tuple(color if color[3] else CLEAR for color in self.lock))
        self._check_combinations()

    @property
    def preset(self) -> Preset:
        return PRESETS[self.effort]

    @property
    def threads(self) -> int:
        return self.jobs or available_cores()

    @property
    def fit_space(self) -> Space:
        return self.space or ("rgb" if self.plain else "oklab")

    @property
    def dither_method(self) -> Dither:
        return self.dither or ("none" if self.plain else "auto")

    @property
    def dither_suits_loss(self) -> bool:
        """Whether the dither is the diffusion that the lossy step does itself."""
        return self.dither_method in ("auto", "floyd-steinberg")

    @property
    def has_target(self) -> bool:
        return self.quality is not None or self.max_size is not None

    @property
    def palette_is_given(self) -> bool:
        """Whether the user chose the colours, which may then lie far from the image's."""
        return self.palette is not None and not self.shared_palette

    @property
    def lossy_level(self) -> float:
        if self.lossy is not None:
            return self.lossy
        # Whoever picks a pattern or a set of inks wants to see it undisturbed.
        return (
            DEFAULT_LOSSY
            if self.dither_suits_loss and not self.palette_is_given and self.effort != "fast"
            else 0
        )

    def _check_values(self) -> None:
        if not (isinstance(self.colors, str) and self.colors == "auto"):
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
        for name, least in (("max_size", 1), ("sample", 0), ("jobs", 1)):
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), least, whole=True)
        check_number("seed", self.seed, 0, whole=True)
        check_number("max_pixels", self.max_pixels, 1, whole=True)
        if self.palette is not None and not 1 <= len(self.palette) <= MAX_COLORS:
            raise ArgumentError(f"a palette holds 1 to {MAX_COLORS} colours, not {len(self.palette)}")
        if self.background is not None and self.background[3] != 255:
            raise ArgumentError("background must be an opaque colour")

    def _check_combinations(self) -> None:
        if self.quality is not None and self.max_size is not None:
            raise ArgumentError("give quality or max_size, not both")
        if self.palette_is_given and (self.lock or self.colors != MAX_COLORS):
            raise ArgumentError("a given palette is used whole, so it cannot go with colors or lock")
        most = MAX_COLORS if isinstance(self.colors, str) else self.colors
        if len(set(self.lock)) > most:
            raise ArgumentError(f"{len(set(self.lock))} locked colours do not fit in {most}")


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ArgumentError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def check_number(name: str, value: object, least: float, most: float = inf, *, whole: bool = False) -> None:
    numeric = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (numeric and least <= cast("float", value) <= most):
        span = f"of at least {least}" if most == inf else f"from {least} to {most}"
        raise ArgumentError(f"{name} must be a {'whole ' * whole}number {span}, not {value!r}")


def parse_size(text: str) -> int:
    """Return the bytes in a size such as `50kB`, `1.5MB`, `64KiB` or `2000`."""
    match = re.fullmatch(r"(\d{1,15}\.?\d*|\.\d+) *(?:([kmg])(i?))?b?", text.strip().lower())
    if match is None:
        raise ArgumentError(f"{text!r} is not a size such as 50kB, 1.5MB or 64KiB")
    number, prefix, binary = match.groups()
    unit: int = (1024 if binary else 1000) ** " kmg".index(prefix or " ")
    return round(float(number) * unit)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
