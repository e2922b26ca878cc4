"""The report's two answers in plain words, for the page and for the terminal."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from quantize.cluster.selection import Choice, Doubt
from quantize.convert.prepare import PreparedImage
from quantize.options import MAX_COLORS, Select
from quantize.palette.auto_k import MOST_DOMINANT
from quantize.report.figures import colours, score_text, size_text
from quantize.settings import Settings
from quantize.sweeping import LOOKS_RIGHT, UNNOTICED_DELTA_E, Row, Sweep

METHOD_NAMES: dict[Select, str] = {
    "elbow": "elbow",
    "silhouette": "silhouette",
    "gap": "gap",
    "calinski-harabasz": "Calinski-Harabasz",
}
DOUBTS: dict[Doubt, str] = {
    "one cluster": "stopped at 1, seeing no separate groups",
    "end of range": "ran to the end of the range without finding a best k",
    "too few values": "had too few values of k to compare",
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
    clear = len(image.histogram) - visible
    count, ks = sweep.dominant - clear, {method: choice.k - clear for method, choice in sweep.choices.items()}
    agreed = set(ks.values()) == {count}
    if count == visible:
        sentences = [f"The image has exactly {colours(visible)}."]
    elif agreed:
        sentences = ["All four methods agree."]
    else:
        passed_over = ", passing over 1" if count != ks[settings.stages.fitting.select] else ""
        sentences = [f"By the {METHOD_NAMES[settings.stages.fitting.select]} method{passed_over}."]
    if not agreed:
        each = ", ".join(f"{METHOD_NAMES[method]} {k}" for method, k in ks.items())
        advice = "" if count == visible else ", as is usual when colours blend, so take it as a guide"
        sentences.append(f"The four methods disagree ({each}){advice}.")
    sentences += doubts(sweep.choices.values())
    tried = sweep.choices[settings.stages.fitting.select].ks
    if count != visible and len(tried) < tried[-1] - clear:
        sentences.append("Only the values of k that were asked for took part.")
    if clear:
        sentences.append(f"Transparency takes one more entry, so this is k = {sweep.dominant}.")
    return Answer(str(count), sentences)


def doubts(choices: Collection[Choice]) -> list[str]:
    """Return a sentence for each kind of doubt, naming the methods that it falls on."""
    sentences = []
    for doubt, ending in DOUBTS.items():
        if names := [METHOD_NAMES[choice.method] for choice in choices if choice.doubt == doubt]:
            listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
            sentences.append(f"The {listed} method{'s' * (len(names) > 1)} {ending}.")
    return sentences


def quality_answer(sweep: Sweep, image: PreparedImage, settings: Settings) -> Answer:
    row = sweep.recommended
    if row.kept and not row.is_reduced:
        fewer = f"No smaller k that was tried scores {LOOKS_RIGHT} on SSIMULACRA2. " * (len(sweep) > 1)
        return Answer(
            "Leave it as it is", [f"{fewer}At k = {row.k}, convert gains nothing and keeps the original."]
        )
    sentences = _reached(sweep, row) if sweep.looks_right else _missed(sweep, row, settings)
    if not (sweep[-1].is_reduced or sweep.looks_right):
        sentences.append(f"At k = {sweep[-1].k}, convert leaves the pixels as they are.")
    if row.kept and row.is_reduced:
        sentences.append("The original is already about as small as that file would be.")
    elif row.ratio < 1:
        source = (image.picture.source_format or "input").upper()
        sentences.append(f"At k = {row.k} it is larger than the {source}: convert it only for a palette.")
    if sweep.looks_right:
        return Answer(str(row.k), sentences)
    tried = [other.k for other in sweep if other.is_reduced]
    return Answer(f"More than {max(tried)}" if tried else "Not measured", sentences)


def _reached(sweep: Sweep, row: Row) -> list[str]:
    if row.delta_e == 0:
        return [f"With {colours(row.k)} no pixel changes, and the file takes {size_text(row.bytes)}."]
    if row.ssimulacra2 is None:
        return [
            f"The image is too small to score. This is the first k tried whose mean CIEDE2000 is within "
            f"{UNNOTICED_DELTA_E}, a difference that is just noticeable."
        ]
    sentences = [
        f"It is the first k tried that scores {LOOKS_RIGHT} on SSIMULACRA2, where two images are hard to "
        f"tell apart side by side. It scores {score_text(row.ssimulacra2)} in {size_text(row.bytes)}."
    ]
    return sentences + _alternatives(sweep, row)


def _missed(sweep: Sweep, row: Row, settings: Settings) -> list[str]:
    if not row.is_reduced:
        return []
    if row.ssimulacra2 is None:
        return [f"The image is too small to score, and even {colours(row.k)} change it noticeably."]
    sentences = [
        f"Even the largest k tried falls short of {LOOKS_RIGHT} on SSIMULACRA2, where two images are hard to "
        f"tell apart side by side. The closest is {colours(row.k)}, scoring {score_text(row.ssimulacra2)} "
        f"in {size_text(row.bytes)}."
    ]
    if sweep[-1].k < MAX_COLORS:
        sentences.append("Try larger values of k.")
    elif settings.goal.lossy:
        sentences.append("With --lossy 0 it may score higher, in a larger file.")
    return sentences + _alternatives(sweep, row)


def _alternatives(sweep: Sweep, recommended: Row) -> list[str]:
    """Name the rows that score higher or take less room. Dithering can make fewer colours take more."""
    smallest = min(
        (row for row in sweep if row.reaches(LOOKS_RIGHT)), key=lambda row: row.bytes, default=None
    )
    offers = {
        "For no visible difference": sweep.first_reaching(LOOKS_THE_SAME),
        "For a smaller file that also looks right": smallest,
        "If small flaws will do": next(
            (row for row in sweep if row.reaches(LOOKS_GOOD) and row.bytes < (smallest or recommended).bytes),
            None,
        ),
    }
    return [
        f"{purpose}, use {row.k} ({size_text(row.bytes)})."
        for purpose, row in offers.items()
        if row and row is not recommended
    ]
