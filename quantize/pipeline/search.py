"""Which candidates are worth making for a goal."""

from __future__ import annotations

from dataclasses import replace

from quantize.model import Palette
from quantize.options.values import MAX_COLORS
from quantize.pipeline import graphics, targets
from quantize.pipeline.candidate import Candidate
from quantize.pipeline.candidates import Candidates
from quantize.pipeline.choose import meets, rank, reason_to_keep_untried, reason_to_spare

WORTH_A_TRY, MANY_ENTRIES = 1, 32  # points of score, and entries
WORTH_A_DITHER = 3  # points; it adds about a third to the bytes
NEAR_THE_LIMIT = 1.2  # times a size, from which a search can still come down to it
MERGED_PATCHES = "it has more flat colours than a palette holds, so some would merge"


def search(candidates: Candidates) -> list[Candidate]:
    image, goal = candidates.image, candidates.settings.goal
    if candidates.original and reason_to_keep_untried(image, goal, candidates.original):
        return []
    if reason_to_spare(image, goal, candidates.original) and (exact := candidates.exact()):
        return [candidates.scored_if_needed(exact)]
    if goal.has_target:
        return _for_target(candidates)
    return _by_default(candidates) if candidates.graphic and goal.chooses_colors else _as_asked(candidates)


def _by_default(candidates: Candidates) -> list[Candidate]:
    """Give a graphic as few colours as it needs, and keep those of its patches."""
    assert candidates.graphic
    same_look = graphics.search_same_look(candidates) if candidates.image.format.is_compressed else None
    made = [_or_less_pinned(same_look, candidates)] if same_look else _as_asked(candidates)
    is_whole = set(candidates.pinned).issuperset(candidates.graphic.patches.colors)
    return made if is_whole else [replace(candidate, flaw=MERGED_PATCHES) for candidate in made]


def _or_less_pinned(made: Candidate, candidates: Candidates) -> Candidate:
    """Where all the colours were not enough, free some that patches hold, or else try a dither."""
    assert candidates.graphic
    if made.grade >= graphics.LEAST_SAME_LOOK - WORTH_A_TRY:
        return made
    graphic, goal, stages = candidates.graphic, candidates.settings.goal, candidates.settings.stages
    freer, other = candidates.with_pinned((*candidates.image.pinned, *graphic.distinct_patches.colors)), None
    if len(candidates.pinned) - len(freer.pinned) > MANY_ENTRIES:
        other = graphics.search_same_look(freer)
    elif graphic.has_wide_gradients and len(freer.pinned) < MAX_COLORS:
        other = freer.scored(freer.quantized(freer.largest_palette(stages), goal.lossy / 2, stages))
    return _better(made, other, WORTH_A_TRY)


def _for_target(candidates: Candidates) -> list[Candidate]:
    image, goal = candidates.image, candidates.settings.goal
    if image.picture.is_animated and goal.max_size is not None:
        from quantize.pipeline.budget import search_within_size

        return search_within_size(candidates)
    if not candidates.graphic or goal.colors == "auto":
        return targets.search_for_target(candidates)
    exact = candidates.exact() if image.has_few_colors(goal) else None
    made = [candidates.scored(exact)] if exact else []
    if made and goal.max_size is not None and meets(made[0], goal):
        return made
    best, may_need_dither = graphics.search_for_target(candidates)
    made += [best, *(targets.search_for_target(candidates) if may_need_dither else ())]
    best = max(made, key=lambda candidate: rank(candidate, goal))
    if goal.max_size is None or (meets(best, goal) and best.grade > graphics.NEEDLESSLY_GOOD):
        return made
    return [*made, *_with_patches(best, goal.max_size, candidates)]


def _with_patches(best: Candidate, max_size: int, candidates: Candidates) -> list[Candidate]:
    """A target leaves patches free, which can cost many points. The default file may fit and be better."""
    usual = candidates.without_target()
    if not (usual.graphic and usual.settings.goal.chooses_colors):
        return []
    default = candidates.scored(replace(_by_default(usual)[-1], scores=None, flaw=None))
    is_promising = default.grade > best.grade and default.size < NEAR_THE_LIMIT * max_size
    if not is_promising or usual.pinned == candidates.pinned:
        return [default]
    return [default, graphics.search_for_target(candidates.with_pinned(usual.pinned))[0]]


def _as_asked(candidates: Candidates) -> list[Candidate]:
    """Use all the colours that are allowed, and the loss that goes with them."""
    goal, stages = candidates.settings.goal, candidates.settings.stages
    palette, match = candidates.asked_palette()

    def quantized(lossy: float) -> Candidate:
        if not match:
            return candidates.quantized(palette, lossy, stages)
        made = candidates.finished(candidates.undithered(match, lossy, stages), stages)
        return _or_dithered(made, palette, lossy, candidates) if match.graphic.has_wide_gradients else made

    if palette.holds(candidates.image.histogram) and not candidates.image.is_footage:
        # An exact file is filtered and packed so well that a little loss can make it larger.
        made = [candidates.scored_if_needed(candidates.quantized(palette, 0, stages))]
        levels = [goal.asked_lossy] if goal.asked_lossy else []
    else:
        made, levels = [], sorted({goal.lossy, goal.lossy / 2, 0}, reverse=True)
    for lossy in levels:  # less loss is tried only under a floor
        made.append(candidates.scored_if_needed(quantized(lossy)))
        if meets(made[-1], goal):
            break
    return made


def _or_dithered(made: Candidate, palette: Palette, lossy: float, candidates: Candidates) -> Candidate:
    """Steps in a wide gradient can cost 20 points while their mean error is still small."""
    if (made := candidates.scored(made)).grade >= graphics.LEAST_SAME_LOOK - WORTH_A_DITHER:
        return made
    dithered = candidates.scored(candidates.quantized(palette, lossy, candidates.settings.stages))
    return _better(made, dithered, WORTH_A_DITHER)


def _better(made: Candidate, larger: Candidate | None, points: float) -> Candidate:
    """The larger file has to earn its bytes with so many points."""
    return larger if larger and larger.grade > made.grade + points else made
