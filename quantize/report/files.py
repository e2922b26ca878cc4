"""Making one image's report files, and naming and writing a batch's."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from quantize.arrays import Bytes
from quantize.batch.inputs import Input, Originals
from quantize.batch.naming import unique_stems
from quantize.color.gamut import in_srgb
from quantize.display.plot import plot_png
from quantize.model import Palette
from quantize.options.settings import Settings
from quantize.options.values import Format
from quantize.pipeline.prepare import prepare
from quantize.report.answers import Answer, dominant_answer, quality_answer
from quantize.report.index import INDEX, Entry, is_index, read_entries, source_key
from quantize.report.page import render_index, render_page, swatches
from quantize.report.previews import Previews, thumbnail
from quantize.report.records import to_csv
from quantize.report.sweeping import ELBOW_TITLE, Row, Sweep, sweep_image, usable_ks
from quantize.support.storage import write_output

PLOT_SUFFIX = ".elbow.png"
LONGEST_STEM = 255 - len(PLOT_SUFFIX)  # bytes, on common file systems


@dataclass(frozen=True)
class Report:
    name: str
    page: str  # the file's name
    dominant: Answer
    needed: Answer
    sweep: Sweep
    command: str  # with the recommended k
    files: Mapping[str, bytes]  # by name


def make_report(
    item: Input,
    folder: Path,
    stem: str,
    ks: list[int],
    format: Format | None,
    settings: Settings,
    threads: int,
    *,
    title: str,
    command: tuple[str, str],
    advance: Callable[[], None],
) -> Report:
    """Sweep one image and draw its files in memory. `advance` is called as each k is done."""
    image = prepare(item.source, format, settings, threads)
    first_frame = in_srgb(image.reference.pixels, image.reference.gamut).first
    usable = usable_ks(ks, image, settings)
    previews = Previews(first_frame, usable)
    for _ in ks[len(usable) :]:
        advance()

    def visit(row: Row, pixels: Bytes) -> None:
        if row.psnr is not None:
            previews.add(row.k, pixels)
        advance()

    sweep = sweep_image(image, ks, settings, threads, visit)
    answers = dominant_answer(sweep, image, settings), quality_answer(sweep, image, settings)
    entry = Entry(
        name=title,
        source=source_key(item, folder),
        thumbnail=thumbnail(first_frame),
        dominant=answers[0].headline,
        dominant_count=len(sweep.groups),
        advice=answers[1].headline,
        swatches=swatches(next((row.palette for row in sweep if row.k == sweep.dominant), Palette(()))),
        k=sweep.recommended.k,
        input_bytes=image.picture.source_bytes or image.raw_bytes,
        output_bytes=sweep.recommended.bytes,
        falls_short=not (sweep.looks_right or sweep.recommended.kept),
        keep_original=sweep.keep_original,
    )
    page = f"{stem}.html"
    files = {
        page: render_page(entry, answers, image, sweep, previews, settings, command),
        stem + PLOT_SUFFIX: plot_png(sweep.chart(), ELBOW_TITLE),
        f"{stem}.csv": to_csv(sweep),
    }
    return Report(title, page, *answers, sweep, str(sweep.recommended.k).join(command), files)


def name_reports(inputs: Sequence[Input], folder: Path) -> dict[Input, str]:
    """Return the images to report on, without an earlier run's plots, each with its files' stem.

    An image that the folder already has a report on keeps that stem, and no other takes it.
    """

    def is_earlier_plot(item: Input) -> bool:
        page = item.name.removesuffix(PLOT_SUFFIX) + ".html"
        return item.in_folder and item.name.endswith(PLOT_SUFFIX) and os.path.isfile(page)

    entries = read_entries(folder)
    earlier = {entry.source: stem for stem, entry in entries.items()}
    stems = {item: earlier.get(source_key(item, folder)) for item in inputs if not is_earlier_plot(item)}
    fresh = unique_stems([item for item in stems if not stems[item]], reserved=[INDEX, *entries])
    return {item: stem or _shortened(fresh[item]) for item, stem in stems.items()}


def write_index(folder: Path, failures: Sequence[tuple[str, str]], originals: Originals, force: bool) -> Path:
    """List every report in the folder. An earlier index holds nothing that the pages do not."""
    path = folder / f"{INDEX}.html"
    write_files(
        folder, {path.name: render_index(read_entries(folder), failures)}, originals, force or is_index(path)
    )
    return path


def write_files(folder: Path, files: Mapping[str, bytes], originals: Originals, force: bool) -> bool:
    """Write all of `files` or, if one is in the way, none. Return whether any was not yet there."""
    for name, data in files.items():
        originals.protect(folder / name)
        write_output(folder / name, data, force=force, dry_run=True)
    written = [write_output(folder / name, data, force=force) for name, data in files.items()]
    return any(written)


def _shortened(stem: str) -> str:
    encoded = os.fsencode(stem)
    if len(encoded) <= LONGEST_STEM:
        return stem
    tag = f"-{zlib.crc32(encoded):08x}"
    return encoded[: LONGEST_STEM - len(tag)].decode(errors="ignore") + tag
