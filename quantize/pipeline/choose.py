"""The one place that picks among the candidates and the original, and says why when that is the original."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from quantize.errors import TargetError
from quantize.metrics.scorer import PERFECT, Scores
from quantize.model import Palette
from quantize.options.settings import Settings
from quantize.options.values import MAX_COLORS
from quantize.pipeline.candidate import Candidate, Encoding
from quantize.pipeline.guards import FORCE, GOOD_SCORE, lost_values
from quantize.pipeline.packing import least_gain
from quantize.pipeline.plan import Plan
from quantize.pipeline.prepare import PreparedImage
from quantize.pipeline.true_color import exact_true_color, with_same_values

NO_GAIN = "quantizing would save little or nothing"


class Chosen(NamedTuple):
    encoding: Encoding
    scores: Scores = PERFECT
    kept: str | None = None  # why it is the original, if it is
    notes: tuple[str, ...] = ()


def original(image: PreparedImage, plan: Plan, settings: Settings, reason: str) -> Chosen:
    """Return the original as the result. Raise TargetError, with the reason, if it cannot be that."""
    size = plan.goal.size
    if not plan.guards.has_original:
        raise TargetError(f"it is not {'resized' if image.picture.is_resized else 'edited'}, since {reason}")
    if not settings.replaces and size is not None and len(image.original) > size:
        raise TargetError(f"cannot fit in {size} bytes: {reason}")
    encoding = Encoding(image.original, Palette(()), None, is_exact=True)
    return Chosen(encoding, kept=reason)


def unreduced(image: PreparedImage, plan: Plan, settings: Settings, reason: str, threads: int) -> Chosen:
    """Return the original that the guards keep or, if they allow it, a smaller file with its values."""
    if plan.true_color.same_values and (same := with_same_values(image, plan, threads, _limit(image, plan))):
        return Chosen(same, notes=(f"not reduced: {reason}",) if image.data_kind else ())
    return original(image, plan, settings, reason)


def choose(
    image: PreparedImage, plan: Plan, settings: Settings, found: Sequence[Candidate], threads: int
) -> Chosen:
    """Return the best file for the goal, or the original. Raise TargetError if none will do."""
    goal, guards = plan.goal, plan.guards
    best = max(found, key=goal.rank)
    if plan.true_color.exact:
        best = _or_exact(best, image, plan, settings, threads)
    encoding = best.encoding
    why_exact = guards.why_exact if encoding.is_exact else None
    clears_floor = settings.floor is not None and (settings.floor == 0 or best.grade >= settings.floor)
    miss = None if goal.is_met(best) or clears_floor else _miss(best, plan, settings)
    reason = miss or _objection(best, image, plan, settings)

    # The original reaches any score, but not any size. The only copy stays rather than fail for its score.
    if reason and guards.original_will_do:
        is_spoilt = miss and guards.is_guarded and goal.fits(best)
        if is_spoilt or goal.size is None or len(image.original) <= goal.size:
            return original(image, plan, settings, why_exact or _with_advice(reason, best, settings))
    if miss:
        raise TargetError(miss + (_cause(image) if goal.fits(best) else ""))
    if encoding.flaw and guards.is_guarded and image.picture.is_edited:
        raise TargetError(f"{encoding.flaw}; {FORCE}")
    scores = best.scores if plan.has_target else best.quick_scores(threads)
    notes = [
        why_exact and f"not reduced: {why_exact}",
        encoding.flaw,
        *encoding.notes,
        lost_values(image, encoding.is_exact),
        _poor_score(scores, image, plan) if guards.warns else None,
    ]
    return Chosen(encoding, scores, notes=tuple(filter(None, notes)))


def _objection(best: Candidate, image: PreparedImage, plan: Plan, settings: Settings) -> str | None:
    """Say why the original is better than a file that meets the goal, if it is."""
    if best.encoding.flaw and not settings.is_forced:
        return best.encoding.flaw
    worthwhile = (image.picture.source_bytes or 0) * (1 - least_gain(best.encoding, image, plan))
    return NO_GAIN if worthwhile <= best.size else None


def _or_exact(
    best: Candidate, image: PreparedImage, plan: Plan, settings: Settings, threads: int
) -> Candidate:
    """Return the source's pixels in true colour if they beat `best` and the original, or else `best`."""
    goal, limit = plan.goal, _limit(image, plan)
    reason = _objection(best, image, plan, settings) if goal.is_met(best) else _miss(best, plan, settings)
    if not (reason or plan.true_color.competes):
        return best
    is_usable = reason in (None, NO_GAIN)
    if is_usable and (goal.size is None or best.draft.is_exact):
        limit = min(limit, best.size)
    if not (exact := exact_true_color(image, plan, threads, limit)):
        return best
    return Candidate(
        exact if is_usable or plan.has_target else replace(exact, notes=(f"not reduced: {reason}",)), image
    )


def _limit(image: PreparedImage, plan: Plan) -> float:
    """Return the size that a file must be under to fit the goal and to beat the original."""
    source_bytes = image.picture.source_bytes if plan.guards.has_original else None
    return min(source_bytes or math.inf, (plan.goal.size or math.inf) + 1)


def _with_advice(reason: str, best: Candidate, settings: Settings) -> str:
    """Add the option that would go further to a reason for keeping the original."""
    if reason.endswith(FORCE):
        return reason
    if reason == best.encoding.flaw:
        return f"{reason}; -k {MAX_COLORS} allows that"
    # The only copy of a still with few colours trades none of its quality, but it can have fewer.
    by_colors = settings.options.quality is None and reason == NO_GAIN
    return f"{reason}; a lower {'-k' if by_colors else '--quality'} goes further"


def _miss(best: Candidate, plan: Plan, settings: Settings) -> str:
    goal = plan.goal
    if not goal.fits(best):
        return f"cannot fit in {goal.size} bytes; the smallest possible is {best.size} bytes"
    whole, grade = (math.floor(10 * score) / 10 for score in (best.scores.whole, best.grade))
    miss = f"no palette reaches a score of {settings.floor or goal.score:g}"
    if grade == whole:
        miss += f"; the best is {whole}"
    else:
        miss += (
            f" in every part of the picture; the best is {grade}, in a file that scores {whole} as a whole"
        )
    return f"{miss}; {FORCE}" if settings.options.quality is None and settings.is_guarded else miss


def _poor_score(scores: Scores, image: PreparedImage, plan: Plan) -> str | None:
    """Return a note if the loss shows."""
    if scores.grade >= GOOD_SCORE:
        return None
    advice = _cause(image) or ("; --resize would leave more bytes for each pixel" if plan.goal.size else "")
    if scores.whole >= GOOD_SCORE:
        return f"the loss shows in a part of the picture{advice}"
    return f"the loss shows: it scores under {GOOD_SCORE}{advice}"


def _cause(image: PreparedImage) -> str:
    if image.picture is image.reference:
        return ""
    lacking = "the palette" if image.format.has_soft_alpha else image.format.title
    return f"; {lacking} has no partial transparency, so try --background"
