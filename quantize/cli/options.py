"""The options of the table and of batches as click's, and their way into `Options`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from quantize.cli.command import expanded
from quantize.errors import ArgumentError
from quantize.options.table import TABLE, Options

Function = TypeVar("Function", bound=Callable[..., Any])

# Groups of the help that the commands have in common.
KMEANS = {"Tuning k-means": "--select --plain --space --metric --sample --seed"}
RUNNING = "--jobs --json --quiet --help"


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
    return click.option(*flags, metavar=row.metavar, multiple=row.default == (), help=text, **settings)


def shared_options(keywords: type, without: Iterable[str] = ()) -> Callable[[Function], Function]:
    """Give a command its INPUT arguments, as `inputs`, the options of `keywords`, and those of any batch."""
    options = [
        *(image_option(name) for name in keywords.__annotations__ if name not in without),
        click.option("-f", "--force", is_flag=True, help="Replace outputs that exist."),
        click.option(
            "--exclude",
            multiple=True,
            metavar="GLOB",
            help='Leave out files and folders that match, such as raw or "*.9.png". Repeat it for more.',
        ),
        click.option(
            "--json",
            "as_json",
            is_flag=True,
            help="Print a line of JSON for each input.",
        ),
        click.option("-q", "--quiet", is_flag=True, help="Print only errors."),
    ]

    def decorate(function: Function) -> Function:
        for each in reversed(options):
            function = each(function)
        paths = click.Path(readable=False, allow_dash=True)  # a bad one fails alone, later
        return click.argument(
            "inputs", nargs=-1, required=True, type=paths, metavar="INPUT...", callback=expanded
        )(function)

    return decorate


shared_palette_option = click.option("--shared-palette", is_flag=True, help="Fit one palette to all inputs.")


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
