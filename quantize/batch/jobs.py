"""Doing one job of `convert`: the same code on a thread here and on a worker of a cluster."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from quantize.batch.inputs import PIPE
from quantize.batch.plan import Destination, Job
from quantize.batch.runner import Cores
from quantize.convert.pipeline import convert_source
from quantize.convert.prepare import prepare
from quantize.errors import OutputError
from quantize.model import Histogram, Result
from quantize.settings import Settings
from quantize.storage import check_replaceable, holds, write_atomically, write_output
from quantize.stream import Progress

Status = Literal["written", "kept", "skipped", "failed"]


@dataclass(frozen=True)
class Figures:
    """A result without its bytes, which a long batch could not hold. The fields are the keys of its JSON."""

    width: int
    height: int
    frames: int
    colors: int
    palette: list[str]
    input_bytes: int
    output_bytes: int
    ratio: float
    raw_ratio: float
    wcss: float
    psnr: float | None
    ssimulacra2: float | None
    notes: tuple[str, ...]

    @classmethod
    def of(cls, result: Result) -> Figures:
        return cls(
            width=result.width,
            height=result.height,
            frames=result.frames,
            colors=result.colors,
            palette=result.palette.hex,
            input_bytes=result.input_bytes,
            output_bytes=len(result.data),
            ratio=result.ratio,
            raw_ratio=result.raw_ratio,
            wcss=result.wcss,
            psnr=result.psnr,
            ssimulacra2=result.ssimulacra2,
            notes=result.notes,
        )


@dataclass(frozen=True)
class Outcome:
    status: Status
    reason: str | None = None
    figures: Figures | None = None
    piped: bytes | None = field(default=None, repr=False)  # the file, if it is meant for standard output


def count_job(job: Job, settings: Settings, cores: Cores) -> tuple[Histogram, bool]:
    """Return the input's colours as its output format will see them, and whether it is an animation."""
    with cores.admit(job.input, settings.reading.max_pixels) as threads:
        image = prepare(job.input.source, job.format, settings, threads)
        return image.histogram, image.marks_unchanged


def convert_job(
    job: Job, settings: Settings, destination: Destination, cores: Cores, progress: Progress | None = None
) -> Outcome:
    assert job.output is not None
    with cores.admit(job.input, settings.reading.max_pixels) as threads:
        before = stamp(job.input.name)
        name = job.input.name if job.output == PIPE else job.output
        result = convert_source(job.input.source, job.format, settings, threads, progress, name)
    # The cores are free again, so no other image waits for the disk.
    if destination.in_place:
        return _replace_input(Path(job.output), result, before, destination.dry_run)
    outcome = Outcome("kept" if result.kept else "written", result.kept, Figures.of(result))
    if job.output == PIPE:
        return outcome if destination.dry_run else replace(outcome, piped=result.data)
    output = Path(job.output)
    if job.protected and not holds(output, result.data):
        raise OutputError(f"{output} is an input, and only --in-place replaces one")
    if job.rival and not holds(output, result.data):
        raise OutputError(f"{output} may have been made from {job.rival}; delete it and run again")
    force = destination.force and not job.protected
    if write_output(output, result.data, force=force, dry_run=destination.dry_run):
        return outcome
    return replace(outcome, status="skipped", reason="the output is up to date")


def stamp(path: str) -> tuple[int, int] | None:
    """Return what changes when a file is written, or None if it is not there."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _replace_input(path: Path, result: Result, before: tuple[int, int] | None, dry_run: bool) -> Outcome:
    if result.kept:
        if len(result.data) == result.input_bytes:
            return Outcome("kept", result.kept, Figures.of(result))
        result = replace(result, notes=(*result.notes, f"only its metadata was removed: {result.kept}"))
    if stamp(str(path)) != before:
        raise OutputError("changed while it was being converted, so it was left alone")
    check_replaceable(path)
    if not dry_run:
        write_atomically(path, result.data)
    return Outcome("written", figures=Figures.of(result))
