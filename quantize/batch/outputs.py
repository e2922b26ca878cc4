"""Deciding where each result of `convert` goes, before any work is done."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from quantize.batch.destination import Destination, Job
from quantize.batch.existing import check_existing
from quantize.batch.inputs import (
    OUTPUT_MARK,
    PIPE,
    Input,
    Originals,
    has_image_name,
    identity,
    images_in,
    is_marked,
)
from quantize.batch.masks import with_masks
from quantize.batch.naming import (
    NameChoices,
    folded,
    folded_stem,
    folder_name,
    namesakes,
    numbered_page,
    unique_names,
)
from quantize.errors import ArgumentError, InputError
from quantize.model import SEQUENCE, VIDEO
from quantize.options.table import Options
from quantize.options.values import FORMATS, IMAGE_FORMATS, Format, listed
from quantize.read.decode import IMAGE_SUFFIXES, is_sequence
from quantize.read.identify import identify
from quantize.write.formats import default_format, format_of_suffix

_SUFFIXES = listed([f".{name}" for name in FORMATS], "or")
# The signatures of these are no accident.
PHOTO_FORMATS, TOLD_WITHOUT_SUFFIX = ("jpeg", "avif", "heic"), ("png", "gif", "webp")
# Films and bundles, whose scrubbed copy would hold only the first picture.
BUNDLE_SUFFIXES = (".mjpeg", ".mjpg", ".mpo", ".bin", ".dat", ".pak")


def assign_outputs(
    inputs: Sequence[Input],
    destination: Destination,
    options: Options,
    palette_file: str | None = None,
    shares_palette: bool = False,
) -> list[Job]:
    """Return a job for each input, in order. No image is decoded."""
    folder, format = destination.folder, options.format
    if destination.in_place:
        return _all_in_place(inputs, format)
    jobs = list(_one_job_a_file(inputs, mirrored=folder is not None))
    if destination.output is None:
        jobs = _beside_inputs(jobs, format, destination.skip_existing)
    elif folder is None and options.document and len(jobs) > 1:
        if destination.output == PIPE:
            raise ArgumentError(f"standard output takes one page, not {len(jobs)}; give -o a PDF or a folder")
        names = (numbered_page(destination.output, number + 1, len(jobs)) for number in range(len(jobs)))
        jobs = [_to_one_file([job], name, format) for job, name in zip(jobs, names, strict=True)]
    elif folder is None:
        jobs = [_to_one_file(jobs, destination.output, format)]
    elif os.path.lexists(folder) and not os.path.isdir(folder):
        raise ArgumentError(f"-o {folder} is not a folder, and does not end in {_SUFFIXES}")
    elif destination.keep_format:
        jobs = list(_under_the_same_names(jobs, folder))
    else:
        jobs = _with_own_names(jobs, folder, format, destination.skip_existing)
    if destination.masks is not None:
        jobs = with_masks(jobs, destination.masks, palette_file)
    return check_existing(jobs, destination, options, palette_file, shares_palette)


def _one_job_a_file(inputs: Sequence[Input], mirrored: bool) -> Iterator[Job]:
    """Skip symlinks to other inputs, except that a mirror has every name of its folder."""
    links = {item for item in inputs if item.data is None and os.path.islink(item.name)}
    owners = (
        {(os.path.realpath(item.name), item.page): item for item in inputs if item not in links}
        if links
        else {}
    )
    for item in inputs:
        may_repeat = item in links and item.problem is None and not (mirrored and item.in_folder)
        owner = owners.setdefault((os.path.realpath(item.name), item.page), item) if may_repeat else item
        yield Job(item, skip=None if owner is item else f"the same file as {owner.name}")


def _all_in_place(inputs: Sequence[Input], format: Format | None) -> list[Job]:
    inside = _one_job_a_file([item for item in inputs if not item.leads_out], mirrored=False)
    skip = "a link to a file outside the folder; name the link to replace that file"
    jobs = (Job(item, skip=skip) if item.leads_out else next(inside) for item in inputs)
    return [_in_place(job, format) if job.needs_work else job for job in jobs]


def _in_place(job: Job, format: Format | None) -> Job:
    if job.input.data is not None:
        raise ArgumentError("--in-place cannot replace a pipe")
    own = _own_format(job.input)
    if own is None:
        names = listed([name.upper() for name in IMAGE_FORMATS], "and")
        return replace(job, skip=f"--in-place replaces only {names}, and this file holds another format")
    if format not in (None, own):
        return replace(job, skip=f"--in-place cannot turn {own.upper()} into {format.upper()}")
    return replace(job, output=job.input.name, is_named=True, format=own)


def _to_one_file(jobs: Sequence[Job], output: str, format: Format | None) -> Job:
    named = format_of_suffix(_suffix(output))
    if _suffix(output) == ".pdf":
        raise ArgumentError("cannot write .pdf files without --document, which cleans scanned pages")
    if output != PIPE and named is None:
        raise ArgumentError(
            f"cannot write {_suffix(output)} files; end -o in {_SUFFIXES}, or in / for a folder"
        )
    if len(jobs) > 1:
        raise ArgumentError(
            f"-o {output} takes one input, not {len(jobs)}; name a folder, or join them with --animate"
        )
    if output != PIPE:
        if format not in (None, named):
            raise ArgumentError(f"-o {output} disagrees with --format {format}")
        format = named
    return replace(jobs[0], output=output, is_named=True, format=format or _usual_format(jobs[0].input))


def _beside_inputs(jobs: list[Job], format: Format | None, checks_namesakes: bool) -> list[Job]:
    if any(job.input.data is not None for job in jobs):
        raise ArgumentError("an input from a pipe has no folder to write to; give -o")
    jobs = _with_own_names(jobs, None, format, checks_namesakes)
    outputs = {identity(job.output) for job in jobs if job.output}

    def is_earlier_output(item: Input) -> bool:
        # One that was named is converted, unless its source was named too, as `*.png` does.
        marked = is_marked(item.name) and item.problem is None
        return marked and (item.in_folder or identity(item.name) in outputs)

    skip = "named like an earlier output"
    return [Job(job.input, skip=skip) if is_earlier_output(job.input) else job for job in jobs]


def _with_own_names(
    jobs: list[Job], folder: Path | None, format: Format | None, checks_namesakes: bool
) -> list[Job]:
    """Give each job an output that no other has, in a mirror under `folder` or else beside its input."""
    mark = "" if folder else OUTPUT_MARK

    def parent(item: Input) -> str:
        return os.path.dirname(os.path.join(folder, item.relative) if folder else item.name)

    @cache
    def place(parent: str) -> str:
        """The same text for every way of spelling a folder."""
        return os.path.realpath(parent) if folder else str(identity(parent or os.curdir))

    def choices(job: Job) -> NameChoices:
        item, whole = job.input, os.path.basename(job.input.relative)
        stem = os.path.splitext(whole)[0]
        distinct = stem if _suffix(whole) == f".{job.format}" else whole
        origin = folder_name(item.name.removesuffix(item.relative) + whole)
        with_origin = f"{origin}-{distinct}" if folder and item.data is None else distinct
        head, tail = f"{place(parent(item))}{os.sep}", f"{mark}.{job.format}"
        return head + stem + tail, head + distinct + tail, head + with_origin + tail

    def numbered(name: str, number: int) -> str:
        stem, suffix = os.path.splitext(name)
        return f"{stem.removesuffix(mark)}-{number}{mark}{suffix}"

    def job_for(item: Input) -> Job:
        return Job(item, format=format or _usual_format(item))

    active = [job_for(job.input) for job in jobs if job.needs_work]
    # No file may take the name of a folder that the mirror needs.
    needed = map(Path, {place(parent(job.input)) for job in active})
    reserved = {str(above) for path in needed for above in (path, *path.parents)}
    names = unique_names(active, choices, reserved, numbered)
    others: list[Job | None] = [None] * len(active)
    if checks_namesakes:
        others = namesakes(active, names, map(job_for, _other_images(jobs)), choices, numbered)

    def placed(job: Job, name: str, other: Job | None) -> Job:
        job = replace(job, output=os.path.join(parent(job.input), os.path.basename(name)))
        if other and os.path.isfile(job.target):
            # a.jpg and a.png both convert to a.png, so that file is compared, and not skipped.
            return replace(
                job, protection=f"may have been made from {other.input.name}; delete it and run again"
            )
        return job

    named = map(placed, active, names, others)
    return [next(named) if job.needs_work else job for job in jobs]


def _under_the_same_names(jobs: list[Job], folder: Path) -> Iterator[Job]:
    """Give each job its input's name and format. Links depend on names, so a contested one is a failure."""
    owners: dict[str, Input] = {}
    for job in jobs:
        item, output = job.input, os.path.join(folder, job.input.relative)
        if item.data is not None:
            raise ArgumentError("--keep-format mirrors files, and a pipe has no name to keep")
        if not job.needs_work:
            yield job
            continue
        owner = owners.setdefault(folded(item.relative), item)
        # Names that differ only in letter case are told apart by whoever keeps them in one tree.
        if owner.name.removesuffix(owner.relative) != item.name.removesuffix(item.relative):
            yield job.failing(f"{output} is the output of {owner.name}; give each its own run and folder")
        elif (kind := _image_kind(item)) and (format := format_of_suffix(f".{kind}")):
            yield replace(job, output=output, format=format)
        else:
            yield replace(job, output=output, copy="image" if kind else "bytes")


