"""Filling the templates."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from quantize import __version__
from quantize.display import figures
from quantize.model import Palette
from quantize.options.settings import Settings
from quantize.pipeline.prepare import PreparedImage
from quantize.report import charts
from quantize.report.answers import BASES, Answer, doubts
from quantize.report.cloud import color_cloud
from quantize.report.index import Entry
from quantize.report.previews import ORIGINAL, Previews
from quantize.report.sweeping import Sweep

CLOUD_CENTRES = 8  # when no method chose a number


def swatches(palette: Palette) -> list[tuple[str, float]]:
    """Return the colours that show, each with its share, largest first; then the clear entry."""
    entries = zip(palette.hex, palette.shares or (), palette.colors, strict=True)
    shown = ((text, float(f"{share:.4g}")) for text, share, color in entries if share or not color[3])
    return sorted(shown, key=lambda pair: -pair[1])


def render_page(
    entry: Entry,
    answers: tuple[Answer, Answer],
    image: PreparedImage,
    sweep: Sweep,
    previews: Previews,
    settings: Settings,
    command: tuple[str, str],
) -> bytes:
    """Return one image's page. `command` is what stands before and after the k in the line to copy."""
    by_k = previews.views()
    views = list(dict.fromkeys(by_k.values()))
    visible = image.histogram.visible
    centres = len(sweep.groups) or CLOUD_CENTRES
    data = {
        "name": os.path.splitext(os.path.basename(entry.name))[0],
        "command": command,
        "dominant": sweep.dominant,
        "views": [vars(view) for view in views],
        "rows": [
            {
                "k": row.k,
                "view": views.index(by_k.get(row.k, by_k[ORIGINAL])),
                "marks": sweep.marks(row),
                "figures": {column.field: column.text(row) for column in figures.COLUMNS},
                "swatches": swatches(row.palette),
            }
            for row in sweep
        ],
        "cloud": color_cloud(visible, centres, settings.fitting) if len(visible) else None,
    }
    return _render(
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
        size_chart=charts.size_chart(sweep),
        gap_rule=charts.gap_rule_chart(sweep.choices["gap"]) if sweep.choices else None,
    )


def render_index(entries: Mapping[str, Entry], failures: Sequence[tuple[str, str]]) -> bytes:
    """`entries` are by the stems of their pages."""
    pages = sorted(entries.items(), key=lambda pair: pair[1].name)
    return _render("index.html", pages=pages, entries=list(entries.values()), failures=failures)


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
        change=figures.change_text,
        vars=vars,
    )
    return environment
