"""The library's keywords, and their way from how people write them to Options."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from quantize.errors import ArgumentError
from quantize.model import Palette
from quantize.options.table import TABLE, Options
from quantize.options.values import NamedColors
from quantize.palette.names import color_in, colors_in

Parameters = ParamSpec("Parameters")
Value = TypeVar("Value")


def takes(keywords: type) -> Callable[[Callable[Parameters, Value]], Callable[Parameters, Value]]:
    """Make a function refuse all but its own keywords and these, and list them for `help` and notebooks."""

    def decorate(function: Callable[Parameters, Value]) -> Callable[Parameters, Value]:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        more = (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=TABLE[name].default)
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
    """Return the options, with colours read from text and a palette from its name or its file."""
    values = {name: value for name, value in keywords.items() if value is not None}
    palette = Palette(())
    if "palette" in values:
        from quantize.palette.files.load import read_palette

        palette = read_palette(
            values["palette"], max_pixels=Options(max_pixels=values.get("max_pixels")).max_pixels
        )
        values["palette"] = NamedColors(palette.colors)
        values["palette"].names = palette.names or ()
    if "background" in values:
        values["background"] = color_in(palette, values["background"])
    for name in ("ignore", "lock"):
        if isinstance(given := values.get(name, ()), str):
            values[name] = colors_in(palette, given)
        elif hasattr(given, "__getitem__"):
            values[name] = tuple(color_in(palette, color) for color in given)
        else:
            raise ArgumentError(f"{name} must be a list of colours, not {given!r}")
    return Options(**values)
