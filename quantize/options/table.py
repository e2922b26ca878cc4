"""Every option of an image, declared once: its type, its default, its check and its help.

The classes say which entry points take it. They type the library's keywords, and the commands list them.
"""

from collections.abc import Callable, Sequence
from math import inf
from types import SimpleNamespace
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, get_args

from quantize.errors import ArgumentError
from quantize.options import values as v


class Option(NamedTuple):
    help: str
    metavar: str | None = None  # a flag has none
    default: Any = None
    read: Callable[[str, Any], Any] = lambda name, value: value  # takes the name too, for its refusals
    typed: Callable[[str], Any] | tuple[str, ...] = str  # what reads a command's text, or its choices
    short: str | None = None


def _flag(text: str) -> Option:
    return Option(text, default=False, read=lambda name, value: bool(value), typed=bool)


def _choice(metavar: str, choices: object, text: str, default: str | None = None) -> Option:
    def read(name: str, value: Any) -> Any:
        v.check_choice(name, value := value.lower() if isinstance(value, str) else value, get_args(choices))
        return value

    return Option(text, metavar, default, read, get_args(choices))


def _number(metavar: str, kind: type, span: tuple[float, float], text: str, **more: Any) -> Option:
    def read(name: str, value: Any) -> Any:
        v.check_number(name, value, *span, whole=kind is int)
        return kind(value)  # NumPy's small integers would wrap in the arithmetic that follows

    return Option(text, metavar, read=read, typed=kind, **more)


def _time(least: float, text: str, metavar: str = "TIME", most: float = v.MOST_SECONDS) -> Option:
    seconds = _number(metavar, float, (least, most), text)

    def read(name: str, value: Any) -> Any:
        return seconds.read(name, v.parse_time(name, value) if isinstance(value, str) else value)

    return seconds._replace(read=read, typed=str)


def _dither(text: str) -> Option:
    choice = _choice("METHOD", v.Dither, text)

    def read(name: str, value: Any) -> Any:
        return choice.read(name, v.PILLOWS_DITHERS.get(value, value) if isinstance(value, int) else value)

    return choice._replace(read=read)


def _duration(text: str) -> Option:
    time = _time(0.001, text)

    def read(name: str, value: Any) -> Any:
        is_list = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
        return v.parse_delays(value) if is_list else time.read(name, value)

    return time._replace(read=read)


def _size(name: str, value: Any) -> int:
    v.check_number(name, value := v.parse_size(value) if isinstance(value, str) else value, 1, whole=True)
    return int(value)


def _count(name: str, value: Any) -> v.Count:
    if isinstance(value, str) and value == "auto":
        return "auto"
    v.check_number(name, value, 1, v.MAX_COLORS, whole=True)
    return int(value)


def _typed_count(text: str) -> str | int:
    try:
        return text if text == "auto" else int(text)
    except ValueError:
        raise ValueError(f"{text!r} is neither a whole number nor auto") from None


# fmt: off
class ColorKeywords(TypedDict, total=False):
    """Those that every entry point takes."""

    select: Annotated[v.Select, _choice(
        "METHOD", v.Select, "How -k auto chooses: elbow, silhouette, gap or calinski-harabasz.", "elbow")]
    lock: Annotated[str | Sequence[v.ColorSpec], Option(
        "Put this colour in the palette. Repeat it for more.", "COLOR", default=())]
    plain: Annotated[bool, _flag("Use textbook k-means in RGB, with no dither or --lossy.")]
    space: Annotated[v.Space | None, _choice(
        "SPACE", v.Space, "Compare colours in oklab (the default), lab or rgb.")]
    metric: Annotated[v.Metric, _choice("METRIC", v.Metric, "euclidean or manhattan distance.", "euclidean")]
    sample: Annotated[int | None, _number(
        "N", int, (0, inf), "Fit the palette on at most N pixels; 0 is all.")]
    seed: Annotated[int, _number("N", int, (0, inf), "Seed the sampling of pixels.", default=0)]
    bits: Annotated[str | int | v.Bits | None, Option(
        "Use only a display's colours, such as 565 or 332.", "RGB",
        read=lambda name, value: v.parse_bits(value))]
    crop: Annotated[str | v.Crop | None, Option(
        "Keep this box, X from the left and Y from the top.", "WxH+X+Y",
        read=lambda name, value: v.parse_crop(value))]
    resize: Annotated[str | v.Bounds | None, Option(
        "Shrink to fit 800x600, 800x or x600, or to 50%. "
        f"Video shrinks to fit {v.VIDEO_SIDE}x{v.VIDEO_SIDE} by default.",
        "WxH|N%", read=lambda name, value: v.parse_bounds(value))]
    fit: Annotated[v.Fit, _choice(
        "MODE", v.Fit,
        "contain fits inside the box of --resize; cover fills it and crops the rest.", "contain")]
    filter: Annotated[v.Filter, _choice(
        "FILTER", v.Filter,
        "lanczos resizes smoothly; nearest copies pixels; auto keeps pixel art sharp.", "auto")]
    background: Annotated[v.ColorSpec | None, Option("Replace transparency with this colour.", "COLOR")]
    max_pixels: Annotated[int, _number("N", int, (1, inf), "Refuse larger images.", default=v.MAX_PIXELS)]
    jobs: Annotated[int | None, _number("N", int, (1, inf), "Use at most N cores. Default: all.", short="-j")]


