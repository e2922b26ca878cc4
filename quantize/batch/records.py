"""What `--update` remembers: for each output, one digest of its bytes and of all that it was made from.

Records are a cache in the user's own folder, so no mirror publishes them, and they hold no name. Each vouches
only for bytes that a run really made, so one that is lost, torn or overwritten costs no more than the work.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_dir

from quantize import __version__
from quantize.batch.destination import Destination, Job
from quantize.batch.inputs import Input
from quantize.options.table import Options
from quantize.support.storage import Contents, Copy, read_parts


def with_fingerprints(
    jobs: Sequence[Job], destination: Destination, options: Options, shares_palette: bool
) -> list[Job]:
    """Give each conversion a digest of all that decides its bytes. A copy is as cheap to compare itself."""
    digests = {job.input: input_digest(job.input) for job in jobs if job.needs_work and job.is_converted}
    # `options` holds the colours of a palette file, and has their names beside its fields.
    asked = vars(options) | {"jobs": None}, getattr(options.palette, "names", ()), destination.keep_format
    sharing = [(digests[job.input], job.format) for job in jobs if shares_palette and job.input in digests]
    common = _digest(__version__, asked, sharing)

    def fingerprinted(job: Job) -> Job:
        if (digest := digests.get(job.input)) is None:
            return job
        # The input's name can say what kind of image it is, and the output's is written into a C header.
        names = os.path.abspath(job.input.name), os.path.basename(str(job.output)), *(job.input.page or ())
        masks = job.masks and job.masks.stem
        return replace(job, fingerprint=(digest, _digest(common, names, job.format, masks)))

    return list(map(fingerprinted, jobs))


def input_digest(item: Input) -> str | None:
    """Return a digest of the input's contents; None for a pipe, or if they cannot be read."""
    if item.data is not None:
        return None
    try:
        if item.page:
            status = os.stat(item.name)
            return _digest_of_pages(os.path.abspath(item.name), status.st_size, status.st_mtime_ns)
        return _digest(bool(item.frames), [_hash(Copy(Path(name))) for name in item.frames or (item.name,)])
    except OSError:
        return None


@lru_cache(64)
def _digest_of_pages(name: str, size: int, time: int) -> str:
    """Read a TIFF once for all its pages, unless it changes."""
    return _hash(Copy(Path(name)))


def record_of(job: Job, contents: Contents, masks: Mapping[str, Contents]) -> str:
    """Return the record which says that the job gives this output and these masks."""
    return _digest(job.fingerprint, _hash(contents), {name: _hash(masks[name]) for name in sorted(masks)})


def is_current(job: Job) -> bool:
    """Whether the job's files are those that a run made from the same contents and options."""
    masks = {name: Path(job.masks.folder, name) for name in job.masks.existing} if job.masks else {}
    if job.fingerprint is None or not all(map(_is_plain_file, (job.target, *masks.values()))):
        return False
    try:
        record = _record_file(job).read_bytes()
        return (
            record == record_of(job, Copy(job.target), {name: Copy(masks[name]) for name in masks}).encode()
        )
    except OSError:
        return False


def remember(job: Job, record: str) -> None:
    """Keep the record of a finished job, unless its input changed after it got its fingerprint."""
    if job.fingerprint and job.fingerprint[0] == input_digest(job.input):
        with suppress(OSError):
            (path := _record_file(job)).parent.mkdir(0o700, parents=True, exist_ok=True)
            path.write_bytes(record.encode())


def _is_plain_file(path: Path) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)


def _record_file(job: Job) -> Path:
    folder = os.environ.get("QUANTIZE_CACHE_DIR") or user_cache_dir("quantize", appauthor=False)
    return Path(folder, "outputs", _digest(os.path.realpath(job.target)))


def _hash(contents: Contents) -> str:
    digest = sha256()
    for part in read_parts(contents):
        digest.update(part)
    return digest.hexdigest()


def _digest(*values: object) -> str:
    return sha256(ascii(values).encode()).hexdigest()
