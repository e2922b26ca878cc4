"""What the outputs that exist mean for a plan: which are never written, and which need no work."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from quantize.batch.destination import Destination, Job
from quantize.batch.inputs import PIPE, Originals, has_image_name


def guarded(
    jobs: Sequence[Job], destination: Destination, palette_file: str | None, shares_palette: bool
) -> list[Job]:
    originals = Originals((job.input for job in jobs), *filter(None, [palette_file]))

    def planned(job: Job, is_outdated: bool = False) -> Job:
        if job.output is None or job.output == PIPE or not job.needs_work:
            return job
        is_input, exists = job.output in originals, os.path.isfile(job.output)
        is_whole = exists and not (job.masks and not job.masks.existing)
        if destination.skip_existing and exists:
            if is_input or (is_whole and not job.rival):
                return replace(job, skip="the output exists")
            return job
        # The time of an output that another image may have made says nothing.
        may_be_fresh = destination.update and is_whole and not (is_input or is_outdated or job.rival)
        if may_be_fresh and not _is_newer(job, palette_file):
            return replace(job, skip="the input is no newer than the output")
        may_be_original = destination.update and exists and not is_input and _lies_beside(job, destination)
        return replace(job, protected=is_input, rival=job.output if may_be_original else None)

    plan = [planned(job) for job in jobs]
    if shares_palette and any(job.needs_work and job.is_converted for job in plan):
        # One new image changes the palette of them all.
        return [planned(job, is_outdated=job.is_converted) for job in jobs]
    return plan


def _lies_beside(job: Job, destination: Destination) -> bool:
    """Whether the output is an image in the input's own folder, under a name that nobody typed or marked."""
    here, there = (os.path.realpath(os.path.dirname(name)) for name in (job.input.name, str(job.output)))
    is_file = job.input.data is None and not os.path.isdir(job.input.name)
    return bool(destination.folder) and is_file and here == there and has_image_name(str(job.output))


def _outputs(job: Job) -> list[str]:
    masks = [os.path.join(job.masks.folder, name) for name in job.masks.existing] if job.masks else []
    return [str(job.output), *masks]


def _is_newer(job: Job, palette_file: str | None) -> bool:
    """Whether anything that the job reads changed after its files were written."""
    if job.input.data is not None:
        return True
    sources = [*(job.input.frames or [job.input.name])]
    if palette_file and job.is_converted and os.path.isfile(palette_file):
        sources.append(palette_file)
    try:
        return max(map(_time, sources)) > min(map(_time, _outputs(job)))
    except OSError:
        return True


def _time(path: str) -> int:
    return os.stat(path).st_mtime_ns
