"""The one search: the default file first, and then the solver on each ladder that the image's kinds have."""

from __future__ import annotations

import math

from quantize.metrics.scorer import Scorer
from quantize.model import Palette
from quantize.pipeline.candidate import Candidate
from quantize.pipeline.kinds import KINDS
from quantize.pipeline.kinds.base import Kind
from quantize.pipeline.packing import exact_without_palette
from quantize.pipeline.plan import Plan
from quantize.pipeline.prepare import PreparedImage
from quantize.pipeline.solver import Goal, Trial, solve


def search(image: PreparedImage, plan: Plan, threads: int, ordered: dict[int, Palette]) -> list[Candidate]:
    """Return the files that are worth ranking. `ordered` is what the rows of a sweep share."""
    scorer, goal = Scorer(image.reference.pixels, image.reference.gamut, threads), plan.goal
    kinds = {
        KINDS[name](image, plan, scorer, threads, ordered): weight for name, weight in plan.kinds.items()
    }
    found = [next(iter(kinds)).evaluate(Trial(plan.dials.most_colors, 0))] if plan.is_exact else []
    if plan.guards.why_exact and not found and (exact := exact_without_palette(image, plan, threads)):
        return [Candidate(exact, image, scorer)]
    is_enough = plan.guards.why_exact or (
        goal.fits(found[0]) if found and goal.size else not (plan.dials.lossy or plan.has_target)
    )
    if found and is_enough and not _is_over(plan, found[0]):
        return found

    defaults = {kind: kind.default() for kind in kinds}
    found.append(_default_file({kind: (defaults[kind], weight) for kind, weight in kinds.items() if weight}))
    if plan.has_target:
        found += _on_ladders(defaults, goal)
        if plan.true_color.rounded and not any(kind.has_colors_to_spare(goal) for kind in kinds):
            found += _rounded_file(image, plan, scorer, threads, max(found, key=goal.rank))
    elif not goal.is_met(found[-1]):
        found += [_with_less_loss(kind, default, goal) for kind, default in defaults.items()]
    elif _is_over(plan, found[-1]):
        fitting = Goal(size=plan.ceiling)
        found.append(max(_on_ladders(defaults, fitting), key=fitting.rank))
    return found


def _rounded_file(
    image: PreparedImage, plan: Plan, scorer: Scorer, threads: int, best: Candidate
) -> list[Candidate]:
    """Return the file from the ladder of precision, if it may beat the `best` palette and the original."""
    from quantize.pipeline.precision import LADDER, Precision

    goal, precision = plan.goal, Precision(image, plan, scorer, threads)
    limit = (plan.guards.has_original and image.picture.source_bytes) or math.inf
    if precision.least_size(goal) >= (min(best.size, limit) if goal.is_met(best) else limit):
        return []
    file = precision.evaluate(solve(precision.evaluate, LADDER, goal, precision.start(goal)))
    return [file] if goal.is_met(file) and file.size < limit else []


def _is_over(plan: Plan, candidate: Candidate) -> bool:
    return plan.ceiling is not None and not plan.guards.why_exact and candidate.size > plan.ceiling


def _on_ladders(defaults: dict[Kind, Trial], goal: Goal) -> list[Candidate]:
    found: list[Candidate] = []
    for kind, default in defaults.items():
        for ladder, start in kind.ladders(goal, default):
            least = min((len(file.draft.data) for file in found if goal.is_met(file)), default=math.inf)
            trial = solve(kind.evaluate, ladder, goal, start, forecast=kind.forecast, size_to_beat=least)
            found.append(kind.evaluate(trial))
    return found


def _default_file(defaults: dict[Kind, tuple[Trial, float]]) -> Candidate:
    """Return the default of the image's kind. Between two kinds, it is a file of a size between theirs."""
    *others, (last, (trial, _)) = defaults.items()
    # A graphic that needs a photo's dither would make nearly the same file again.
    if all(other._replace(pins_fills=trial.pins_fills) == trial for _, (other, _) in others):
        return last.evaluate(trial)
    files = {kind: kind.evaluate(trial) for kind, (trial, _) in defaults.items()}
    goal = Goal(size=round(math.prod(files[kind].size ** weight for kind, (_, weight) in defaults.items())))
    smaller = min(files, key=lambda kind: files[kind].size)
    # More colours can be unlucky, and score lower.
    return max(files[smaller], _with_less_loss(smaller, defaults[smaller][0], goal), key=goal.rank)


def _with_less_loss(kind: Kind, default: Trial, goal: Goal) -> Candidate:
    """Return the file for a goal that is like the default, but may have more colours and less loss."""
    ladder = kind.ladder_above(default)
    return kind.evaluate(solve(kind.evaluate, ladder, goal, len(ladder.trials) - 1, slack=1))
