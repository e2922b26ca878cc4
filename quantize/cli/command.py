"""What commands share: help with examples and groups of options, and wildcards in their inputs."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click

from quantize.cli import windows

FLAGS_WIDTH = 19  # the same under every heading, so that the explanations form one column


def expanded(ctx: click.Context, parameter: click.Parameter, paths: tuple[str, ...]) -> tuple[str, ...]:
    """Expand wildcards, as the shells of Windows do not. Click would do so in `--exclude` too."""
    return windows.with_matches(paths) if sys.platform == "win32" else paths


class Command(click.Command):
    """A command whose help shows examples, and then its options in groups.

    `examples` pairs a command line with what it does. `groups` gives the flags under each heading, in order.
    """

    def __init__(
        self, *args: Any, examples: Sequence[tuple[str, str]], groups: Mapping[str, str], **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.examples, self.groups = examples, groups

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(ctx, formatter)
        with formatter.section("Examples"):
            # Never wrapped, so that a line can be copied.
            for line, purpose in self.examples:
                formatter.write(f"  # {purpose}\n  {line}\n")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if isinstance(self, click.Group):
            self.format_commands(ctx, formatter)
        options = {flag: parameter for parameter in self.get_params(ctx) for flag in parameter.opts}
        for heading, flags in self.groups.items():
            records = filter(None, (options[flag].get_help_record(ctx) for flag in flags.split()))
            with formatter.section(heading):
                formatter.write_dl([(names.ljust(FLAGS_WIDTH), text) for names, text in records], FLAGS_WIDTH)
