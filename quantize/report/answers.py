"""The report's two answers in plain words, for the page and for the terminal."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from quantize.cluster.selection import DOUBTS, METHOD_NAMES, Choice
from quantize.display.figures import change_text, colours, score_text, size_text
from quantize.options.resolving import usual_lossy
from quantize.options.settings import Settings
from quantize.options.values import MAX_COLORS, listed
from quantize.palette.auto_k import MOST_DOMINANT, Basis
from quantize.pipeline.prepare import PreparedImage
from quantize.report.sweeping import LOOKS_RIGHT, UNNOTICED_DELTA_E, Row, Sweep

BASES: dict[Basis, str] = {
    "sample": "a sample of the visible pixels",
    "flat": "the colours of flat areas only",
    "inks": "the inks only, without the fringes between them",
}
LOOKS_GOOD, LOOKS_THE_SAME = 70, 90  # SSIMULACRA2's high quality and visually lossless


@dataclass(frozen=True)
class Answer:
    headline: str
    sentences: list[str]


def dominant_answer(sweep: Sweep, image: PreparedImage, settings: Settings) -> Answer:
    visible = len(image.histogram.visible)
    if visible == 0:
        return Answer("None", ["Every pixel is transparent."])
    if sweep.dominant is None:
        return Answer("Not measured", [f"That takes at least three values of k from 1 to {MOST_DOMINANT}."])
    count, select = len(sweep.groups), settings.fitting.select
    clear, choice = int(image.histogram.has_clear), sweep.choices[select]
    agreed = {other.k for other in sweep.choices.values()} == {choice.k}
    if count == visible:
        sentences = [f"The image has exactly {colours(visible)}."]
    elif agreed:
        sentences = [f"All four methods choose k = {choice.k}."]
    else:
        passed_over = f", passing over k = {choice.k}" * (choice.k == 1 + clear < sweep.dominant)
        sentences = [f"By the {METHOD_NAMES[select]} method{passed_over}."]
    if sweep.basis != "sample":
        sentences.append(f"This counts {BASES[sweep.basis]}.")
    if not agreed:
        each = ", ".join(f"{METHOD_NAMES[method]} k = {c.k}" for method, c in sweep.choices.items())
        advice = "" if count == visible else ", as is usual when colours blend, so take it as a guide"
        sentences.append(f"The four methods disagree ({each}){advice}.")
    sentences += doubts(sweep.choices.values())
    if count != visible and len(choice.ks) < choice.ks[-1] - clear:
        sentences.append("Only the values of k that were asked for took part.")
    if settings.fitting.lock and choice.k < sweep.dominant == sweep[0].k:
        sentences.append(f"The locked colours need k = {sweep.dominant}.")
    elif count + clear != sweep.dominant:
        sentences.append(f"Of the entries at k = {sweep.dominant}, the picture shows {count}.")
    elif clear:
        sentences.append(f"Transparency takes one more entry, so this is k = {sweep.dominant}.")
    return Answer(f"{count} + clear" if clear else str(count), sentences)


def doubts(choices: Collection[Choice]) -> list[str]:
    """Return a sentence for each kind of doubt, naming the methods that it falls on."""
    sentences = []
    for doubt, ending in DOUBTS.items():
        if names := [METHOD_NAMES[choice.method] for choice in choices if choice.doubt == doubt]:
            sentences.append(f"The {listed(names, 'and')} method{'s' * (len(names) > 1)} {ending}.")
    return sentences


def quality_answer(sweep: Sweep, image: PreparedImage, settings: Settings) -> Answer:
    """Name the smallest file that looks right."""
    row, original = sweep.recommended, sweep.original_bytes or image.raw_bytes
    if not sweep.keep_original:
        return Answer(f"k = {row.k}", [_reached(row), *_alternatives(sweep, original)])
    source = (image.picture.source_format or "input").upper()
    if row.kept:
        sentences = [f"No smaller file looks right. At k = {row.k}, convert keeps the original."]
    elif sweep.looks_right:
        change = change_text(original, row.bytes)
        sentences = [
            f"The smallest palette file that looks right, at k = {row.k}, takes {size_text(row.bytes)}, "
            f"which is {change} {'as' if row.bytes == original else 'than'} the {source}."
        ]
    else:
        sentences = _missed(sweep, row, source, settings)
    return Answer("The original", [*sentences, *_alternatives(sweep, original)])


def _reached(row: Row) -> str:
    if row.delta_e == 0:
        return f"With {colours(row.k)} no pixel changes."
    if row.ssimulacra2 is None:
        return (
            f"The image is too small to score. The mean CIEDE2000 is within {UNNOTICED_DELTA_E}, "
            "a difference that is just noticeable."
        )
    return (
        f"It scores {score_text(row.ssimulacra2)} on SSIMULACRA2. From {LOOKS_RIGHT} up, two images are hard "
        "to tell apart side by side."
    )


def _missed(sweep: Sweep, row: Row, source: str, settings: Settings) -> list[str]:
    if not row.is_reduced:
        return [f"At k = {row.k}, convert does not reduce the colours."]
    if row.ssimulacra2 is None:
        return [f"The image is too small to score, and even {colours(row.k)} change it noticeably."]
    sentences = [
        f"No k that was tried scores {LOOKS_RIGHT} on SSIMULACRA2, where two images are hard to tell apart "
        f"side by side. The closest is k = {row.k}, scoring {score_text(row.ssimulacra2)} "
        f"in {size_text(row.bytes)}."
    ]
    if row.ratio < 1:
        sentences.append(f"That is larger than the {source}.")
    elif sweep[-1].k < MAX_COLORS:
        sentences.append("Try larger values of k.")
    elif usual_lossy(settings.options):
        sentences.append("With --lossy 0 it may score higher, in a larger file.")
    return sentences


def _alternatives(sweep: Sweep, original: int) -> list[str]:
    """Name the rows that score higher or take less room, if they are smaller than the original."""
    offers = {"For no visible difference": LOOKS_THE_SAME, "If small flaws will do": LOOKS_GOOD}
    return [
        f"{purpose}, use k = {row.k} ({size_text(row.bytes)})."
        for purpose, score in offers.items()
        if (row := sweep.smallest_reaching(score))
        and row is not sweep.recommended
        and row.bytes < original
        and not row.kept
    ]