class ExtractKeywords(ColorKeywords, total=False):
    palette: Annotated[object, Option(  # whatever `read_palette` takes
        "Use the colours of a file, a list such as \"#000,#fff\", or a built-in palette such as bw, "
        "gameboy or epaper6. -k picks the best of them.",
        "FILE|NAME")]


class PaletteKeywords(ExtractKeywords, total=False):
    """With those that only extraction takes."""

    ignore_background: Annotated[bool, _flag("Leave out a plain backdrop and the shadow on it.")]
    ignore: Annotated[str | Sequence[v.ColorSpec], Option(
        "Leave out colours near this one. Repeat it for more.", "COLOR", default=())]


class SweepKeywords(ColorKeywords, total=False):
    format: Annotated[v.Format | Literal["PNG", "GIF", "WEBP", "BMP"] | None, _choice(
        "FORMAT", v.Format,
        "Write png, gif, webp, bmp, bin (bare indices) or h (a C header). Default: to suit -o or the input.")]
    metadata: Annotated[v.MetadataPolicy, _choice(
        "WHICH", v.MetadataPolicy,
        "Keep all, none, or by default only the resolution, author and copyright.", "default")]
    effort: Annotated[v.Effort, _choice(
        "LEVEL", v.Effort, "fast, default or best. Slower gives smaller files.", "default")]
    lossy: Annotated[float | None, _number(
        "0..100", float, (0, v.MOST_LOSSY), "Accept more error for a smaller file; 0 is off. "
        f"Default: {v.DEFAULT_LOSSY}, or 0 if a still has few enough colours.")]
    dither: Annotated[v.Dither | int | None, _dither(
        "Mix colours by auto (the default), floyd-steinberg, atkinson, bayer, blue-noise or none.")]
    dither_strength: Annotated[float | None, _number(
        "X", float, (0, 1), "Dither this strongly, from 0 to 1.")]
    srgb: Annotated[bool, _flag("Clip a wider gamut, such as Display P3, to sRGB.")]


class ConvertKeywords(SweepKeywords, ExtractKeywords, total=False):
    colors: Annotated[v.Count | None, Option(
        f"Use 1 to {v.MAX_COLORS} colours, or with auto only the dominant ones. "
        "Default: as many as the image needs.", "N|auto", read=_count, typed=_typed_count, short="-k")]
    quality: Annotated[float | None, _number(
        "SCORE", float, (0, 100),
        "Write the smallest file that reaches this score: 90 looks the same, and 70 is good.")]
    max_size: Annotated[int | str | None, Option(
        "Write the best file within a size, such as 50kB.", "SIZE", read=_size)]
    document: Annotated[bool, _flag("Clean scanned pages. -o can then name a PDF.")]
    bleed: Annotated[bool, _flag("Colour a sprite's clear pixels, to avoid dark halos.")]
    despeckle: Annotated[int | None, _number("N", int, (1, inf), "Remove specks of fewer than N pixels.")]
    fps: Annotated[float | None, _number(
        "N", float, (v.LEAST_FPS, v.MOST_FPS),
        "Show N frames a second. "
        f"Default: up to {v.VIDEO_FPS} for a video, and {v.SEQUENCE_FPS} for --animate.")]
    start: Annotated[float | str | None, _time(0, "Start at this time of the input, such as 2.5 or 1:30.")]
    end: Annotated[float | str | None, _time(0.001, "Stop at this time of the input.")]
    duration: Annotated[float | str | Sequence[float] | None, _duration("Keep this much of the input.")]
    speed: Annotated[float | None, _number(
        "X", float, (0.01, 1000), "Play X times as fast; 0.5 is half speed.")]
    max_pause: Annotated[float | str | None, _time(0.1, "Shorten longer pauses to this.", "SECONDS")]
    hold: Annotated[float | str | None, _time(
        0, "Stay on the last frame this much longer.", "SECONDS", v.LONGEST_HOLD)]
    loop: Annotated[int | None, _number("N", int, (0, v.MOST_PLAYS), "Play N times; 0 is for ever.")]
