"""Which candidates are worth making for a goal."""

from __future__ import annotations

from quantize.convert.candidates import Candidate, Candidates
from quantize.convert.choose import reason_to_spare


def search(candidates: Candidates) -> list[Candidate]:
    goal, stages = candidates.settings.goal, candidates.settings.stages
    if reason_to_spare(candidates.image, goal, candidates.original) and (exact := candidates.exact()):
        return [candidates.scored(exact) if goal.has_target else exact]
    if goal.has_target:
        from quantize.convert.targets import search_for_target

        return search_for_target(candidates)
    palette = candidates.largest_palette(stages)
    # An exact file is filtered and packed so well that a little loss can make it larger.
    levels = {0, goal.asked_lossy} if palette.holds(candidates.image.histogram) else {goal.lossy}
    return [candidates.quantized(palette, lossy, stages) for lossy in sorted(levels)]
