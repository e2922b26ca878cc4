"""Making one image's report files, and naming and writing a batch's."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from quantize.batch.inputs import Input, Originals
from quantize.batch.naming import unique_stems
from quantize.color.gamut import in_srgb
from quantize.convert.prepare import prepare
from quantize.model import Bytes
from quantize.options import Format
from quantize.report.answers import dominant_answer, quality_answer
from quantize.report.charts import elbow_chart
from quantize.report.figures import to_csv
from quantize.report.page import Entry, render_page, swatches
from quantize.report.plot import plot_png
from quantize.report.previews import Previews, thumbnail
from quantize.settings import Settings
from quantize.storage import write_output
from quantize.sweeping import Row, Sweep, sweep_image

INDEX = "index"
PLOT_SUFFIX = ".elbow.png"
LONGEST_STEM = 255 - len(PLOT_SUFFIX)  # bytes, on common file systems


@dataclass(frozen=True)
class Report:
    entry: Entry
    sweep: Sweep
    command: str  # with the recommended k
    files: Mapping[str, bytes]  # by name


def make_report(
    item: Input,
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
    previews = Previews(first_frame, ks)

    def visit(row: Row, pixels: Bytes) -> None:
        previews.add(row, pixels)
        advance()

    sweep = sweep_image(image, ks, settings, threads, visit)
    entry = Entry(
        name=title,
        page=f"{stem}.html",
        thumbnail=thumbnail(first_frame),
        dominant=dominant_answer(sweep, image, settings),
        needed=quality_answer(sweep, image, settings),
        swatches=swatches(sweep.groups),
        input_bytes=image.picture.source_bytes or image.raw_bytes,
        output_bytes=sweep.recommended.bytes,
    )
    files = {
        entry.page: render_page(entry, image, sweep, previews, settings, command),
        stem + PLOT_SUFFIX: plot_png(
            elbow_chart(sweep), "Within-cluster sum of squares by number of colours"
        ),
        f"{stem}.csv": to_csv(sweep),
    }
    return Report(entry, sweep, str(sweep.recommended.k).join(command), files)


def name_reports(inputs: Sequence[Input]) -> dict[Input, str]:
    """Return the images to report on, without an earlier run's plots, each with its files' stem."""

    def is_earlier_plot(item: Input) -> bool:
        page = item.name.removesuffix(PLOT_SUFFIX) + ".html"
        return item.in_folder and item.name.endswith(PLOT_SUFFIX) and os.path.isfile(page)

    images = [item for item in inputs if not is_earlier_plot(item)]
    return {item: _shortened(stem) for item, stem in unique_stems(images, reserved=[INDEX]).items()}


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
