"""Putting a job's files in their places."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from quantize.batch.destination import Destination, Job
from quantize.batch.inputs import PIPE
from quantize.errors import OutputError
from quantize.support.storage import Contents, check_replaceable, holds, write_output


def save(job: Job, contents: Contents, masks: Mapping[str, bytes], destination: Destination) -> bool:
    """Write the output and its masks, or none if one is refused. Return whether any file changes."""
    folder = Path(job.masks.folder if job.masks else "")
    # The output comes last, so that where it is found, its masks are whole.
    files: dict[Path, Contents] = {folder / name: mask for name, mask in masks.items()}
    outdated = [folder / name for name in job.masks.existing if name not in masks] if job.masks else []
    if job.protection:
        if not holds(Path(str(job.output)), contents):
            raise OutputError(f"{job.output} {job.protection}")
    elif job.output != PIPE:
        files[job.target] = contents

    force = destination.replaces_outputs
    is_rewritten = destination.force and not destination.check
    changed = {
        path: data
        for path, data in files.items()
        if is_rewritten or path.is_symlink() or not holds(path, data)
    }
    for path, data in reversed(changed.items()):
        write_output(path, data, force=force, dry_run=True)
    for path in outdated:
        if not force:
            raise OutputError(f"{path} is a mask of another result; --force removes it")
        check_replaceable(path)

    if destination.writes:
        for path in outdated:
            path.unlink(missing_ok=True)
        for path, data in changed.items():
            write_output(path, data, force=force)
    return bool(changed or outdated)
