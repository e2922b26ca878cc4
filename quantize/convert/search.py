"""Which candidates are worth making for a goal."""

from __future__ import annotations

from quantize.convert.candidates import Candidate, Candidates
from quantize.convert.choose import meets, reason_to_keep_untried, reason_to_spare


def search(candidates: Candidates) -> list[Candidate]:
    image, goal, stages = candidates.image, candidates.settings.goal, candidates.settings.stages
    if candidates.original and reason_to_keep_untried(image, goal, candidates.original):
        return []
    if reason_to_spare(image, goal, candidates.original) and (exact := candidates.exact()):
        return [candidates.judged(exact)]
    if goal.has_target:
        from quantize.convert.targets import search_for_target

        return search_for_target(candidates)
    palette = candidates.largest_palette(stages)
    if palette.holds(image.histogram):
        # An exact file is filtered and packed so well that a little loss can make it larger.
        made, lossy = [candidates.judged(candidates.quantized(palette, 0, stages))], goal.asked_lossy
        levels = [lossy] if lossy else []
    else:
        made, levels = [], sorted({goal.lossy, goal.lossy / 2, 0}, reverse=True)
    for lossy in levels:  # less loss is tried only under a floor
        made.append(candidates.judged(candidates.quantized(palette, lossy, stages)))
        if meets(made[-1], goal):
            break
    return made
