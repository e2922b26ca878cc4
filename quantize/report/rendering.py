"""Filling the templates."""

from __future__ import annotations

import os
from functools import cache
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from quantize import __version__
from quantize.display import figures


def render(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(values).encode()


def link(name: str) -> str:
    """Return the URL of a file beside the page."""
    return quote(os.fsencode(name), safe="")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("quantize.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(size=figures.size_text, colours=figures.colours, link=link)
    environment.globals.update(
        version=__version__, columns=figures.COLUMNS, change=figures.change_text, vars=vars
    )
    return environment
