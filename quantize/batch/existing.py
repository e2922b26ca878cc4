"""What is already where the outputs go: which jobs need no work, and which files are never written."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from quantize.batch.destination import UP_TO_DATE, Destination, Job
from quantize.batch.inputs import PIPE, Originals, has_image_name
from quantize.options.table import Options


def check_existing(
    jobs: Sequence[Job],
    destination: Destination,
    options: Options,
    palette_file: str | None,
    shares_palette: bool,
) -> list[Job]:
    """Return the jobs, with some now skipped, failing, or barred from replacing their output."""
    originals = Originals((job.input for job in jobs), *filter(None, [palette_file]))
    linked_folder = cache(_linked_folder)

    def checked(job: Job) -> Job:
        if job.output is None or not job.needs_work:
            return job
        below = os.path.dirname(job.input.relative)
        for root in filter(None, (destination.folder, job.masks and destination.masks)):
            if link := linked_folder(str(root), below):
                return job.failing(f"{link} is a link, and nothing is written through one; remove it")
        if job.output == PIPE or not os.path.isfile(job.output):
            return job
        is_input, lacks_masks = job.output in originals, job.masks and not job.masks.existing
        if destination.skip_existing and (is_input or not (lacks_masks or job.protection)):
            return replace(job, skip="the output exists")
        if is_input:
            return replace(job, protection="is an input, and only --in-place replaces one")
        if destination.update and _lies_beside_input(job, destination):
            return replace(
                job, protection="lies beside its input and may be an original; --force replaces it"
            )
        return job

    jobs = list(map(checked, jobs))
    return _skip_current(jobs, destination, options, shares_palette) if destination.update else jobs


def _skip_current(
    jobs: list[Job], destination: Destination, options: Options, shares_palette: bool
) -> list[Job]:
    from quantize.batch.records import is_current, with_fingerprints

    jobs = with_fingerprints(jobs, destination, options, shares_palette)
    remaining = [replace(job, skip=UP_TO_DATE) if is_current(job) else job for job in jobs]
    # An image that failed last time had no part in the palette, and may have one now.
    is_refitted = shares_palette and any(job.needs_work and job.is_converted for job in remaining)
    return jobs if is_refitted else remaining


def _linked_folder(root: str, below: str) -> str | None:
    """Return the first folder on the way down from `root` that is a link, or a junction of Windows."""
    if not below:
        return None
    folder = os.path.join(root, below)
    unlinked = os.path.join(os.path.realpath(os.path.dirname(folder)), os.path.basename(folder))
    is_link = os.path.normcase(os.path.realpath(folder)) != os.path.normcase(unlinked)
    return _linked_folder(root, os.path.dirname(below)) or (folder if is_link else None)


def _lies_beside_input(job: Job, destination: Destination) -> bool:
    """Whether the output is an image in the input's own folder, under a name that nobody typed or marked."""
    here, there = (os.path.realpath(os.path.dirname(name)) for name in (job.input.name, str(job.output)))
    is_file = job.input.data is None and not os.path.isdir(job.input.name)
    return bool(destination.folder) and is_file and here == there and has_image_name(str(job.output))
