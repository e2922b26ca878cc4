"""From a source to a result."""

from __future__ import annotations

from pathlib import Path

from quantize.options.settings import Settings
from quantize.options.values import Format
from quantize.pipeline.candidates import Candidates
from quantize.pipeline.choose import Chosen, check_editable, choose
from quantize.pipeline.measure import measure
from quantize.pipeline.prepare import prepare
from quantize.pipeline.search import search
from quantize.read.decode import Source
from quantize.result import Result


def convert_source(
    source: Source, format: Format | None, settings: Settings, threads: int, name: str
) -> Result:
    """Without a `format`, the source's own is written if it can be. `name` is a path, for a header."""
    image = prepare(source, format, settings, threads, None, Path(name).stem)
    return measure(image, best_file(Candidates(image, settings, threads)), settings, threads)


def best_file(candidates: Candidates) -> Chosen:
    image, goal = candidates.image, candidates.settings.goal
    check_editable(image, goal)
    return choose(image, goal, candidates.original, search(candidates))
