"""From a source to a result."""

from __future__ import annotations

from quantize.convert.candidates import Candidates
from quantize.convert.choose import Choice, check_editable, choose
from quantize.convert.measure import measure
from quantize.convert.prepare import PreparedImage, prepare
from quantize.convert.search import search
from quantize.model import Result
from quantize.options import Format
from quantize.read.decode import Source
from quantize.settings import Settings
from quantize.stream import Progress


def convert_source(
    source: Source, format: Format | None, settings: Settings, threads: int, progress: Progress | None = None
) -> Result:
    """Without a `format`, the source's own is written if it can be."""
    image = prepare(source, format, settings, threads, progress)
    return measure(image, best_file(image, settings, threads), settings, threads)


def best_file(image: PreparedImage, settings: Settings, threads: int) -> Choice:
    check_editable(image, settings.goal)
    candidates = Candidates(image, settings, threads)
    return choose(image, settings.goal, candidates.original, search(candidates))
