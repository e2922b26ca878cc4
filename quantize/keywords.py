"""The library's keywords: their types, and their way from how people write them to Options."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypedDict, TypeVar

from quantize.color.text import parse_color, parse_colors
from quantize.errors import ArgumentError
from quantize.options.values import (
    Bits,
    Bounds,
    Count,
    Dither,
    Effort,
    Fit,
    Format,
    MetadataPolicy,
    Metric,
    NamedColors,
    Options,
    Select,
    Space,
    check_number,
    parse_bounds,
    parse_size,
    parse_time,
)

if TYPE_CHECKING:
    from quantize.palette.files.load import PaletteSpec

Parameters = ParamSpec("Parameters")
Value = TypeVar("Value")
ColorSpec = str | Sequence[int]  # CSS text, or 3 or 4 numbers


class ColorKeywords(TypedDict, total=False):
    """Those that every entry point takes."""

    select: Select
    plain: bool
    space: Space | None
    metric: Metric
    lock: str | Sequence[ColorSpec]
    bits: str | int | Bits | None
    sample: int | None
    seed: int
    background: ColorSpec | None
    resize: str | Bounds | None
    fit: Fit
    max_pixels: int
    jobs: int | None


class ExtractKeywords(ColorKeywords, total=False):
    palette: PaletteSpec | None


class SweepKeywords(ColorKeywords, total=False):
    dither: Dither | None
    dither_strength: float | None
    lossy: float | None
    effort: Effort
    srgb: bool
    metadata: MetadataPolicy
    format: Format | None


class ConvertKeywords(SweepKeywords, total=False):
    colors: Count | None
    palette: PaletteSpec | None
    bleed: bool
    despeckle: int | None
    quality: float | None
    max_size: int | str | None
    fps: float | None
    start: float | str | None
    duration: float | str | None
    loop: int | None


def takes(keywords: type) -> Callable[[Callable[Parameters, Value]], Callable[Parameters, Value]]:
    """Make a function refuse all but its own keywords and these, and list them for `help` and notebooks."""

    def decorate(function: Callable[Parameters, Value]) -> Callable[Parameters, Value]:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        more = (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(Options, name))
            for name in keywords.__annotations__
        )
        signature = signature.replace(parameters=[*own, *more])

        @wraps(function)
        def checked(*arguments: Parameters.args, **given: Parameters.kwargs) -> Value:
            if unknown := [name for name in given if name not in signature.parameters]:
                known = ", ".join(list(signature.parameters)[1:])
                raise ArgumentError(f"unknown option {unknown[0]!r}; {function.__name__} takes {known}")
            return function(*arguments, **given)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        return checked

    return decorate


def make_options(**keywords: Any) -> Options:
    """Accept colours as text, a palette by name or file, and a size such as "50kB"."""
    values = {name: value for name, value in keywords.items() if value is not None}
    if isinstance(values.get("max_size"), str):
        values["max_size"] = parse_size(values["max_size"])
    if "resize" in values:
        values["resize"] = parse_bounds(values["resize"])
    for name in ("start", "duration"):
        if isinstance(values.get(name), str):
            values[name] = parse_time(name, values[name])
    if "background" in values:
        values["background"] = parse_color(values["background"])
    if not hasattr(lock := values.get("lock", ()), "__getitem__"):
        raise ArgumentError(f"lock must be a list of colours, not {lock!r}")
    values["lock"] = parse_colors(lock) if isinstance(lock, str) else tuple(map(parse_color, lock))
    if "palette" in values:
        from quantize.palette.files.load import read_palette

        check_number("max_pixels", limit := values.get("max_pixels", Options.max_pixels), 1, whole=True)
        palette = read_palette(values["palette"], max_pixels=limit)
        values["palette"] = NamedColors(palette.colors)
        values["palette"].names = palette.names or ()
    return Options(**values)
