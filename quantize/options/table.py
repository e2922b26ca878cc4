"""Every option of an image, declared once: its type, its default, its check and its help.

The classes say which entry points take it. They type the library's keywords, and the commands list them.
"""

from collections.abc import Callable, Sequence
from math import inf
from types import SimpleNamespace
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, get_args

from quantize.errors import ArgumentError
from quantize.options import values as v

# Headings in the help, in their order there.
GROUPS = OUTPUT, BUILDS, COLOURS, QUALITY, DEVICES, READING, ANIMATION, RUNNING = (
    *("Output", "Sites and builds", "Colours", "Size and quality"),
    *("Panels, games and crafts", "Input", "Animation", "Running"),
)


class Option(NamedTuple):
    group: str
    help: str
    metavar: str | None = None  # a flag and a choice have none
    default: Any = None
    read: Callable[[str, Any], Any] = lambda name, value: value  # takes the name too, for its refusals
    typed: Callable[[str], Any] | tuple[str, ...] = str  # what reads a command's text, or its choices
    short: str | None = None


def _flag(group: str, text: str) -> Option:
    return Option(group, text, default=False, read=lambda name, value: bool(value), typed=bool)


def _choice(group: str, choices: object, text: str, default: str | None = None) -> Option:
    def read(name: str, value: Any) -> Any:
        v.check_choice(name, value := value.lower() if isinstance(value, str) else value, get_args(choices))
        return value

    return Option(group, text, None, default, read, get_args(choices))


def _number(
    group: str, metavar: str, kind: type, span: tuple[float, float], text: str, **more: Any
) -> Option:
    def read(name: str, value: Any) -> Any:
        v.check_number(name, value, *span, whole=kind is int)
        return kind(value)  # NumPy's small integers would wrap in the arithmetic that follows

    return Option(group, text, metavar, read=read, typed=kind, **more)


def _time(least: float, text: str, metavar: str = "TIME", most: float = v.MOST_SECONDS) -> Option:
    seconds = _number(ANIMATION, metavar, float, (least, most), text)

    def read(name: str, value: Any) -> Any:
        return seconds.read(name, v.parse_time(name, value) if isinstance(value, str) else value)

    return seconds._replace(read=read, typed=str)


def _dither(text: str) -> Option:
    choice = _choice(QUALITY, v.Dither, text)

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
        COLOURS, v.Select, "How the dominant colours are counted, as for -k auto.", "elbow")]
    lock: Annotated[str | Sequence[v.ColorSpec], Option(
        COLOURS, "A colour that must be in the palette. Repeat it for more.", "COLOR", default=())]
    plain: Annotated[bool, _flag(
        COLOURS, "Textbook k-means: RGB, every pixel counts the same, no dithering, no lossy step.")]
    space: Annotated[v.Space | None, _choice(
        COLOURS, v.Space, "Where distances are measured. Default: oklab.")]
    metric: Annotated[v.Metric, _choice(COLOURS, v.Metric, "The distance to cluster by.", "euclidean")]
    sample: Annotated[int | None, _number(
        COLOURS, "N", int, (0, inf), "Most pixels to fit on; 0 is all. Default: set by the effort.")]
    seed: Annotated[int, _number(COLOURS, "N", int, (0, inf), "Seeds the sampling.", default=0)]
    bits: Annotated[str | int | v.Bits | None, Option(
        DEVICES, "Use only colours with so many bits of red, green and blue, such as 565, 555, 444 or 332.",
        "RGB", read=lambda name, value: v.parse_bits(value))]
    crop: Annotated[str | v.Crop | None, Option(
        READING, "Keep this box, X pixels from the left and Y from the top, before any resizing.",
        "WxH+X+Y", read=lambda name, value: v.parse_crop(value))]
    resize: Annotated[str | v.Bounds | None, Option(
        READING, "Shrink to fit this box, or to a percentage. "
        f"Default: no change, but {v.VIDEO_SIDE}x{v.VIDEO_SIDE} for video.",
        "WxH|Wx|xH|N%", read=lambda name, value: v.parse_bounds(value))]
    fit: Annotated[v.Fit, _choice(READING, v.Fit, "With cover, fill the box exactly and crop.", "contain")]
    filter: Annotated[v.Filter, _choice(
        READING, v.Filter, "How to resize. With auto, pixel art stays exact on its grid.", "auto")]
    background: Annotated[v.ColorSpec | None, Option(
        READING, "Flatten transparency on this colour.", "COLOR")]
    max_pixels: Annotated[int, _number(
        READING, "N", int, (1, inf), "Refuse an image or a frame of more pixels.", default=v.MAX_PIXELS)]
    jobs: Annotated[int | None, _number(
        RUNNING, "N", int, (1, inf), "Cores to use. Default: all.", short="-j")]


