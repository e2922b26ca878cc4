"""The library's keywords, and their way from how people write them to Options."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from quantize.color.text import parse_color, parse_colors
from quantize.errors import ArgumentError
from quantize.options.table import TABLE, Options
from quantize.options.values import NamedColors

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
    if "background" in values:
        values["background"] = parse_color(values["background"])
    if not hasattr(ignore := values.get("ignore", ()), "__getitem__"):
        raise ArgumentError(f"ignore must be a list of colours, not {ignore!r}")
    values["ignore"] = parse_colors(ignore) if isinstance(ignore, str) else tuple(map(parse_color, ignore))
    if not hasattr(lock := values.get("lock", ()), "__getitem__"):
        raise ArgumentError(f"lock must be a list of colours, not {lock!r}")
    values["lock"] = parse_colors(lock) if isinstance(lock, str) else tuple(map(parse_color, lock))
    if "palette" in values:
        from quantize.palette.files.load import read_palette

        palette = read_palette(
            values["palette"], max_pixels=Options(max_pixels=values.get("max_pixels")).max_pixels
        )
        values["palette"] = NamedColors(palette.colors)
        values["palette"].names = palette.names or ()
    return Options(**values)
