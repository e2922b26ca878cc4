"""The searches for a photo's target: the smallest file for a score, and the best file within a size.

Both turn two dials. For one k, `lossy` is solved for the target by secant steps. Then k is halved for
as long as that gives a better answer.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from quantize.options.settings import Stages
from quantize.options.values import DEFAULT_LOSSY
from quantize.pipeline.candidate import Candidate
from quantize.pipeline.candidates import Candidates
from quantize.pipeline.choose import meets, rank
from quantize.pipeline.palettes import fewest_colors

# On photographs, a step of `lossy` adds about 2% to (100 - score) and takes about 2% from the bytes.
TYPICAL_SLOPE = 0.02
CLOSE_ENOUGH = 0.015  # as a share of either
ROOM_TO_SPARE = 0.08  # likewise; with more left over, a k between two halvings is tried
STEPS_FOR_ONE_K = 7
MOST_SAVED_BY_HALVING = 0.3  # of the logarithm of the bytes, while indices take 8 bits
ENOUGH_TRIALS = 12  # once the target is met, no further k is begun after so many
GAIN_OF_BEST_EFFORT = 2.5  # points; a score missed by less is worth one thorough try
LOSSY_FOR_HALF_THE_COLORS = 15  # how far the answer tends to fall when k is halved
PACKED_COLORS = 16  # here indices shrink to 4 bits, which can pay even when 32 colours did not


class Trial(NamedTuple):
    colors: int
    lossy: float
    candidate: Candidate
    size: int
    score: float


def search_for_target(candidates: Candidates) -> list[Candidate]:
    """Return the best that was found, whether or not it meets the goal."""
    settings, quality = candidates.settings, candidates.settings.goal.quality
    trials = [quick := _Search(candidates, settings.draft).run()]
    if settings.stages.effort == "best":
        trials.append(_Search(candidates, settings.thorough).solve(quick.colors, quick.lossy))
    elif quality is not None and 0 < quality - quick.score < GAIN_OF_BEST_EFFORT:
        trials.append(_Search(candidates, settings.thorough).solve(quick.colors, 0, steps=1))
    return [trial.candidate for trial in trials]


class _Search:
    def __init__(self, candidates: Candidates, stages: Stages) -> None:
        self.candidates, self.stages, self.goal = candidates, stages, candidates.settings.goal
        self.trials, self.most_lossy = 0, self.goal.most_lossy
        ceiling, histogram = candidates.largest_palette(stages), candidates.image.histogram
        self.most_colors, self.palettes = len(ceiling), {len(ceiling): ceiling}
        self.can_be_exact = ceiling.holds(histogram)
        # One colour is no picture, so a target that needs it is not met.
        fewest = fewest_colors(histogram, self.goal, candidates.image.pinned)
        self.fewest_colors = len(ceiling) if self.goal.palette else min(fewest, len(ceiling))

    def run(self) -> Trial:
        """Return the best trial, whether or not it meets the target."""
        if self.most_lossy == 0:
            return self._bisect_colors()
        # An exact result is filtered and packed so well that a little loss can make it larger.
        exact = [self._try(self.most_colors, 0)] if self.can_be_exact else []
        if exact and self.goal.max_size is not None and self._meets(exact[0]):
            return exact[0]
        last = self.solve(self.most_colors, min(DEFAULT_LOSSY, self.most_lossy))
        best = max([*exact, last], key=self._rank)
        while last.colors > self.fewest_colors and not self._is_final(last):
            colors = max(1 << (last.colors - 1).bit_length() - 1, self.fewest_colors)
            is_far = self.goal.max_size is not None and self._spare(last) < -MOST_SAVED_BY_HALVING
            if (
                is_far
                and last.lossy == self.most_lossy
                and colors > max(2 * self.fewest_colors, PACKED_COLORS)
            ):
                colors //= 2
            previous = last
            # With `lossy` at its end, only fewer colours can take the file further.
            is_stuck = last.lossy == self.most_lossy
            last = self.solve(colors, last.lossy - LOSSY_FOR_HALF_THE_COLORS * (not is_stuck), rival=best)
            best = max(best, last, key=self._rank)
            is_worse = last is not best and not (colors == 2 * PACKED_COLORS and previous is best)
            if (
                self._meets(best)
                and last.lossy < self.most_lossy
                and (is_worse or self.trials >= ENOUGH_TRIALS)
            ):
                break
        # Halving may have stepped over the best k, which shows as room left over.
        between = best.colors * 3 // 2
        if self._spare(best) > ROOM_TO_SPARE and best.colors < between < self.most_colors:
            best = max(
                best, self.solve(between, best.lossy + LOSSY_FOR_HALF_THE_COLORS, rival=best), key=self._rank
            )
        return best

    def solve(
        self, colors: int, lossy: float, rival: Trial | None = None, steps: int = STEPS_FOR_ONE_K
    ) -> Trial:
        """Return the best trial at one k, from a guess at `lossy`. Give up if `rival` wins both ways."""
        trials: list[Trial] = []
        gentler = harsher = None  # the nearest trials on each side of the target
        has_rival = rival is not None and self._meets(rival)
        for _ in range(steps):
            lossy = round(min(max(lossy, 0), self.most_lossy), 1)
            if any(trial.lossy == lossy for trial in trials):
                break
            trials.append(trial := self._try(colors, lossy, has_rival))
            is_beaten = has_rival and rival and rival.size <= trial.size and rival.score >= trial.score
            if is_beaten or 0 <= self._spare(trial) <= CLOSE_ENOUGH:
                break
            if self._shortfall(trial) > 0:
                gentler = trial
            else:
                harsher = trial
            lossy = self._next_lossy(trials, gentler, harsher)
        return max(trials, key=self._rank)

    def _next_lossy(self, trials: list[Trial], gentler: Trial | None, harsher: Trial | None) -> float:
        if gentler and harsher:
            low, high = self._shortfall(gentler), self._shortfall(harsher)
            return gentler.lossy + (harsher.lossy - gentler.lossy) * min(max(low / (low - high), 0.1), 0.9)
        last, slope = trials[-1], TYPICAL_SLOPE
        if len(trials) == STEPS_FOR_ONE_K - 1 and not self._meets(last):
            return self.most_lossy if gentler else 0
        if len(trials) > 1:
            slope = (self._shortfall(trials[-2]) - self._shortfall(last)) / (last.lossy - trials[-2].lossy)
        return last.lossy + self._shortfall(last) / max(slope, TYPICAL_SLOPE / 20)

    def _bisect_colors(self) -> Trial:
        best, low, high = self._try(self.most_colors, 0), self.fewest_colors, self.most_colors - 1
        if self._is_final(best):
            return best
        while low <= high:
            trial = self._try((low + high) // 2, 0)
            best = max(best, trial, key=self._rank)
            if self._meets(trial) == (self.goal.max_size is None):
                high = trial.colors - 1
            else:
                low = trial.colors + 1
        return best

    def _try(self, colors: int, lossy: float, has_rival: bool = False) -> Trial:
        """A file that is too large needs a score only to be compared with a rival."""
        if colors not in self.palettes:
            self.palettes[colors] = self.candidates.fit(colors, self.stages)
        made = self.candidates.quantized(self.palettes[colors], lossy, self.stages)
        if has_rival or made.size <= (self.goal.max_size or math.inf):
            made = self.candidates.scored(made)
        self.trials += 1
        return Trial(colors, lossy, made, made.size, made.grade)

    def _meets(self, trial: Trial) -> bool:
        return meets(trial.candidate, self.goal)

    def _spare(self, trial: Trial) -> float:
        """The logarithm of the room left within the target; negative for a miss."""
        if self.goal.quality is not None:
            ratio = (101 - self.goal.quality) / (101 - trial.score)  # 101, since a score can be 100
        else:
            ratio = (self.goal.max_size or 0) / trial.size
        return math.floor(math.log(ratio) * 1e5) / 1e5

    def _shortfall(self, trial: Trial) -> float:
        """Positive if more loss is wanted, to land in the middle of what is close enough."""
        off = self._spare(trial) - CLOSE_ENOUGH / 2
        return off if self.goal.max_size is None else -off

    def _rank(self, trial: Trial) -> tuple[bool, bool, float]:
        return rank(trial.candidate, self.goal)

    def _is_final(self, trial: Trial) -> bool:
        """Fewer colours will neither reach a score that this missed, nor beat a fit that lost nothing."""
        if self.goal.max_size is None:
            return not self._meets(trial)
        return self._meets(trial) and trial.lossy == 0
