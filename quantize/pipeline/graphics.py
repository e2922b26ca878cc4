"""The searches for a graphic, which turn one dial.

The dial is the logarithm of the number of colours, and the price of a bit follows from the palette's error.
Where that number cannot follow the dial, between two whole numbers or past its ends, `lossy` does.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from quantize.color.graphic import GraphicMatch
from quantize.model import Palette
from quantize.options.settings import Stages
from quantize.options.values import DEFAULT_LOSSY, MOST_LOSSY
from quantize.palette.graphic import rough_error
from quantize.pipeline.candidate import Candidate
from quantize.pipeline.candidates import Candidates
from quantize.pipeline.choose import meets, rank
from quantize.pipeline.palettes import fewest_colors
from quantize.pipeline.targets import GAIN_OF_BEST_EFFORT, PACKED_COLORS

LOSSY_A_STEP = 24  # does about as much as halving the colours
LOSS_A_STEP = 0.36  # how the logarithm of (100 - score) falls with a step of the dial
SIZE_A_STEP = 0.2  # and how that of the bytes rises
# 100 - score is about LOSS * (mean squared error) ^ LOSS_POWER, to within a fifth.
LOSS, LOSS_POWER = 9.4, 0.3
FIRST_COLORS = 40

SAME_LOOK, LEAST_SAME_LOOK = 92.3, 90.0  # what a graphic is aimed at by default, and what will do
NEEDLESSLY_GOOD, QUICK_TO_TRY = 94.5, 10_000  # a score, and the busy pixels up to which that is tried again
MOST_BEYOND_TOP = 1.25  # steps; where all colours are not enough, less loss than this buys next to nothing

NEAR, CLOSE_ENOUGH = 0.4, 0.08  # in steps: for the number of colours to be left alone, and for the end
MOST_STEPS = 6
FURTHER_STEPS = (0.5, 1.2)


class Trial(NamedTuple):
    dial: float
    colors: int
    candidate: Candidate


def search_same_look(candidates: Candidates) -> Candidate | None:
    """Return a file with about as few colours as leave the graphic looking the same, unless it bands."""
    dial = _Dial(candidates, candidates.settings.stages)
    highest, is_quick = dial.top + MOST_BEYOND_TOP, dial.graphic.busy_pixels < QUICK_TO_TRY
    trial = dial.turn(min(dial.guess(SAME_LOOK), highest))
    if trial.candidate.grade > NEEDLESSLY_GOOD and is_quick:
        trial = dial.turn(trial.dial - _spare_score(trial.candidate.grade, SAME_LOOK))
    while trial.candidate.grade < LEAST_SAME_LOOK and trial.dial < highest:
        trial = dial.turn(min(trial.dial - _spare_score(trial.candidate.grade, SAME_LOOK), highest))
    if dial.has_banding(trial) or not meets(trial.candidate, candidates.settings.goal):
        return None
    made = [candidates.finished(trial.candidate, dial.stages)]
    if is_quick and trial.dial > dial.top:  # under a row filter, the loss may have saved nothing
        made.append(candidates.finished(dial.turn(dial.highest).candidate, dial.stages))
    return min(made, key=_size_at_equal_score)


def search_for_target(candidates: Candidates) -> tuple[Candidate, bool]:
    """Return the best that was found, and whether a dither might do better."""
    dial, goal = _Dial(candidates, candidates.settings.stages), candidates.settings.goal
    trial = dial.turn(math.log2(FIRST_COLORS) if goal.quality is None else dial.guess(goal.quality))
    trial = dial.solve(trial, NEAR, keeps_colors=False)
    # Fits are lucky or unlucky, so other numbers of colours are tried, and the most promising is solved.
    others = {round(trial.colors * factor) for factor in dial.stages.remapping.other_counts}
    others |= {PACKED_COLORS} if PACKED_COLORS < trial.colors < 2 * PACKED_COLORS else set()
    others = {dial.allowed(colors) for colors in others} - {trial.colors}
    tried = [dial.turn(trial.dial - dial.spare(trial), colors) for colors in sorted(others)]
    tried = [other for other in tried if abs(dial.spare(other)) < 1]
    dial.solve(
        min([trial, *tried], key=lambda each: _size_at_equal_score(each.candidate)),
        CLOSE_ENOUGH,
        keeps_colors=True,
    )
    if not meets(dial.best.candidate, goal):
        dial = _search_further(dial, candidates)
    best = candidates.finished(dial.best.candidate, dial.stages)
    return best, dial.has_banding(dial.best) or not meets(best, goal)


def _search_further(dial: _Dial, candidates: Candidates) -> _Dial:
    """The palette that was settled on cannot meet the goal, so go further, and at last fit with more care."""
    goal, start = candidates.settings.goal, dial.best.dial
    for steps in (*FURTHER_STEPS, math.inf):
        trial = dial.turn(start + (steps if goal.quality is not None else -steps))
        if meets(trial.candidate, goal):
            dial.solve(trial, CLOSE_ENOUGH, keeps_colors=True)
            return dial
    missed_by = (goal.quality or 0) - dial.best.candidate.grade
    if dial.stages.effort == "best" or not 0 < missed_by < GAIN_OF_BEST_EFFORT:
        return dial
    careful = _Dial(candidates, candidates.settings.thorough)
    return careful if meets(careful.turn(math.inf).candidate, goal) else dial


class _Dial:
    def __init__(self, candidates: Candidates, stages: Stages) -> None:
        self._candidates, self._goal, self.stages = candidates, candidates.settings.goal, stages
        assert candidates.graphic
        self.graphic, histogram = candidates.graphic, candidates.image.histogram
        self._most = min(self._goal.most_colors, len(histogram))
        self._fewest = min(fewest_colors(histogram, self._goal, candidates.pinned), self._most)
        self._matches: dict[int, GraphicMatch] = {}
        self._trials: dict[tuple[int, float], Trial] = {}
        self.top = math.log2(self._most)
        self.highest = self.top + DEFAULT_LOSSY / LOSSY_A_STEP
        self._lowest = math.log2(self._fewest) - (MOST_LOSSY - DEFAULT_LOSSY) / LOSSY_A_STEP

    @property
    def best(self) -> Trial:
        return max(self._trials.values(), key=lambda trial: rank(trial.candidate, self._goal))

    def has_banding(self, trial: Trial) -> bool:
        return self._match(trial.colors).has_banding

    def allowed(self, colors: float) -> int:
        return round(min(max(colors, self._fewest), self._most))

    def guess(self, score: float) -> float:
        """Return the setting that should give a score, from the error of a rough palette."""
        pinned = Palette(self._candidates.pinned).array
        colors = self.allowed(FIRST_COLORS + len(pinned))
        for _ in range(2):
            error = rough_error(self.graphic, colors, pinned)
            dial = round(
                math.log2(colors) - _spare_score(100.5 - LOSS * max(error, 1e-4) ** LOSS_POWER, score), 3
            )
            if abs(math.log2((closer := self.allowed(2 ** min(dial, self.top))) / colors)) < 1:
                break
            colors = closer
        return dial

    def turn(self, dial: float, colors: int | None = None) -> Trial:
        """Make and score a file. A palette that is at hand is taken if it is near enough."""
        dial = min(max(dial, self._lowest), self.highest)
        if colors is None:
            wanted = self.allowed(2 ** min(dial, self.top))
            near = (count for count in self._matches if abs(math.log2(count / wanted)) < NEAR)
            colors = wanted if wanted in (self._most, self._fewest) else next(near, wanted)
        lossy = DEFAULT_LOSSY - LOSSY_A_STEP * (dial - math.log2(colors))
        lossy = round(min(max(lossy, 0), self._goal.most_lossy), 1)
        if (colors, lossy) not in self._trials:
            made = self._candidates.undithered(self._match(colors), lossy, self.stages)
            self._trials[colors, lossy] = Trial(dial, colors, self._candidates.scored(made))
        return self._trials[colors, lossy]._replace(dial=dial)

    def spare(self, trial: Trial) -> float:
        """Return the steps by which the dial seems to be set too high."""
        if self._goal.quality is not None:
            return _spare_score(trial.candidate.grade, self._goal.quality)
        return _rounded_log(trial.candidate.size / (self._goal.max_size or 1)) / SIZE_A_STEP

    def solve(self, trial: Trial, tolerance: float, keeps_colors: bool) -> Trial:
        """Close in by secant steps, on the side that meets the goal if the colours are kept."""
        aim = keeps_colors * tolerance / 2 * (1 if self._goal.quality is not None else -1)
        low = high = None
        for _ in range(MOST_STEPS):
            if abs(off := self.spare(trial) - aim) <= (tolerance / 2 if keeps_colors else tolerance):
                break
            low, high = (low, (trial.dial, off)) if off > 0 else ((trial.dial, off), high)
            if low and high:
                dial = low[0] + (high[0] - low[0]) * min(max(low[1] / (low[1] - high[1]), 0.15), 0.85)
            else:
                dial = trial.dial - off * (1.5 if keeps_colors else 1)
            before, trial = trial, self.turn(dial, trial.colors if keeps_colors else None)
            if trial.candidate is before.candidate:
                break
        return trial

    def _match(self, colors: int) -> GraphicMatch:
        if colors not in self._matches:
            self._matches[colors] = GraphicMatch(
                self.graphic, self._candidates.fit(colors, self.stages, self.graphic)
            )
        return self._matches[colors]


def _size_at_equal_score(made: Candidate) -> float:
    """Lower is better: the logarithm of the size that it would have at a common score."""
    return _rounded_log(made.size) - SIZE_A_STEP * _spare_score(made.grade, 0)


def _spare_score(score: float, target: float) -> float:
    return _rounded_log((100.5 - target) / (100.5 - score)) / LOSS_A_STEP


def _rounded_log(value: float) -> float:
    """Rounded, so that a search takes the same steps with any maths library."""
    return round(math.log(value), 5)
