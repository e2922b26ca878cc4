"""Filling the templates."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from quantize import __version__
from quantize.convert.prepare import PreparedImage
from quantize.model import Palette
from quantize.report import charts, figures
from quantize.report.answers import Answer, doubts
from quantize.report.cloud import color_cloud
from quantize.report.previews import Previews
from quantize.settings import Settings
from quantize.sweeping import Sweep

CLOUD_CENTRES = 8  # when no method chose a number


@dataclass(frozen=True)
class Entry:
    """What the index shows of one image. It holds no rows, so that a long batch stays small."""

    name: str
    page: str  # the file's name
    thumbnail: str
    dominant: Answer
    needed: Answer
    swatches: list[tuple[str, float]]
    input_bytes: int
    output_bytes: int


def swatches(palette: Palette) -> list[tuple[str, float]]:
    """Return the colours that show, each with its share, largest first."""
    pairs = zip(palette.hex, palette.shares or (), strict=True)
    return sorted(
        ((color, float(f"{share:.4g}")) for color, share in pairs if share), key=lambda pair: -pair[1]
    )


def render_page(
    entry: Entry,
    image: PreparedImage,
    sweep: Sweep,
    previews: Previews,
    settings: Settings,
    command: tuple[str, str],
) -> bytes:
    """Return one image's page. `command` is what stands before and after the k in the line to copy."""
    views = list(dict.fromkeys([previews.original, *filter(None, (previews.by_k[row.k] for row in sweep))]))
    visible = image.histogram.visible
    centres = len(entry.swatches) or CLOUD_CENTRES
    data = {
        "command": command,
        "views": [vars(view) for view in views],
        "rows": [
            {
                "k": row.k,
                "view": views.index(previews.by_k[row.k] or previews.original),
                "marks": figures.marks(sweep, row),
                "figures": {column.field: column.text(row) for column in figures.COLUMNS},
                "swatches": swatches(row.palette),
            }
            for row in sweep
        ],
        "cloud": color_cloud(visible, centres, settings.stages.fitting) if len(visible) else None,
    }
    return _render(
        "page.html",
        entry=entry,
        image=image,
        picture=image.picture,
        sweep=sweep,
        space=settings.stages.fitting.distance.space,
        command=command,
        data=data,
        elbow=charts.elbow_chart(sweep),
        size_chart=charts.size_chart(sweep),
        score_charts={
            method: charts.score_chart(c) for method, c in sweep.choices.items() if method != "elbow"
        },
    )


def render_index(entries: Sequence[Entry], failures: Sequence[tuple[str, str]]) -> bytes:
    return _render("index.html", entries=entries, failures=failures)


def _render(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(values).encode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("quantize.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(size=figures.size_text, colours=figures.colours, doubts=doubts)
    environment.filters["link"] = lambda name: quote(os.fsencode(name), safe="")
    environment.globals.update(
        version=__version__,
        columns=figures.COLUMNS,
        marks=figures.marks,
    )
    return environment
