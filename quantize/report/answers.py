"""The report's two answers in plain words, for the page and for the terminal."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from quantize.cluster.selection import DOUBTS, METHOD_NAMES, Choice
from quantize.display.figures import change_text, colours, score_text, size_text
from quantize.model import VIDEO
from quantize.options.settings import Settings
from quantize.options.values import listed
from quantize.palette.auto_k import MOST_DOMINANT, Basis
from quantize.pipeline.prepare import PreparedImage
from quantize.report.sweeping import LOOKS_RIGHT, Sweep

BASES: dict[Basis, str] = {
    "sample": "a sample of the visible pixels",
    "flat": "the colours of flat areas only, and that of text if there is much",
    "inks": "the inks only, without the fringes between them",
}
LOOKS_GOOD, LOOKS_THE_SAME = 70, 90  # SSIMULACRA2's high quality and visually lossless
MARK = f"From {LOOKS_RIGHT} up, with no part far below, two images are hard to tell apart side by side."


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


def quality_answer(sweep: Sweep, image: PreparedImage) -> Answer:
    """Name the smallest file that looks right."""
    row, best = sweep.recommended, sweep.smallest
    if best is None or sweep.keep_original:
        source = VIDEO if image.is_footage else (image.picture.source_format or "input").upper()
        return Answer(
            "The original",
            [f"No smaller file scores {LOOKS_RIGHT} on SSIMULACRA2.", MARK, *_instead(sweep, source)],
        )
    if best.psnr is None:
        return Answer(size_text(len(best.data)), [f"It has {colours(best.colors)}, and no pixel changes."])
    sentences = [
        f"It has {colours(best.colors)} and scores {score_text(best.ssimulacra2)} on SSIMULACRA2.",
        MARK,
    ]
    if sweep.smallest_k is None:
        sentences.append("A search over both the colours and the loss found it.")
    if sweep.looks_right and row.bytes < len(best.data) and not row.is_estimate:
        sentences.append(f"The file at k = {row.k} is smaller, but a part of its picture suffers.")
    sentences.append(
        f"A quality of {LOOKS_THE_SAME} gives no visible difference, and {LOOKS_GOOD} small flaws."
    )
    return Answer(size_text(len(best.data)), sentences)


def _instead(sweep: Sweep, source: str) -> list[str]:
    """Describe the best new file, for whoever needs one although the original is better."""
    row, original = sweep.recommended, sweep.original_bytes or 0

    def takes(size: int) -> str:
        change = f"{change_text(original, size)} {'as' if size == original else 'than'} the {source}"
        return f"takes {size_text(size)}, which is {change}."

    if sweep.smallest:
        return [f"The smallest new file that looks right {takes(len(sweep.smallest.data))}"]
    if row.kept:
        return [f"At k = {row.k}, convert keeps the original."]
    if not row.is_reduced:
        return [f"At k = {row.k}, convert does not reduce the colours."]
    score = "" if row.ssimulacra2 is None else f" scores {score_text(row.ssimulacra2)} and"
    return [f"The closest row, k = {row.k},{' by an estimate' * row.is_estimate}{score} {takes(row.bytes)}"]
