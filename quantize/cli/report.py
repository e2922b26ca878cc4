"""The `report` command."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from quantize.cli.command import Command
from quantize.cli.options import KMEANS, RUNNING, shared_options, to_options
from quantize.cli.shell import quoted
from quantize.cli.terminal import Console, printable
from quantize.errors import ArgumentError
from quantize.options.table import SweepKeywords
from quantize.options.values import MAX_COLORS, CompressedFormat

if TYPE_CHECKING:
    from quantize.batch.inputs import Input
    from quantize.report.files import Report

# Options of this command that have no bearing on the file that `convert -k K` writes.
NOT_COPIED = ("select", "jobs")
TEXT_WIDTH = 80


def parse_ks(text: str) -> list[int]:
    """Return the numbers in a list such as 1-16,32,64."""
    ks: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,3})\s*(?:-\s*(\d{1,3})\s*)?", part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= MAX_COLORS:
            raise ValueError(
                f"{part!r} is not a number or a rising range, such as 2-16, from 1 to {MAX_COLORS}"
            )
        ks += range(first, last + 1)
    return ks


@click.command(
    cls=Command,
    examples=[
        ("quantize report photo.jpg", "Write quantize-report/photo.html"),
        ("quantize report photos/ -o pages/", "Write a page for each image, and an index"),
        (
            "quantize report logo.png -k 2-8,16 --dither none",
            "Try other numbers of colours, without a dither",
        ),
    ],
    groups={
        "Everyday options": "--output --colors --format --force",
        "How each file is made": "--effort --lossy --dither --dither-strength --lock --metadata --srgb",
        "Input": "--exclude --crop --resize --fit --filter --background --max-pixels",
        **KMEANS,
        "Running": RUNNING,
    },
)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, readable=False),
    default="quantize-report",
    metavar="DIR",
    help="Write to this folder. Default: quantize-report.",
)
@click.option(
    "--format",
    type=click.Choice(get_args(CompressedFormat), case_sensitive=False),
    metavar="FORMAT",
    help="Measure png, gif or webp. Default: to suit the input.",
)
@click.option(
    "-k",
    "--colors",
    "ks",
    type=parse_ks,
    metavar="LIST",
    help="Try these numbers of colours. Default: 1-16,24,32,48,64,128,256.",
)
@shared_options(SweepKeywords, without=["format", "bits"])
def report(
    inputs: tuple[str, ...],
    output: str,
    ks: list[int] | None,
    force: bool,
    exclude: tuple[str, ...],
    as_json: bool,
    quiet: bool,
    **values: Any,
) -> int:
    """Show how many colours each image has and needs, on a web page.

    An INPUT is an image, a folder of images, a video, or - for standard input.
    """
    # Imported here, so that the help needs no NumPy.
    from quantize.batch.destination import checked_folder
    from quantize.batch.failure import Failure
    from quantize.batch.globs import Globs
    from quantize.batch.inputs import PIPE, Originals, Search
    from quantize.batch.runner import run_each
    from quantize.options.resolving import resolve
    from quantize.report.files import make_report, place_reports, write_index, write_report
    from quantize.report.index import Failed
    from quantize.report.page import Command as Line
    from quantize.report.sweeping import DEFAULT_KS, checked_ks
    from quantize.support.storage import clear_leftovers

    if output in ("", PIPE):
        raise ArgumentError("a report is several files, so --output must name a folder")
    options, folder = to_options(**values), checked_folder("-o", output)
    tried = checked_ks(ks or DEFAULT_KS, options.lock)
    settings = resolve(options)
    console = Console(as_json=as_json, quiet=quiet)
    places = place_reports(console.find_inputs(inputs, Search(Globs(exclude), (folder,))), folder)
    originals = Originals(places)
    clear_leftovers(folder)

    def work(item: Input, threads: int) -> tuple[Report, bool]:
        title, command = printable(item.name), Line(*_convert_command(item, values))
        made = make_report(
            item,
            places[item],
            tried,
            options.format,
            settings,
            threads,
            title=title,
            command=command,
            advance=console.advance,
        )
        return made, write_report(folder, made, originals, force)

    failures = []
    with console.progress(len(places) * len(tried), unit="k"):
        for item, outcome in run_each(work, list(places), options.threads, options.max_pixels):
            if isinstance(outcome, Failure):
                console.failure(item.name, outcome.reason, page=None)
                failures.append(Failed(printable(item.name), printable(outcome.reason), places[item].origin))
            else:
                _show(console, item, *outcome, folder)
    if index := write_index(folder, failures, [place.origin for place in places.values()], originals, force):
        console.say(f"Index: {printable(index)}")
    return console.status


def _convert_command(item: Input, values: Mapping[str, Any]) -> tuple[str, str]:
    """Return what stands before and after `-k K` in the `convert` command that gives a row's file."""
    words = []
    for name, value in sorted(values.items()):
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif name not in NOT_COPIED and value is not None and value is not False:
            for each in value if isinstance(value, tuple) else [value]:
                words += [flag, quoted(str(each).removesuffix(".0"))]
    if item.data is not None:
        return "quantize convert - ", " ".join(["", *words, "< INPUT > OUTPUT"])
    path = os.path.join(os.curdir, item.name) if item.name.startswith("-") else item.name
    # People try one k after another, and each writes the same file.
    return f"quantize convert {quoted(path)} ", " ".join(["", *words, "--force"])


