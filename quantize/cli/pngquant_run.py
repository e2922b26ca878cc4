"""Running `quantize-pngquant` over its files, with pngquant's scale of quality and its exit statuses."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from quantize.batch.cores import Cores
from quantize.batch.failure import Failure, describe
from quantize.batch.inputs import PIPE, Input, identity, named_file, piped_input
from quantize.batch.runner import Task, run_all
from quantize.cli import terminal
from quantize.cli.terminal import Console, complain, format_size, printable
from quantize.errors import InputError, OutputError, TargetError
from quantize.metadata.containers import PNG_SIGNATURE
from quantize.metadata.scrub import scrub
from quantize.options.resolving import resolve
from quantize.options.table import Options
from quantize.pipeline.prepare import prepare, source_bytes
from quantize.pipeline.run import best_file
from quantize.support.storage import write_atomically, write_output
from quantize.write.clear_last import with_clear_last
from quantize.write.formats import Packing

FAILED, UNREADABLE, EXISTS, UNWRITABLE, NOT_PNG, LARGER, TOO_POOR = 1, 2, 15, 16, 25, 98, 99
FILES_AHEAD = 8  # that a core may have ready; together they are smaller than an image in work

# The median scores of pngquant's files, from scripts/benchmark/quality_scale.py. Its scale is one of squared
# error, and the same error shows far more in a photo than in an image that is mostly flat.
QUALITIES = (0, 10, 30, 50, 60, 70, 80, 90, 95, 100)
PHOTO_SCORES = (0, 36, 51, 60, 67, 71, 76, 80, 87, 100)
GRAPHIC_SCORES = (0, 71, 76, 80, 82, 85, 87, 90, 93, 100)


def score_of(quality: int, scores: Sequence[int]) -> float:
    return round(float(np.interp(quality, QUALITIES, scores)), 1)


class Done(NamedTuple):
    status: int
    remark: str
    data: bytes = b""  # what there is to write


@dataclass(frozen=True)
class PngquantRun:
    options: Options
    quality: tuple[int, int]
    output: str | None
    ending: str
    force: bool
    skips_larger: bool
    is_verbose: bool
    puts_clear_last: bool

    def each(self, files: Sequence[str]) -> int:
        """Return the status of the last file that was not written, or 0."""
        if PIPE in files:
            terminal.refuse_terminal_as_input()
        if self._output(files[0]) == PIPE:
            terminal.refuse_binary_on_terminal()
        inputs = [
            piped_input(terminal.read_from_stdin) if name == PIPE else named_file(name) for name in files
        ]
        console, status = Console(as_json=False, quiet=not self.is_verbose, piped=True), 0
        results = run_all(Task(self._convert, FILES_AHEAD), inputs, inputs, self.options.threads)
        for item, result in zip(inputs, results, strict=True):
            done = Done(FAILED, result.reason) if isinstance(result, Failure) else self._write(item, result)
            if done.status in (0, LARGER, TOO_POOR):
                console.say(printable(f"{item.name}: {done.remark}"))
            else:
                complain(f"{item.name}: {done.remark}")
            status = done.status or status
        return status

    def _output(self, name: str) -> str:
        if self.output is not None:
            return self.output
        return PIPE if name == PIPE else re.sub(r"(?i)\.png\Z", "", name) + self.ending

    def _refusal(self, item: Input) -> Done | None:
        output = self._output(item.name)
        is_taken = output != PIPE and not self.force and os.path.lexists(output)
        return Done(EXISTS, f"{output} exists; --force replaces it") if is_taken else None

    def _convert(self, item: Input, cores: Cores) -> Done:
        if item.problem is not None:
            return Done(UNREADABLE, item.problem)
        if refusal := self._refusal(item):
            return refusal
        try:
            original = source_bytes(item.source)
        except OSError as error:
            return Done(UNREADABLE, describe(error))
        if not original.startswith(PNG_SIGNATURE):
            return Done(NOT_PNG, "not a PNG file")
        try:
            with cores.admit(item, self.options.max_pixels) as threads:
                data = self._quantize(item, threads)
        except InputError as error:
            return Done(NOT_PNG, str(error))
        except TargetError as error:
            return self._skipped(item, original, Done(TOO_POOR, f"skipped: {error}"))
        sizes = f"{format_size(len(original))} -> {format_size(len(data))}"
        if self.skips_larger and len(data) >= len(original):
            return self._skipped(item, original, Done(LARGER, f"skipped: {sizes} is no gain"))
        return Done(0, f"wrote {self._output(item.name)}  {sizes}", data)

    def _quantize(self, item: Input, threads: int) -> bytes:
        in_place = item.data is None and identity(item.name) == identity(self._output(item.name))
        image = prepare(
            item.source, "png", resolve(self.options, in_place=in_place, force=True, floor=0), threads
        )
        # A refusal stops a build, and pngquant lets many graphics through that score as its photos do.
        least = score_of(self.quality[0], PHOTO_SCORES)
        most = score_of(self.quality[1], GRAPHIC_SCORES if image.histogram.is_flat else PHOTO_SCORES)
        # With no upper bound, our own defaults say what looks the same.
        options = Options(**vars(self.options) | {"quality": None if self.quality[1] == 100 else most})
        settings = resolve(options, in_place=in_place, force=True, floor=least)
        data = best_file(image, settings, threads).encoding.data
        return with_clear_last(data, Packing(self.options.effort)) if self.puts_clear_last else data

    def _skipped(self, item: Input, original: bytes, done: Done) -> Done:
        """Return the outcome of a skipped file. A pipe gets the original, for the next program."""
        is_piped = self._output(item.name) == PIPE
        return done._replace(data=scrub(original, "png", self.options.metadata)) if is_piped else done

    def _write(self, item: Input, done: Done) -> Done:
        if not done.data:
            return done
        if refusal := self._refusal(item):  # an earlier file of this run may have taken the name
            return refusal
        try:
            if (output := self._output(item.name)) == PIPE:
                terminal.write_to_stdout(done.data)
            elif output in (self.output, item.name):  # which was typed, so a link is followed
                write_atomically(Path(output), done.data)
            else:
                write_output(Path(output), done.data, force=True)
        except OutputError as error:
            return Done(UNWRITABLE, str(error))
        return done