# fmt: on


_HINTS = ConvertKeywords.__annotations__ | PaletteKeywords.__annotations__
TABLE: dict[str, Option] = {name: get_args(hint)[1] for name, hint in _HINTS.items()}


class Options(SimpleNamespace):
    """A checked value for each option of the table. Colours come as RGBA, and None stands for the default."""

    def __init__(self, **given: Any) -> None:
        values = {name: TABLE[name].read(name, value) for name, value in given.items() if value is not None}
        super().__init__(**{name: option.default for name, option in TABLE.items()} | values)
        self._check_colors()
        self._check_combinations()

    @property
    def threads(self) -> int:
        return self.jobs or v.available_cores()

    @property
    def delays(self) -> tuple[float, ...]:
        """The milliseconds of each frame, if `duration` lists them."""
        return self.duration if isinstance(self.duration, tuple) else ()

    @property
    def has_catalogue(self) -> bool:
        """Whether colours are to be picked from `palette`, which is otherwise used whole."""
        if self.palette is None:
            return False
        if self.colors in (None, v.MAX_COLORS):
            return len(self.palette) > v.MAX_COLORS
        return bool(self.colors == "auto" or self.colors < len(self.palette) + self._lacks_locked_clear)

    @property
    def _lacks_locked_clear(self) -> bool:
        return any(not color[3] for color in self.lock) and all(color[3] for color in self.palette or ())

    def _check_colors(self) -> None:
        if self.palette is not None and not 1 <= len(self.palette) <= v.MAX_CATALOGUE:
            raise ArgumentError(f"a palette holds 1 to {v.MAX_CATALOGUE} colours, not {len(self.palette)}")
        if self.background is not None and self.background[3] != 255:
            raise ArgumentError("background must be an opaque colour")
        if self.palette is not None and not self.has_catalogue:
            if any(color[3] and color not in self.palette for color in self.lock):
                raise ArgumentError("lock must be transparent or one of the given palette's colours")
            if len(self.palette) + self._lacks_locked_clear > v.MAX_COLORS:
                raise ArgumentError(f"a palette of {v.MAX_COLORS} colours has no room for a clear entry")
        most = self.colors if isinstance(self.colors, int) else v.MAX_COLORS
        if (locked := len({color if color[3] else v.CLEAR for color in self.lock})) > most:
            raise ArgumentError(f"{locked} locked colours do not fit in {most}")
        if len({color for color in self.lock if not color[3]} - {v.CLEAR}) > 1:
            raise ArgumentError("lock must give the clear entry one colour")

    def _check_combinations(self) -> None:
        if self.fit == "cover" and not (isinstance(self.resize, tuple) and all(self.resize)):
            raise ArgumentError("resize must give both a width and a height, for cover to fill")
        other = "fps" if self.delays else "end"
        if self.duration is not None and getattr(self, other) is not None:
            raise ArgumentError(f"give {other} or duration, not both")
        if self.end is not None and self.end <= (self.start or 0):
            raise ArgumentError(f"end must be after the start, at {self.start:g} s")
        if self.quality is not None and self.max_size is not None:
            raise ArgumentError("give quality or max_size, not both")
        for name in ("dither", "dither_strength", "lossy") if self.despeckle else ():
            if getattr(self, name) not in (None, "none", 0):
                raise ArgumentError(f"give despeckle or {name}, not both: one removes the dots of the other")
