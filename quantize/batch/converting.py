"""A whole batch of `convert`, on this machine's cores or on any other `Workers`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Protocol

from quantize.batch.destination import Destination, Job
from quantize.batch.failure import Failure
from quantize.batch.inputs import PIPE, Input
from quantize.batch.jobs import CHANGED, Counted, Outcome, convert_job, count_job, stamp
from quantize.batch.runner import Task, run_all
from quantize.color.histogram import merge
from quantize.model import Histogram
from quantize.options.settings import Settings
from quantize.pipeline.palettes import fit_shared
from quantize.support.storage import clear_leftovers
from quantize.support.stream import Progress

# Outcomes are small, so each core can go on for this many files while one slow image holds up the order.
OUTCOMES_AHEAD = 128


class Workers(Protocol):
    """Runs `count_job` and `convert_job` over many jobs, and yields in their order."""

    def count(self, jobs: Sequence[Job], settings: Settings) -> Iterator[Counted | Failure]: ...

    def convert(
        self, jobs: Sequence[Job], settings: Settings, destination: Destination
    ) -> Iterator[Outcome | Failure]: ...


class Local:
    """The `Workers` of this machine: threads, and processes where those pay."""

    def __init__(self, cores: int, progress: Progress | None = None) -> None:
        self._cores = cores
        self._progress = progress  # hears of the frames of an animation

    def count(self, jobs: Sequence[Job], settings: Settings) -> Iterator[Counted | Failure]:
        task = Task(partial(count_job, settings=settings), ahead=2)  # histograms are large
        return run_all(task, jobs, [job.input for job in jobs], self._cores)

    def convert(
        self, jobs: Sequence[Job], settings: Settings, destination: Destination
    ) -> Iterator[Outcome | Failure]:
        stamps = {job.input: stamp(job.input.name) for job in jobs if destination.in_place}

        def recover(job: Job) -> Outcome | None:
            _clear_leftovers([job], destination)
            is_replaced = destination.in_place and stamp(job.input.name) != stamps[job.input]
            return Outcome("skipped", CHANGED) if is_replaced else None

        task = Task(
            partial(convert_job, settings=settings, destination=destination, progress=self._progress),
            OUTCOMES_AHEAD,
            waits_for_disk=destination.in_place or destination.replaces_outputs,
            is_portable=self._progress is None,
            recover=recover,
        )
        return run_all(task, jobs, [job.input for job in jobs], self._cores)


def with_shared_palette(
    jobs: Sequence[Job], settings: Settings, workers: Workers, threads: int, advance: Callable[[], None]
) -> tuple[list[Job], Settings]:
    """Fit one palette to the inputs. Return the jobs, some now failing, and settings that carry it."""
    # An input whose output exists counts too, so that a resumed run arrives at the same palette.
    counted = [job for job in jobs if job.is_converted and job.input.problem is None]
    failures: dict[Input, Failure] = {}
    totals: dict[bool, Histogram] = {}
    animated, table = False, None
    for job, value in zip(counted, workers.count(counted, settings), strict=True):
        advance()
        if isinstance(value, Failure):
            failures[job.input] = value
            continue
        total = totals.get(value.is_done)
        totals[value.is_done] = merge(total, value.histogram) if total else value.histogram
        animated, table = animated or value.marks_unchanged, table or (value.table if value.is_done else None)
    # Files that are on the palette already are not reduced again, so new ones join them.
    if totals:
        palette = table or fit_shared(totals[max(totals)], settings, animated, threads)
        settings = settings._replace(palette=palette.colors)
    return [
        job.failing(failures[job.input].reason) if job.input in failures else job for job in jobs
    ], settings


def convert_all(
    jobs: Sequence[Job], settings: Settings, destination: Destination, workers: Workers
) -> Iterator[tuple[Job, Outcome]]:
    """Yield each job with its outcome, in order."""
    _clear_leftovers(jobs, destination)
    done = workers.convert([job for job in jobs if job.needs_work], settings, destination)
    for job in jobs:
        if job.input.problem is not None:
            yield job, Outcome("failed", job.input.problem)
        elif job.skip is not None:
            yield job, Outcome("skipped", job.skip)
        else:
            outcome = next(done)
            if isinstance(outcome, Failure):
                outcome = Outcome("failed", outcome.reason)
            elif outcome.record and destination.writes:
                from quantize.batch.records import remember

                remember(job, outcome.record)
            yield job, outcome


def _clear_leftovers(jobs: Sequence[Job], destination: Destination) -> None:
    if destination.writes:
        outputs = (job.target for job in jobs if job.output is not None and job.output != PIPE)
        for folder in {*map(os.path.dirname, outputs), *(job.masks.folder for job in jobs if job.masks)}:
            clear_leftovers(Path(folder))
