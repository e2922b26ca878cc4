"""The page of one image."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, NamedTuple

from quantize.display import figures
from quantize.errors import ArgumentError
from quantize.model import Palette
from quantize.options.settings import Settings
from quantize.palette.files.save import encode_palette
from quantize.pipeline.prepare import PreparedImage
from quantize.report import charts
from quantize.report.answers import BASES, Answer, doubts
from quantize.report.cloud import color_cloud
from quantize.report.index import Entry
from quantize.report.previews import Previews, data_uri
from quantize.report.rendering import link, render
from quantize.report.sweeping import LOOKS_RIGHT, Row, Sweep

ROW_DOWNLOADS = ("hex", "gpl", "css")
GROUP_DOWNLOADS = (*ROW_DOWNLOADS, "json", "csv", "svg")
CLOUD_CENTRES = 8  # when no method chose a number


class Command(NamedTuple):
    """What stands before and after the option that picks a file, in the line that makes it."""

    head: str
    tail: str

    def line(self, k: int | None) -> str:
        return f"{self.head}{option_for(k)}{self.tail}"


def option_for(k: int | None) -> str:
    """Return the option for a row, or with None for the searched file."""
    return f"-k {k}" if k else f"--quality {LOOKS_RIGHT}"


def swatches(palette: Palette) -> list[tuple[str, float]]:
    shown = _shown(palette)
    return [(text, float(f"{share:.4g}")) for text, share in zip(shown.hex, shown.shares or (), strict=True)]


def render_page(
    entry: Entry,
    answers: tuple[Answer, Answer],
    image: PreparedImage,
    sweep: Sweep,
    previews: Previews,
    folder: str,
    settings: Settings,
    command: Command,
) -> bytes:
    """Return one image's page. `folder` is the name of that for its pictures, if they do not fit in it."""
    title = os.path.splitext(os.path.basename(entry.name))[0]

    def file(k: int | None, values: object, palette: Palette, marks: list[str]) -> dict[str, Any]:
        return {
            "k": k,
            "option": option_for(k),
            "command": command.line(k),
            "marks": marks,
            "is_sample": isinstance(values, Row) and values.is_estimate,
            "figures": {column.field: column.text(values) for column in figures.COLUMNS},
            "palette": _palette(palette, title, f"{title}-{k or len(palette)}", ROW_DOWNLOADS),
            "comparison": previews.comparisons[k]._asdict(),
        }

    searched, visible = None, image.histogram.visible
    if (best := sweep.smallest) and not sweep.smallest_k:
        values = {column.field: getattr(best, column.field, None) for column in figures.COLUMNS}
        searched = file(
            None,
            SimpleNamespace(**values | {"bytes": len(best.data)}),
            best.palette,
            ["recommended"] * (not sweep.keep_original),
        )
        searched["colors"] = best.colors
    data = {
        "groups": _palette(sweep.groups, title, title, GROUP_DOWNLOADS),
        "rows": [file(row.k, row, row.palette, sweep.marks(row)) for row in sweep],
        "searched": searched,
        "folder": link(folder),
        "pictures": {name: data_uri(each) for name, each in sorted(previews.pictures.items())}
        if previews.is_inline
        else {},
        "cloud": color_cloud(visible, len(sweep.groups) or CLOUD_CENTRES, settings.fitting)
        if len(visible)
        else None,
    }
    return render(
        "page.html",
        entry=entry,
        dominant=answers[0],
        needed=answers[1],
        basis=BASES[sweep.basis],
        image=image,
        picture=image.picture,
        sweep=sweep,
        space=settings.fitting.distance.space,
        command=command,
        data=data,
        doubts=doubts,
        size_chart=charts.size_chart(sweep),
        gap_rule=charts.gap_rule_chart(sweep.choices["gap"]) if sweep.choices else None,
    )


def _shown(palette: Palette) -> Palette:
    """Return the colours that show, the largest share first, and then the clear entry."""
    entries = zip(palette.colors, palette.shares or (), strict=True)
    shown = sorted((pair for pair in entries if pair[1] or not pair[0][3]), key=lambda pair: -pair[1])
    return Palette(tuple(color for color, _ in shown), tuple(share for _, share in shown))


def _palette(palette: Palette, title: str, stem: str, formats: Sequence[str]) -> dict[str, Any]:
    """Return the swatches, and the text of the files that `quantize palette` would write of them."""
    files = {}
    for format in formats if len(shown := _shown(palette)) else ():
        with suppress(ArgumentError):  # the format has no transparency
            files[format] = encode_palette(shown, format, title).decode()
    return {"swatches": swatches(palette), "stem": stem, "files": files}
