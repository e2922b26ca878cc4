"""From the library's keywords, as people write them, to Options."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

from quantize.errors import ArgumentError
from quantize.options import Options, parse_size


def make_options(**keywords: Any) -> Options:
    """Accept colours as text, a palette by name or file, and a size such as "50kB"."""
    known = {field.name for field in fields(Options)}
    if unknown := sorted(set(keywords) - known):
        raise ArgumentError(f"unknown option {unknown[0]!r}; the options are {', '.join(sorted(known))}")
    values = {name: value for name, value in keywords.items() if value is not None}
    if isinstance(values.get("max_size"), str):
        values["max_size"] = parse_size(values["max_size"])
    if "background" in values or "lock" in values:
        from quantize.color.text import parse_color, parse_colors

        if "background" in values:
            values["background"] = parse_color(values["background"])
        lock = values.get("lock", ())
        if not hasattr(lock, "__getitem__"):
            raise ArgumentError(f"lock must be a list of colours, not {lock!r}")
        values["lock"] = parse_colors(lock) if isinstance(lock, str) else tuple(map(parse_color, lock))
    if "palette" in values:
        from quantize.palette.files import load_palette

        limit = Options(max_pixels=values.get("max_pixels", Options.max_pixels)).max_pixels
        values["palette"] = load_palette(values["palette"], max_pixels=limit)
    return Options(**values)