class ExtractKeywords(ColorKeywords, total=False):
    palette: Annotated[object, Option(  # whatever `read_palette` takes
        COLOURS, "Use these colours: a palette file, an image, a built-in name, or '#hex,#hex'. "
        "With -k, the best of them.", "FILE|NAME|LIST")]


class PaletteKeywords(ExtractKeywords, total=False):
    """With those that only extraction takes."""

    ignore_background: Annotated[bool, _flag(
        COLOURS, "Leave out a plain or softly shaded backdrop, and the shadow on it.")]
    ignore: Annotated[str | Sequence[v.ColorSpec], Option(
        COLOURS, "Leave out what is near this colour. Repeat it for more.", "COLOR", default=())]


class SweepKeywords(ColorKeywords, total=False):
    format: Annotated[v.Format | Literal["PNG", "GIF", "WEBP", "BMP"] | None, _choice(
        OUTPUT, v.Format,
        "Default: the suffix of -o; else GIF and WebP stay what they are, a film becomes GIF, the rest PNG.")]
    metadata: Annotated[v.MetadataPolicy, _choice(
        OUTPUT, v.MetadataPolicy,
        "What is carried over; by default resolution, author and copyright, but no location or camera data.",
        "default")]
    effort: Annotated[v.Effort, _choice(QUALITY, v.Effort, "Time against size and quality.", "default")]
    lossy: Annotated[float | None, _number(
        QUALITY, "0..100", float, (0, v.MOST_LOSSY), "How much error may be traded for bytes; 0 is off. "
        f"Default: {v.DEFAULT_LOSSY}, but 0 for an image that has few enough colours already.")]
    dither: Annotated[v.Dither | int | None, _dither(
        "Default: auto, which diffuses error where that helps. With none, --lossy defaults to 0.")]
    dither_strength: Annotated[float | None, _number(
        QUALITY, "0..1", float, (0, 1), "How strongly to dither. Default: to suit the palette.")]
    srgb: Annotated[bool, _flag(READING, "Convert a wider gamut to sRGB, and clip what lies outside.")]


class ConvertKeywords(SweepKeywords, ExtractKeywords, total=False):
    colors: Annotated[v.Count | None, Option(
        COLOURS, f"Colours to use, 1 to {v.MAX_COLORS}; auto chooses by --select. "
        f"Default: as many as the image needs.", "N|auto", read=_count, typed=_typed_count, short="-k")]
    quality: Annotated[float | None, _number(
        QUALITY, "SCORE", float, (0, 100),
        "Write the smallest file that reaches this SSIMULACRA2 score (90 looks the same, 70 is good).")]
    max_size: Annotated[int | str | None, Option(
        QUALITY, "Write the best file within a size such as 50kB, 1.5MB or 64KiB.", "SIZE", read=_size)]
    document: Annotated[bool, _flag(
        READING, "Clean scanned or photographed pages: white paper, one colour a pen. -o can then be a PDF.")]
    bleed: Annotated[bool, _flag(
        DEVICES, "Give clear pixels the colours beside them, so that a scaled sprite has no dark halo.")]
    despeckle: Annotated[int | None, _number(
        DEVICES, "N", int, (1, inf), "Leave no region of fewer than N pixels. Turns dithering off.")]
    fps: Annotated[float | None, _number(
        ANIMATION, "N", float, (v.LEAST_FPS, v.MOST_FPS),
        f"Frames a second. Default: up to {v.VIDEO_FPS} for a video, {v.SEQUENCE_FPS} for joined images.")]
    start: Annotated[float | str | None, _time(0, "Begin at a time such as 2.5 or 1:30.")]
    end: Annotated[float | str | None, _time(0.001, "Stop at this time of the input.")]
    duration: Annotated[float | str | Sequence[float] | None, _duration("Keep this much of the input.")]
    speed: Annotated[float | None, _number(
        ANIMATION, "X", float, (0.01, 1000), "Play so many times as fast; 0.5 is half speed.")]
    max_pause: Annotated[float | str | None, _time(
        0.1, "Shorten each stretch in which nothing happens to this.", "SECONDS")]
    hold: Annotated[float | str | None, _time(
        0, "Stay on the last frame this much longer.", "SECONDS", v.LONGEST_HOLD)]
    loop: Annotated[int | None, _number(
        ANIMATION, "N", int, (0, v.MOST_PLAYS),
        "Times to play; 0 is for ever. Default: as the input does, or for ever.")]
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
        rival = "fps" if self.delays else "end"
        if self.duration is not None and getattr(self, rival) is not None:
            raise ArgumentError(f"give {rival} or duration, not both")
        if self.end is not None and self.end <= (self.start or 0):
            raise ArgumentError(f"end must be after the start, at {self.start:g} s")
        if self.quality is not None and self.max_size is not None:
            raise ArgumentError("give quality or max_size, not both")
        for name in ("dither", "dither_strength", "lossy") if self.despeckle else ():
            if getattr(self, name) not in (None, "none", 0):
                raise ArgumentError(f"give despeckle or {name}, not both: one removes the dots of the other")
