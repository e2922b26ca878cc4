"""What commands share: help with examples and groups of options, and wildcards in their inputs."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import click

from quantize.cli import windows
from quantize.options.table import GROUPS


def expanded(ctx: click.Context, parameter: click.Parameter, paths: tuple[str, ...]) -> tuple[str, ...]:
    """Expand wildcards, as the shells of Windows do not. Click would do so in `--exclude` too."""
    return windows.with_matches(paths) if sys.platform == "win32" else paths


class Option(click.Option):
    """An option that is listed under the heading `group`."""

    def __init__(self, *args: Any, group: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.group = group


class Command(click.Command):
    """A command with `examples`: pairs of a command line and what it does."""

    def __init__(self, *args: Any, examples: Sequence[tuple[str, str]], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.examples = examples

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        with formatter.section("Examples"):
            # Never wrapped, so that a line can be copied.
            for line, purpose in self.examples:
                formatter.write(f"  # {purpose}\n  {line}\n")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {heading: [] for heading in GROUPS}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                heading = parameter.group if isinstance(parameter, Option) else "Help"
                groups.setdefault(heading, []).append(record)
        if isinstance(self, click.Group):
            self.format_commands(ctx, formatter)
        for heading, records in groups.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records, col_max=24)