def _show(console: Console, item: Input, made: Report, written: bool, folder: Path) -> None:
    from quantize.palette.files.text_writers import color_records
    from quantize.report.records import record

    sweep = made.sweep
    summary = {
        "input": item.name,
        "page": str(folder / made.page),
        "status": "written" if written else "skipped",
        **({} if written else {"reason": "the report is up to date"}),
        "chosen": sweep.chosen,
        "doubts": {
            method.replace("-", "_"): choice.doubt for method, choice in sweep.choices.items() if choice.doubt
        },
        "dominant": sweep.dominant,
        "groups": color_records(sweep.groups),
        "recommended": sweep.recommended.k,
        "looks_right": sweep.looks_right,
        "smallest": sweep.smallest
        and {
            "k": sweep.smallest_k,
            "bytes": len(sweep.smallest.data),
            "colors": sweep.smallest.colors,
            "ssimulacra2": sweep.smallest.ssimulacra2,
        },
        "keep_original": sweep.keep_original,
        "command": made.command,
        "rows": [record(row) for row in sweep],
    }
    lines = [f"{made.name} -> {printable(folder / made.page)}", *_table(made)]
    lines += [*["Figures with ~ are estimates from a sample."] * any(row.is_estimate for row in sweep), ""]
    for question, answer in (
        ("Dominant colours", made.dominant),
        ("Smallest file that looks right", made.needed),
    ):
        text = f"{question}: {answer.headline[0].lower()}{answer.headline[1:]}. {' '.join(answer.sentences)}"
        lines.append(click.wrap_text(text, TEXT_WIDTH, subsequent_indent="  "))
    if sweep.smallest or not sweep.recommended.kept:
        lines += ["", *["If you need a new file anyway:"] * sweep.keep_original, f"  {made.command}"]
    console.result(summary, "\n".join([*lines, ""]))


def _table(made: Report) -> Iterator[str]:
    from quantize.display.figures import COLUMNS

    cells = [["k", *(column.title for column in COLUMNS)]]
    cells += [[str(row.k), *(column.text(row) for column in COLUMNS)] for row in made.sweep]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line, words in zip(cells, [[], *(made.sweep.marks(row) for row in made.sweep)], strict=True):
        figures = "  ".join(map(str.rjust, line, widths))
        yield f"{figures}  < {', '.join(words)}" if words else figures