def _image_kind(item: Input) -> str | None:
    """Return the format of an image. Under an unknown suffix, a PNG may be another program's document."""
    name, kind = os.path.basename(item.name), _kind(item)
    if has_image_name(name):
        return None if kind == VIDEO else kind
    if kind in PHOTO_FORMATS:
        return None if _suffix(name) in BUNDLE_SUFFIXES else kind
    # As in a.png.bak, or a.png?v=2 from a crawler.
    may_be_image = not _suffix(name) or not IMAGE_SUFFIXES.isdisjoint(re.findall(r"\.[a-z]+", name.lower()))
    return kind if may_be_image and kind in TOLD_WITHOUT_SUFFIX else None


def _other_images(jobs: Sequence[Job]) -> Iterator[Input]:
    """Yield what an earlier run may have converted: inputs that now fail, and namesakes of named files."""
    yield from (job.input for job in jobs if job.input.problem is not None)
    stems: dict[str, set[str]] = {}
    for item in (job.input for job in jobs if not job.input.in_folder and job.input.data is None):
        stems.setdefault(os.path.dirname(item.name), set()).add(folded_stem(item.relative))
    inputs = Originals(job.input for job in jobs)
    for folder, wanted in stems.items():
        alike = (item for item in images_in(folder) if folded_stem(item.relative) in wanted)
        yield from (item for item in alike if item.name not in inputs)


def _own_format(item: Input) -> Format | None:
    """Return the input's format if we can write it. Its contents decide, unless they cannot be read."""
    format = format_of_suffix(f".{_kind(item)}")
    return format if format in IMAGE_FORMATS else None


def _usual_format(item: Input) -> Format:
    return default_format(format_of_suffix(f".{(kind := _kind(item))}") or kind)


def _kind(item: Input) -> str:
    with suppress(OSError, InputError):
        if is_sequence(item.source):
            return SEQUENCE
        if item.problem is None:
            with open(item.name, "rb") if item.data is None else item.data.open() as file:
                return identify(file)
    return _suffix(item.name)[1:]


def _suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()
