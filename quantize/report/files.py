"""Making one image's report files, and naming and writing a batch's."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from quantize.batch.inputs import PAGES_MARK, Input, Originals
from quantize.batch.naming import unique_stems
from quantize.batch.review import MARK_TEXT, remove_stale_pictures
from quantize.color.gamut import in_srgb
from quantize.display.plot import plot_png
from quantize.errors import OutputError
from quantize.options.settings import Settings
from quantize.options.values import Format
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.prepare import PreparedImage, prepare
from quantize.report.answers import Answer, dominant_answer, quality_answer
from quantize.report.index import (
    INDEX,
    Entry,
    Failed,
    Origin,
    digest,
    is_index,
    origin_of,
    read_entries,
    read_failures,
)
from quantize.report.page import Command, option_for, render_page, swatches
from quantize.report.previews import Previews, data_uri
from quantize.report.records import to_csv
from quantize.report.rendering import render
from quantize.report.sweeping import ELBOW_TITLE, Sweep, sweep_image, usable_ks
from quantize.support.storage import holds, write_output
from quantize.write.preview import thumbnail

THUMBNAIL_SIDE = 256
PICTURES_SUFFIX = ".pictures"
PLOT_SUFFIX = ".elbow.png"
LONGEST_STEM = 255 - len(PLOT_SUFFIX)  # bytes, on common file systems


class Place(NamedTuple):
    """Where in the folder an image's report goes."""

    stem: str
    origin: Origin
    recipe: str | None  # of the report that is there


@dataclass(frozen=True)
class Report:
    name: str
    page: str  # the file's name
    dominant: Answer
    needed: Answer
    sweep: Sweep
    command: str  # for the smallest file that looks right, or else the best row
    files: Mapping[str, bytes]  # by name
    pictures: Mapping[str, bytes]  # by name, if they do not fit in the page
    is_renewal: bool  # the page that is there has the same image and options, if by another path


def make_report(
    item: Input,
    place: Place,
    ks: list[int],
    format: Format | None,
    settings: Settings,
    threads: int,
    *,
    title: str,
    command: Command,
    advance: Callable[[], None],
) -> Report:
    """Sweep one image and draw its files in memory. `advance` is called as each k is done."""
    image = prepare(item.source, format, settings, threads)
    previews, stem = Previews(), place.stem
    for _ in ks[len(usable_ks(ks, image, settings)) :]:
        advance()

    def visit(k: int | None, part: PreparedImage, encoding: Encoding) -> None:
        if k:
            advance()
        previews.add(k, part, encoding)

    sweep = sweep_image(image, ks, settings, threads, visit)
    answers = dominant_answer(sweep, image, settings), quality_answer(sweep, image)
    input_bytes = image.picture.source_bytes or image.raw_bytes
    advised = None if sweep.keep_original else sweep.smallest
    entry = Entry(
        name=title,
        origin=place.origin,
        recipe=digest(place.origin.contents, ks, settings.key),
        thumbnail=data_uri(
            thumbnail(in_srgb(image.reference.pixels, image.reference.gamut).first, THUMBNAIL_SIDE)
        ),
        dominant=answers[0].headline,
        dominant_count=len(sweep.groups),
        swatches=swatches(sweep.groups),
        option=option_for(sweep.smallest_k) if advised else None,
        input_bytes=input_bytes,
        output_bytes=len(advised.data) if advised else input_bytes,
    )
    page = f"{stem}.html"
    files = {
        page: render_page(entry, answers, image, sweep, previews, stem + PICTURES_SUFFIX, settings, command),
        stem + PLOT_SUFFIX: plot_png(sweep.chart(), ELBOW_TITLE),
        f"{stem}.csv": to_csv(sweep),
    }
    pictures = {} if previews.is_inline else {name: each.data for name, each in previews.pictures.items()}
    line = command.line(sweep.smallest_k if sweep.smallest else sweep.recommended.k)
    return Report(title, page, *answers, sweep, line, files, pictures, entry.recipe == place.recipe)


def place_reports(inputs: Sequence[Input], folder: Path) -> dict[Input, Place]:
    """Return the images to report on, without an earlier run's plots, each with its place.

    An image that the folder already has a report on keeps that stem, and no other takes it.
    """

    def is_earlier_plot(item: Input) -> bool:
        page = item.name.removesuffix(PLOT_SUFFIX) + ".html"
        return item.in_folder and item.name.endswith(PLOT_SUFFIX) and os.path.isfile(page)

    entries = read_entries(folder)
    origins = {item: origin_of(item, folder) for item in inputs if not is_earlier_plot(item)}
    stems: dict[Input, str] = {}
    for sign in range(len(Origin._fields)):  # the same place counts before the same contents
        taken = set(stems.values())
        free = {entry.origin[sign]: stem for stem, entry in entries.items() if stem not in taken}
        for item, origin in origins.items():
            if item not in stems and origin[sign] in free:
                stems[item] = free.pop(origin[sign])
    fresh = unique_stems([item for item in origins if item not in stems], reserved=[INDEX, *entries])
    return {
        item: Place(stems[item], origin, entries[stems[item]].recipe)
        if item in stems
        else Place(_shortened(fresh[item]), origin, None)
        for item, origin in origins.items()
    }


def write_report(folder: Path, report: Report, originals: Originals, force: bool) -> bool:
    """Write all of a report's files or, if one is in the way, none. Return whether any changed."""
    files = {
        folder / name: (data, force or (report.is_renewal and name == report.page))
        for name, data in report.files.items()
        if force or not holds(folder / name, data)
    }
    beside = folder / (report.page.removesuffix(".html") + PICTURES_SUFFIX)
    if report.pictures and beside.is_symlink():
        raise OutputError(f"{beside} is a link, and nothing is written through one; remove it")
    pictures = {PAGES_MARK: MARK_TEXT, **report.pictures} if report.pictures else {}
    files = {
        beside / name: (data, True) for name, data in pictures.items() if not holds(beside / name, data)
    } | files
    for dry_run in (True, False):
        for path, (data, replaces) in files.items():
            originals.protect(path)
            write_output(path, data, force=replaces, dry_run=dry_run)
    if (beside / PAGES_MARK).is_file() and not beside.is_symlink():
        remove_stale_pictures(beside, pictures)
        with suppress(OSError):
            if not pictures:
                (beside / PAGES_MARK).unlink()
                beside.rmdir()
    return bool(files)


def write_index(
    folder: Path, failures: Sequence[Failed], tried: Collection[Origin], originals: Originals, force: bool
) -> Path | None:
    """List every report in the folder, if it has any, and every image whose last try failed."""
    path, entries = folder / f"{INDEX}.html", read_entries(folder)
    if not entries:
        return None
    earlier = [each for each in read_failures(path) if not any(map(each.origin.is_like, tried))]
    page = render(
        "index.html",
        pages=sorted(entries.items(), key=lambda pair: pair[1].name),
        entries=list(entries.values()),
        failures=sorted([*earlier, *failures]),
    )
    originals.protect(path)
    write_output(path, page, force=force or is_index(path))
    return path


def _shortened(stem: str) -> str:
    encoded = os.fsencode(stem)
    if len(encoded) <= LONGEST_STEM:
        return stem
    tag = f"-{zlib.crc32(encoded):08x}"
    return encoded[: LONGEST_STEM - len(tag)].decode(errors="ignore") + tag
