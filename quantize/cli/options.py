"""The options of the table and of batches as click's, and their way into `Options`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from quantize.cli.command import Option, expanded
from quantize.errors import ArgumentError
from quantize.options.table import COLOURS, OUTPUT, READING, RUNNING, TABLE, Options

Function = TypeVar("Function", bound=Callable[..., Any])


def option(*names: str, group: str, **settings: Any) -> Callable[[Function], Function]:
    return click.option(*names, cls=Option, group=group, **settings)


def image_option(name: str, text: str | None = None) -> Callable[[Function], Function]:
    """Return an option of the table, with another help if one is given."""
    row, settings = TABLE[name], dict[str, Any]()
    if row.typed is bool:
        settings["is_flag"] = True
    elif isinstance(row.typed, tuple):
        settings["type"] = click.Choice(row.typed, case_sensitive=False)
    else:
        settings["type"] = click.Path(readable=False) if "FILE" in str(row.metavar) else row.typed
    text = text or row.help + f" Default: {row.default}." * (
        row.typed is not bool and row.default not in (None, (), "default")
    )
    flags = filter(None, [row.short, "--" + name.replace("_", "-")])
    return option(
        *flags, group=row.group, metavar=row.metavar, multiple=row.default == (), help=text, **settings
    )


def shared_options(keywords: type, without: Iterable[str] = ()) -> Callable[[Function], Function]:
    """Give a command its INPUT arguments, as `inputs`, the options of `keywords`, and those of any batch."""
    options = [
        *(image_option(name) for name in keywords.__annotations__ if name not in without),
        option("-f", "--force", group=OUTPUT, is_flag=True, help="Replace outputs that exist."),
        option(
            "--exclude",
            group=READING,
            multiple=True,
            metavar="GLOB",
            help="Leave out files and folders that match, such as '*.9.png' or 'raw'. Repeat it for more.",
        ),
        option(
            "--json",
            "as_json",
            group=RUNNING,
            is_flag=True,
            help="Print one JSON object a line, for each input.",
        ),
        option("-q", "--quiet", group=RUNNING, is_flag=True, help="Print only errors."),
    ]

    def decorate(function: Function) -> Function:
        for each in reversed(options):
            function = each(function)
        paths = click.Path(readable=False, allow_dash=True)  # a bad one fails alone, later
        return click.argument(
            "inputs", nargs=-1, required=True, type=paths, metavar="INPUT...", callback=expanded
        )(function)

    return decorate


shared_palette_option = option(
    "--shared-palette", group=COLOURS, is_flag=True, help="Fit one palette to all inputs."
)


def to_options(**values: Any) -> Options:
    """Return the Options for the values of a command's options. One that was not given keeps its default."""
    from quantize.pipeline.keywords import make_options

    try:
        return make_options(**values)
    except ArgumentError as error:
        raise ArgumentError(_with_option_names(str(error))) from error


def _with_option_names(message: str) -> str:
    """Spell the library's keywords in a message as the user typed them."""
    keyword = "|".join(TABLE)
    named = rf"^(?:{keyword})(?= must )|\b(?:{keyword}) or (?:{keyword})(?=,|$)"
    return re.sub(named, lambda match: "--" + match[0].replace(" or ", " or --").replace("_", "-"), message)
