"""The values that options take, and how each is read and checked. No NumPy, so that `--help` is quick."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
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
Filter = Literal["auto", "lanczos", "nearest"]
Sort = Literal["share", "lightness", "hue"]
PaletteFormat = Literal["json", "css", "hex", "gpl", "ase", "aco", "act", "pal", "csv", "png", "svg"]
Count = int | Literal["auto"]
Bounds = tuple[int | None, int | None]  # a width and a height, of which one may be free
Crop = tuple[int, int, int, int]  # left, top, right and bottom, as in Pillow
Color = tuple[int, int, int, int]  # 8-bit sRGB, straight alpha
Bits = tuple[int, int, int]  # of red, green and blue
ColorSpec = str | Sequence[int]  # CSS text, or 3 or 4 numbers

CLEAR: Color = (0, 0, 0, 0)
FORMATS: tuple[Format, ...] = get_args(Format)
COMPRESSED_FORMATS: tuple[Format, ...] = get_args(CompressedFormat)
IMAGE_FORMATS: tuple[Format, ...] = (*COMPRESSED_FORMATS, "bmp")  # those that can be read back
BINARY_PALETTE_FORMATS = ("ase", "aco", "act", "png")
MAX_COLORS, EXTRACTED_COLORS, MAX_CATALOGUE = 256, 6, 4096
DEFAULT_LOSSY, MOST_LOSSY = 40, 100
MAX_PIXELS = 250_000_000
VIDEO_FPS, VIDEO_SIDE = 15, 800  # the most that a video keeps, unless more is asked for
SEQUENCE_FPS = 10  # of images that come with no times
LEAST_FPS, MOST_FPS, MOST_PLAYS, MOST_SECONDS = 0.01, 90, 0xFFFF, 10**7  # browsers slow 100 a second down
MOST_HASTY, HASTY_DURATION = 10, 100  # milliseconds: browsers slow such frames down to this
PILLOWS_DITHERS = {False: "none", True: "floyd-steinberg", 3: "floyd-steinberg"}  # 3 is `Image.Dither`'s
LONGEST_HOLD = 600  # seconds; a GIF's delay ends at 655


class NamedColors(tuple[Color, ...]):
    """Colours with what a palette file calls them."""

    names: tuple[str, ...] = ()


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


def parse_crop(value: object) -> Crop:
    """Return the edges of `640x480+10+20`, or of Pillow's box for that, `(10, 20, 650, 500)`."""
    edges, number = value, r"([0-9]{1,9})"
    if isinstance(value, str) and (
        match := re.fullmatch(rf"{number}[xX]{number}\+{number}\+{number}", value)
    ):
        width, height, x, y = map(int, match.groups())
        edges = x, y, x + width, y + height
    if isinstance(edges, tuple | list) and len(edges) == 4 and all(isinstance(e, Integral) for e in edges):
        left, top, right, bottom = map(int, edges)
        if 0 <= left < right and 0 <= top < bottom:
            return left, top, right, bottom
    wanted = "WxH+X+Y, such as 640x480+0+20" if isinstance(value, str) else "(left, top, right, bottom)"
    raise ArgumentError(f"crop must be a box of whole pixels, as {wanted}, not {value!r}")


def parse_bounds(value: object) -> Bounds | float:
    """Return the box in `640x480`, `640x`, `x480` or a pair such as `(640, None)`, or the scale in `50%`."""
    if isinstance(value, str) and (match := re.fullmatch(r"(\d+\.?\d*) ?%", value.strip())):
        if not 0 < float(match[1]) <= 100:
            raise ArgumentError(f"resize must be over 0% and at most 100%, not {value!r}")
        return float(match[1]) / 100
    sides = value
    if isinstance(value, str) and (match := re.fullmatch(r"(\d{0,9})x(\d{0,9})", value.strip().lower())):
        sides = [int(side) if side else None for side in match.groups()]
    if not isinstance(sides, tuple | list) or len(sides) != 2 or all(side is None for side in sides):
        raise ArgumentError(f"resize must be a box such as 640x480, 640x or x480, or 50%, not {value!r}")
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


def parse_delays(values: Iterable[object]) -> tuple[float, ...]:
    """Return a duration for each frame, in milliseconds."""
    if not (delays := tuple(values)):
        raise ArgumentError("duration must list the milliseconds of each frame, and is empty")
    for delay in delays:
        check_number("duration, in milliseconds a frame,", delay, MOST_HASTY + 1, 1000 * LONGEST_HOLD)
    return tuple(float(cast("float", delay)) for delay in delays)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
