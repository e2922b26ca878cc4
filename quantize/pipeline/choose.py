"""The one place that picks among candidates, and says why when that is the original."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from quantize.errors import TargetError
from quantize.options.settings import GOOD_SCORE, Goal
from quantize.options.values import MAX_COLORS
from quantize.pipeline.candidate import Candidate, Original
from quantize.pipeline.losses import irreplaceable, lost_values
from quantize.pipeline.prepare import PreparedImage

OWN_PALETTES = (
    "its frames have palettes of their own, and one for all would look worse (-k 255 asks for that)"
)
FEW_COLORS = "it has few colours already, so only --force trades more of its quality"
FITS = "it is within the size already"
NO_GAIN = "quantizing would save little or nothing"
FORCE = "--force replaces it"


class Chosen(NamedTuple):
    candidate: Candidate
    kept: str | None = None  # why it is the original, if it is
    notes: tuple[str, ...] = ()


def choose(image: PreparedImage, goal: Goal, original: Original | None, made: Sequence[Candidate]) -> Chosen:
    """Return the best of `made` for the goal, or the original. Raise TargetError if none will do."""
    if original and (reason := reason_to_keep_untried(image, goal, original)):
        return Chosen(original.candidate, kept=reason)
    best = max(made, key=lambda candidate: rank(candidate, goal))
    spared = reason_to_spare(image, goal, original) if best.is_exact else None
    if original and (reason := _reason_to_keep(image, goal, original, best)):
        return Chosen(original.candidate, kept=spared or reason)
    if not (meets(best, goal) or _clears_floor(best, goal)):
        raise TargetError(_miss(best, goal) + (_cause(image) if _fits(best, goal) else ""))
    if best.flaw and goal.is_guarded and image.picture.is_edited:
        raise TargetError(f"{best.flaw}; {FORCE}")
    return Chosen(best, notes=tuple(_notes(image, goal, best, spared)))


def check_editable(image: PreparedImage, goal: Goal) -> None:
    """The original is no answer to a resizing or a retiming, so what would keep it is a failure."""
    if image.picture.is_edited and (loss := irreplaceable(image, goal)):
        raise TargetError(f"{loss}; {FORCE}")


def meets(candidate: Candidate, goal: Goal) -> bool:
    return _fits(candidate, goal) and (goal.least_score is None or candidate.grade >= goal.least_score)


def rank(candidate: Candidate, goal: Goal) -> tuple[bool, bool, float]:
    """Higher is better: the smallest that is good enough or, within a size, the best."""
    fits, is_met = _fits(candidate, goal), meets(candidate, goal)
    by_size = not fits or (is_met and goal.max_size is None)
    return fits, is_met, -candidate.size if by_size else candidate.grade


def reason_to_keep_untried(image: PreparedImage, goal: Goal, original: Original) -> str | None:
    """Say why no new file could be better than the original, whatever its size."""
    if loss := irreplaceable(image, goal):
        return f"{loss}; {FORCE}"
    spared = reason_to_spare(image, goal, original)
    if spared == FITS and not image.has_few_colors(goal):
        return spared
    if spared == OWN_PALETTES and image.picture.storage.model == "indexed":
        return spared
    is_exact_anyway = spared or not (goal.asked_lossy or goal.has_target or goal.colors == "auto")
    return lost_values(image, goal) if is_exact_anyway else None


def reason_to_spare(image: PreparedImage, goal: Goal, original: Original | None) -> str | None:
    """Say why no pixel should change, although the goal would allow it."""
    if image.is_dictated(goal) or goal.is_always_indexed:
        return None
    if goal.max_size is not None:
        return FITS if original and _will_do(image, goal) and _fits(original.candidate, goal) else None
    if goal.asked_lossy or goal.quality is not None or goal.colors == "auto":
        # It may be our own output, which would lose a little more on every run.
        return FEW_COLORS if goal.is_guarded and image.has_few_colors(goal) else None
    return OWN_PALETTES if goal.colors == MAX_COLORS and image.has_own_palettes else None


def _reason_to_keep(image: PreparedImage, goal: Goal, original: Original, best: Candidate) -> str | None:
    is_acceptable = goal.replaces or _will_do(image, goal)
    if not meets(best, goal):
        if goal.is_guarded and _fits(best, goal):
            return _miss(best, goal)
        # The original reaches any score, but not any size.
        is_acceptable |= goal.quality is not None and not _is_recolored(image, goal)
        reason = _miss(best, goal)
    elif best.flaw and not goal.is_forced:
        reason = best.flaw
    elif original.size_on_disk * (1 - best.least_gain) <= best.size:
        reason = NO_GAIN
    else:
        return None
    return reason if is_acceptable and meets(original.candidate, goal) else None


def _fits(candidate: Candidate, goal: Goal) -> bool:
    return goal.max_size is None or candidate.size <= goal.max_size


def _clears_floor(candidate: Candidate, goal: Goal) -> bool:
    return goal.floor is not None and (goal.floor == 0 or candidate.grade >= goal.floor)


def _will_do(image: PreparedImage, goal: Goal) -> bool:
    """Whether the original has the colours that were asked for. Asking for 256 is asking for a small file."""
    is_enough = goal.colors == MAX_COLORS or (goal.colors != "auto" and image.has_few_colors(goal))
    return is_enough and not _is_recolored(image, goal)


def _is_recolored(image: PreparedImage, goal: Goal) -> bool:
    return image.is_dictated(goal) or image.is_flattened


def _miss(best: Candidate, goal: Goal) -> str:
    if not _fits(best, goal):
        return f"cannot fit in {goal.max_size} bytes; the smallest possible is {best.size} bytes"
    miss = f"no palette reaches a score of {goal.floor or goal.least_score:g}; the best is {best.grade:.2f}"
    return f"{miss}; {FORCE}" if goal.quality is None and goal.is_guarded else miss


def _cause(image: PreparedImage) -> str:
    if image.picture is image.reference:
        return ""
    lacking = "the palette" if image.format.has_soft_alpha else image.format.title
    return f"; {lacking} has no partial transparency, so try --background"


def _notes(image: PreparedImage, goal: Goal, best: Candidate, spared: str | None) -> list[str]:
    notes = [f"not reduced: {spared}"] if spared else []
    notes += [best.flaw] if best.flaw else []
    notes += best.notes
    if image.is_deep_grey:
        notes.append(f"{image.picture.storage.depth}-bit grey was narrowed to 8 bits")
    if best.scores and best.grade < GOOD_SCORE and not goal.asks_for_loss:
        score = math.floor(best.grade)
        notes.append(f"the loss shows: it scores about {score}, and {GOOD_SCORE} is good{_cause(image)}")
    return notes
