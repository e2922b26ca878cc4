"""A whole batch of `convert`, on this machine's threads or on any other `Workers`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from quantize.batch.destination import Destination, Job
from quantize.batch.failure import Failure
from quantize.batch.inputs import PIPE, Input
from quantize.batch.jobs import Counted, Outcome, convert_job, count_job
from quantize.batch.runner import Cores, on_threads
from quantize.color.histogram import merge
from quantize.model import Histogram
from quantize.options.settings import Settings
from quantize.pipeline.palettes import fit_shared
from quantize.support.storage import clear_leftovers
from quantize.support.stream import Progress

# Outcomes are small, so the others can go on for this many files while one slow image holds up the order.
OUTCOMES_AHEAD = 256


class Workers(Protocol):
    """Runs `count_job` and `convert_job` over many jobs, and yields in their order."""

    def count(self, jobs: Sequence[Job], settings: Settings) -> Iterator[Counted | Failure]: ...

    def convert(
        self, jobs: Sequence[Job], settings: Settings, destination: Destination
    ) -> Iterator[Outcome | Failure]: ...


@dataclass(frozen=True)
class Threads:
    cores: int
    progress: Progress | None = None  # hears of the frames of an animation

    def count(self, jobs: Sequence[Job], settings: Settings) -> Iterator[Counted | Failure]:
        cores, threads = Cores(self.cores, len(jobs)), self.cores
        return on_threads(
            lambda job: count_job(job, settings, cores), jobs, threads=threads, ahead=2 * threads
        )

    def convert(
        self, jobs: Sequence[Job], settings: Settings, destination: Destination
    ) -> Iterator[Outcome | Failure]:
        cores = Cores(self.cores, len(jobs))
        # Replacing a file waits for the disk, and meanwhile a spare thread takes the core.
        threads = self.cores * (2 if destination.in_place or destination.replaces_outputs else 1)
        return on_threads(
            lambda job: convert_job(job, settings, destination, cores, self.progress),
            jobs,
            threads=threads,
            ahead=threads + OUTCOMES_AHEAD,
        )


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
    if destination.writes:
        for folder in _output_folders(jobs):
            clear_leftovers(Path(folder))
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


def _output_folders(jobs: Sequence[Job]) -> set[str]:
    outputs = (job.target for job in jobs if job.output is not None and job.output != PIPE)
    return {*map(os.path.dirname, outputs), *(job.masks.folder for job in jobs if job.masks)}
