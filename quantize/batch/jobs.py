"""Doing one job of `convert`: the same code on a thread, in a worker process and on a cluster."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from quantize.batch.copying import contents_of_copy, loses_transparency
from quantize.batch.cores import Cores
from quantize.batch.destination import UP_TO_DATE, Destination, Job
from quantize.batch.inputs import PIPE
from quantize.batch.masks import mask_files
from quantize.batch.saving import save
from quantize.errors import OutputError
from quantize.model import Histogram, Palette
from quantize.options.settings import Settings
from quantize.pipeline.measure import measure
from quantize.pipeline.prepare import prepare
from quantize.pipeline.run import best_file
from quantize.result import Result
from quantize.support.storage import Contents, check_replaceable, size_of, write_atomically
from quantize.support.stream import Progress

if TYPE_CHECKING:
    from quantize.batch.review import Reviewed

Status = Literal["written", "kept", "copied", "skipped", "failed"]

CHANGED = "changed after it was queued, perhaps by a worker that then died"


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
    ssimulacra2: float
    is_estimate: bool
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
            is_estimate=result.is_estimate,
            notes=result.notes,
        )


@dataclass(frozen=True)
class Outcome:
    status: Status
    reason: str | None = None
    figures: Figures | None = None
    piped: bytes | None = field(default=None, repr=False)  # the file, if it is meant for standard output
    copied_bytes: tuple[int, int] | None = None  # of the input and the output, where there are no figures
    masks: tuple[str, ...] = ()  # their names in the job's folder for them
    changes: bool = False  # a file was written or removed, or would have been
    record: str | None = None  # for --update to remember
    reviewed: Reviewed | None = field(default=None, repr=False)

    @property
    def sizes(self) -> tuple[int, int] | None:
        """The bytes of the input and of the output, if one was made."""
        return (self.figures.input_bytes, self.figures.output_bytes) if self.figures else self.copied_bytes


class Made(NamedTuple):
    """What a job has ready to be written."""

    outcome: Outcome
    contents: Contents
    masks: dict[str, bytes]


class Counted(NamedTuple):
    histogram: Histogram  # as the output format will see the colours
    marks_unchanged: bool  # it is an animation that needs a clear entry
    is_done: bool  # an earlier run in place put it on the shared palette
    table: Palette | None


def count_job(job: Job, settings: Settings, cores: Cores) -> Counted:
    """Return what a shared palette needs to know of an input."""
    with cores.admit(job.input, settings.reading.max_pixels) as threads:
        image = prepare(job.input.source, job.format, settings, threads)
        return Counted(
            image.histogram, image.marks_unchanged, image.mark == "same", image.picture.storage.table
        )


def convert_job(
    job: Job, settings: Settings, destination: Destination, cores: Cores, progress: Progress | None = None
) -> Outcome:
    with cores.admit(job.input, settings.reading.max_pixels) as threads:
        before = stamp(job.input.name)
        is_copied = job.copy or (destination.keep_format and loses_transparency(job, settings))
        made = (
            _copy(job, settings)
            if is_copied
            else _convert(job, settings, threads, progress, destination.review)
        )
    # The cores are free again, so no other image waits for the disk.
    outcome, contents, masks = made
    is_changed = job.input.data is None and not job.input.frames and stamp(job.input.name) != before
    if destination.in_place:
        return _replace_input(Path(job.input.name), outcome, contents, is_changed, destination.writes)
    if is_changed:
        raise OutputError("changed while it was being converted; run again")
    changes = save(job, contents, masks, destination)
    if job.fingerprint:
        from quantize.batch.records import record_of

        outcome = replace(outcome, record=record_of(job, contents, masks))
    if job.output == PIPE:
        assert isinstance(contents, bytes)
        return replace(outcome, piped=contents if destination.writes else None, changes=True)
    if changes:
        return replace(outcome, changes=True)
    return replace(outcome, status="skipped", reason=UP_TO_DATE)


def _convert(
    job: Job, settings: Settings, threads: int, progress: Progress | None, review: str | None
) -> Made:
    name = Path(job.input.name if job.output == PIPE else str(job.output)).stem
    image = prepare(job.input.source, job.format, settings, threads, progress, name)
    if job.masks and image.picture.is_animated:
        raise OutputError("--masks separates still images, and this is an animation")
    chosen = best_file(image, settings, threads)
    result = measure(image, chosen, settings, threads)
    masks = mask_files(job.masks, image, chosen.encoding, result) if job.masks else {}
    outcome = Outcome(
        "kept" if result.kept else "written", result.kept, Figures.of(result), masks=tuple(masks)
    )
    if review:
        from quantize.batch.review import capture

        outcome = replace(outcome, reviewed=capture(image, chosen.encoding, review))
    return Made(outcome, result.data, masks)


def _copy(job: Job, settings: Settings) -> Made:
    contents, reason = contents_of_copy(job, settings)
    sizes = os.path.getsize(job.input.name), size_of(contents)
    return Made(Outcome("copied", reason, copied_bytes=sizes), contents, {})


def stamp(path: str) -> tuple[int, int] | None:
    """Return what changes when a file is written, or None if it is not there."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _replace_input(
    path: Path, outcome: Outcome, contents: Contents, is_changed: bool, writes: bool
) -> Outcome:
    figures = outcome.figures
    assert figures
    if outcome.status == "kept":
        if figures.output_bytes == figures.input_bytes:
            return outcome
        figures = replace(figures, notes=(*figures.notes, f"only its metadata was removed: {outcome.reason}"))
    if is_changed:
        raise OutputError("changed while it was being converted, so it was left alone")
    check_replaceable(path)
    if writes:
        write_atomically(path, contents)
    return replace(outcome, status="written", reason=None, figures=figures, changes=True)
