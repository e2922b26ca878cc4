"""The one place that picks among candidates, and says why when that is the original."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from quantize.convert.candidates import Candidate, Original
from quantize.convert.prepare import PreparedImage
from quantize.errors import TargetError
from quantize.options import MAX_COLORS
from quantize.settings import Goal

OWN_PALETTES = (
    "its frames have palettes of their own, and one for all would look worse (-k 255 asks for that)"
)
FEW_COLORS = "has few colours already, so only --force trades more of its quality"
FITS = "it is within the size already"
NO_GAIN = "quantizing would save little or nothing"


class Choice(NamedTuple):
    candidate: Candidate
    kept: str | None = None  # why it is the original, if it is
    notes: tuple[str, ...] = ()


def choose(image: PreparedImage, goal: Goal, original: Original | None, made: Sequence[Candidate]) -> Choice:
    """Return the best of `made` for the goal, or the original. Raise TargetError if none will do."""
    best = max(made, key=lambda candidate: rank(candidate, goal))
    spared = reason_to_spare(image, goal, original) if best.is_exact else None
    if original and (reason := _reason_to_keep(image, goal, original, best)):
        return Choice(original.candidate, kept=spared or reason)
    if not meets(best, goal):
        raise TargetError(_miss(best, goal))
    return Choice(best, notes=(f"not reduced: {spared}",) if spared else ())


def meets(candidate: Candidate, goal: Goal) -> bool:
    if goal.quality is not None:
        return (candidate.score or 0) >= goal.quality
    return goal.max_size is None or candidate.size <= goal.max_size


def rank(candidate: Candidate, goal: Goal) -> tuple[bool, float]:
    """Higher is better. Among those that meet a size it is the score; among those that miss a score, too."""
    is_met = meets(candidate, goal)
    by_size = is_met == (goal.max_size is None)
    return is_met, -candidate.size if by_size else candidate.score or 0


def reason_to_spare(image: PreparedImage, goal: Goal, original: Original | None) -> str | None:
    """Say why no pixel should change, although the goal would allow it."""
    if goal.names_colors:
        return None
    if goal.max_size is not None:
        is_quantized = image.has_few_colors(goal) or image.has_own_palettes
        fits = original and _will_do(image, goal) and original.size_on_disk <= goal.max_size
        return FITS if fits and is_quantized else None
    trades_quality = goal.asked_lossy or goal.quality is not None or goal.colors == "auto"
    if trades_quality:
        # It may be our own output, which would lose a little more on every run.
        return FEW_COLORS if goal.is_guarded and image.has_few_colors(goal) else None
    return OWN_PALETTES if goal.colors == MAX_COLORS and image.has_own_palettes else None


def _reason_to_keep(image: PreparedImage, goal: Goal, original: Original, best: Candidate) -> str | None:
    will_do = _will_do(image, goal)
    if not meets(best, goal):
        # The original reaches any score, but not any size.
        is_fallback = will_do or (goal.quality is not None and not _is_recolored(image, goal))
        return _miss(best, goal) if is_fallback and meets(original.candidate, goal) else None
    if (will_do or goal.replaces) and original.size_on_disk * (1 - best.least_gain) <= best.size:
        return NO_GAIN if meets(original.candidate, goal) else None
    return None


def _will_do(image: PreparedImage, goal: Goal) -> bool:
    """Whether the original has the colours that were asked for. Asking for 256 is asking for a small file."""
    is_enough = goal.colors == MAX_COLORS or (goal.colors != "auto" and image.has_few_colors(goal))
    return is_enough and not _is_recolored(image, goal)


def _is_recolored(image: PreparedImage, goal: Goal) -> bool:
    return goal.names_colors or image.is_flattened


def _miss(best: Candidate, goal: Goal) -> str:
    if goal.max_size is not None:
        return f"cannot fit in {goal.max_size} bytes; the smallest possible is {best.size} bytes"
    return f"no palette reaches a score of {goal.quality:g}; the best is {best.score:.2f}"
