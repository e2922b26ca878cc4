"""The separations of `convert --masks`: their names, and their files."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from quantize.arrays import words
from quantize.batch.destination import Job, Masks, checked_folder
from quantize.batch.inputs import OUTPUT_MARK, PIPE
from quantize.batch.naming import NameChoices, folded, folder_name, unique_names
from quantize.errors import OutputError
from quantize.model import Palette
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.prepare import PreparedImage
from quantize.result import Result
from quantize.write.masks import encode_mask, is_mask

MASK_NAME = re.compile(r"(?P<stem>.*)-[0-9]{1,3}-[0-9a-f]{6}([0-9a-f]{2})?\.png", re.DOTALL)


def mask_names(stem: str, palette: Palette) -> list[str]:
    digits = len(str(len(palette)))
    return [f"{stem}-{number:0{digits}}-{text[1:]}.png" for number, text in enumerate(palette.hex, 1)]


def with_masks(jobs: Sequence[Job], root: str, palette_file: str | None) -> list[Job]:
    """Give each image a name under `root` that no other has, at the depth at which it was found."""
    checked_folder("--masks", root)

    def choices(job: Job) -> NameChoices:
        whole = os.path.basename(job.input.relative if job.output == PIPE else str(job.output))
        stem, suffix = os.path.splitext(whole)
        stem = stem.removesuffix(OUTPUT_MARK)
        head = os.path.join(root, os.path.dirname(job.input.relative), "")
        return head + stem, head + stem + suffix, f"{head}{folder_name(job.input.name)}-{stem}"

    existing = cache(masks_in)
    files = filter(None, [palette_file, *(name for job in jobs for name in (job.input.name, job.output))])
    # A mask's whole name is known only with its colour, so whatever has such a name is in the way.
    in_the_way = {
        folded(os.path.join(os.path.dirname(real), match["stem"])): name
        for name in files
        if (match := MASK_NAME.fullmatch(folded(os.path.basename(real := os.path.realpath(name)))))
    }

    def placed(job: Job, name: str) -> Job:
        folder, stem = os.path.split(name)
        if other := in_the_way.get(folded(os.path.join(os.path.realpath(folder), stem))):
            return job.failing(f"{other} is named like one of its masks; choose another folder for --masks")
        return replace(job, masks=Masks(folder, stem, tuple(existing(folder).get(stem, ()))))

    active = [job for job in jobs if job.needs_work and job.is_converted]
    named = map(placed, active, unique_names(active, choices, (), lambda name, number: f"{name}-{number}"))
    return [next(named) if job.needs_work and job.is_converted else job for job in jobs]


def masks_in(folder: str) -> dict[str, list[str]]:
    """Return the names of the masks in a folder, by their stem."""
    found: dict[str, list[str]] = {}
    with suppress(OSError):
        for match in filter(None, map(MASK_NAME.fullmatch, sorted(os.listdir(folder)))):
            if is_mask(os.path.join(folder, match[0])):
                found.setdefault(match["stem"], []).append(match[0])
    return found


def mask_files(masks: Masks, image: PreparedImage, written: Encoding, result: Result) -> dict[str, bytes]:
    """Return a file for each entry that can be seen in the written image, by its name."""
    palette = result.palette
    if not palette:
        raise OutputError(
            f"the original would be kept, and its {result.colors} colours get no masks; give -k"
        )
    pixels, files = words(written.shown(image).first), {}
    for index, name in enumerate(mask_names(masks.stem, palette)):
        alpha = palette[index][3]
        is_first = palette.colors.index(palette[index]) == index
        if alpha and is_first and (inked := pixels == words(palette.array)[index]).any():
            files[name] = encode_mask([inked * np.uint8(alpha)], image.picture)
    return files
