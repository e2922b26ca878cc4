"""Where the results of `convert` go: for the whole run, and for one input."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from quantize.batch.inputs import PIPE, Input
from quantize.errors import ArgumentError
from quantize.options.values import FORMATS, Format
from quantize.support.suffixes import format_named

UP_TO_DATE = "the output is up to date"


@dataclass(frozen=True)
class Destination:
    """Where results go, and what happens to the files that are there."""

    output: str | None = None
    in_place: bool = False
    keep_format: bool = False
    masks: str | None = None
    force: bool = False
    skip_existing: bool = False
    update: bool = False
    dry_run: bool = False
    check: bool = False
    review: str | None = None  # the absolute path of its folder

    def __post_init__(self) -> None:
        if self.in_place and self.output is not None:
            raise ArgumentError("give --in-place or --output, not both")
        if self.skip_existing and (self.force or self.in_place):
            raise ArgumentError("--skip-existing cannot go with --force or --in-place")
        if self.update and (self.force or self.skip_existing):
            raise ArgumentError("give only one of --update, --force and --skip-existing")
        if self.in_place and self.update:
            raise ArgumentError("--update compares inputs with their outputs, and --in-place has none")
        if self.in_place and self.masks is not None:
            raise ArgumentError("give --in-place or --masks, not both")
        if "" in (self.output, self.masks):
            raise ArgumentError(f"--{'output' if self.output == '' else 'masks'} is empty")
        if self.keep_format and self.folder is None:
            raise ArgumentError("--keep-format makes a mirror; name its folder with -o")
        if self.output == PIPE and (self.update or self.check):
            raise ArgumentError(
                f"--{'update' if self.update else 'check'} needs a file to compare; give -o PATH"
            )

    @property
    def folder(self) -> Path | None:
        """`output`, if it stands for a folder."""
        if self.output is None or self.output == PIPE:
            return None
        return None if format_named(self.output) else Path(self.output)

    @property
    def is_pdf(self) -> bool:
        return self.output is not None and format_named(self.output) == "pdf"

    @property
    def writes(self) -> bool:
        return not (self.dry_run or self.check)

    @property
    def replaces_outputs(self) -> bool:
        """Whether an output with other bytes is one to be changed, and no error."""
        return self.force or self.update or self.check


class Masks(NamedTuple):
    """The place of one image's masks."""

    folder: str
    stem: str
    existing: tuple[str, ...]  # the names of those that are there


@dataclass(frozen=True, slots=True)
class Job:
    input: Input
    output: str | None = None  # None for an input that is left out
    format: Format = FORMATS[0]
    copy: Literal["image", "bytes"] | None = None  # what it is copied as, if it cannot be converted
    masks: Masks | None = None
    skip: str | None = None  # why there is nothing to do
    is_named: bool = False  # `output` was typed, or is the input itself, so a link there is followed
    protection: str | None = None  # why the file at `output` is never replaced, as a phrase after its name
    fingerprint: tuple[str, str] | None = None  # under --update: of the input, and of all else that counts

    @property
    def target(self) -> Path:
        """The file that is written."""
        output = str(self.output)
        return Path(os.path.realpath(output) if self.is_named and os.path.islink(output) else output)

    @property
    def needs_work(self) -> bool:
        return self.skip is None and self.input.problem is None

    @property
    def is_converted(self) -> bool:
        """Whether its output comes of a conversion, in this run or an earlier one."""
        return self.output is not None and self.copy is None

    def failing(self, reason: str) -> Job:
        return replace(self, input=replace(self.input, problem=reason))


def checked_folder(option: str, name: str) -> Path:
    if os.path.lexists(name) and not os.path.isdir(name):
        raise ArgumentError(f"{option} {name} is not a folder")
    if suffix := format_named(name):
        raise ArgumentError(f"{option} takes a folder, not a .{suffix} file; end it in / if it is one")
    return Path(name)
