"""From a source to a result."""

from __future__ import annotations

from pathlib import Path

from quantize.model import Palette
from quantize.options.settings import Settings
from quantize.options.values import Format
from quantize.pipeline.choose import Chosen, choose, unreduced
from quantize.pipeline.measure import measure
from quantize.pipeline.planning import make_plan
from quantize.pipeline.prepare import PreparedImage, prepare
from quantize.pipeline.search import search
from quantize.read.decode import Source
from quantize.result import Result


def convert_source(
    source: Source, format: Format | None, settings: Settings, threads: int, name: str
) -> Result:
    """Convert an image, without a `format` to its own if that is written. `name` is for a C header."""
    image = prepare(source, format, settings, threads, None, Path(name).stem)
    return measure(image, best_file(image, settings, threads), settings, threads)


def best_file(
    image: PreparedImage,
    settings: Settings,
    threads: int,
    colors: int | None = None,
    ordered: dict[int, Palette] | None = None,
) -> Chosen:
    """Return the file for an image. The rows of a sweep give their `colors`, and share `ordered`."""
    plan = make_plan(image, settings, colors)
    if plan.guards.why_kept:
        return unreduced(image, plan, settings, plan.guards.why_kept, threads)
    return choose(
        image, plan, settings, search(image, plan, threads, {} if ordered is None else ordered), threads
    )
