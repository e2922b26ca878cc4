"""The search for the best animation within a size, in a few conversions.

One dial raises `lossy`, and past the usual end of that it also takes colours away. Where it would
have to be turned so far that the picture falls apart, frames are dropped first.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

from quantize.options.values import DEFAULT_LOSSY, MOST_LOSSY
from quantize.pipeline.candidate import Candidate
from quantize.pipeline.candidates import Candidates
from quantize.pipeline.palettes import fewest_colors
from quantize.read.timeline import thinned

AIM, CLOSE_ENOUGH = 0.96, 0.91  # shares of the limit
SLOPE = 0.02  # how the logarithm of the size falls with a step of the dial, until that is measured
UTMOST_LOSSY = 136  # beyond what can be asked for, yet better than what so few colours would give
FINEST, STEPS_TO_HALVE = 3, 18  # the dial's lower end, and its steps to halve the colours
LOSS_SLOPE = 0.017  # how the logarithm of (100 - score) rises with a step
# To hold the first score, the rate may fall to the first number of frames a second. Then to the second.
RATE_CUTS = ((55, 4), (25, 1))
LEAST_FRAMES = 3
LEAST_SAVING = 0.25  # as a logarithm, for dropping frames to be worth it
SAVING_OF_FRAMES = 0.7  # the size goes as this power of their number, since the rest differ more
MOST_TRIALS = 8  # once one fits


class Trial(NamedTuple):
    dial: float
    excess: float  # the logarithm of its size over the aim


def search_within_size(candidates: Candidates) -> list[Candidate]:
    """Return the best that fits, or else the smallest."""
    image, goal = candidates.image, candidates.settings.goal
    assert goal.max_size is not None
    if image.has_few_colors(goal) and (exact := candidates.exact()) and exact.size <= goal.max_size:
        return [candidates.scored(exact)]
    search, step = _Search(candidates, goal.max_size), 1
    dial, rate = search.usual, 1000 * len(image.durations) / sum(image.durations)
    for least_score, least_fps in () if goal.keeps_rate else RATE_CUTS:
        if not (excess := search.run(dial, least_score)):
            break
        wanted = max(step + 1, math.ceil(step * math.exp(excess / SAVING_OF_FRAMES) - 0.25))
        further = min(wanted, int(rate / least_fps + 0.01), len(image.durations) // LEAST_FRAMES)
        if further > step and (thinner := _with_fewer_frames(candidates, search, further)):
            search, step = thinner, further
        dial = search.next_dial()
    else:
        search.run(dial)
    note = f"the frame rate was lowered from {rate:.3g} to {rate / step:.3g} a second to fit"
    return [replace(search.result(), notes=(note,)) if step > 1 else search.result()]


def _with_fewer_frames(candidates: Candidates, search: _Search, step: int) -> _Search | None:
    """Go on with one frame of every `step`, unless that saves little, as when most bytes are the first's."""
    image = candidates.image
    reference = thinned(image.reference, step)
    picture = reference if image.picture is image.reference else thinned(image.picture, step)
    fewer = Candidates(
        replace(image, picture=picture, reference=reference), candidates.settings, candidates.threads
    )
    thinner = _Search(fewer, search.limit)
    thinner.turn(search.last.dial)
    return thinner if search.last.excess - thinner.last.excess >= LEAST_SAVING else None


class _Search:
    def __init__(self, candidates: Candidates, limit: int) -> None:
        self._candidates, self.limit, self._goal = candidates, limit, candidates.settings.goal
        self._stages, histogram = candidates.settings.stages, candidates.image.histogram
        self._largest = candidates.largest_palette(self._stages)
        most = len(self._largest)
        self._fewest = most if self._goal.palette else min(fewest_colors(histogram, self._goal, ()), most)
        self._lowest = min(FINEST, self._goal.most_lossy)
        self._highest = self._goal.most_lossy + STEPS_TO_HALVE * math.log2(most / self._fewest)
        self.usual = min(DEFAULT_LOSSY, self._goal.most_lossy)
        self._trials: dict[tuple[int, float], Trial] = {}
        self._best: Candidate | None = None
        self._best_setting = most, 0.0
        self._colors: int | None = None  # once the dial no longer sets them
        self._most_lossy = UTMOST_LOSSY if self._goal.most_lossy == MOST_LOSSY else self._goal.most_lossy

    @property
    def last(self) -> Trial:
        return list(self._trials.values())[-1]

    def run(self, dial: float, least_score: float | None = None) -> float:
        """Close in on the limit. If the score would fall under the least, return the excess left there."""
        while True:
            is_over = self._best and self._best.size > self.limit
            if least_score and is_over and dial > (edge := self._edge(least_score)):
                return max(self.last.excess * (dial - edge) / (dial - self.last.dial), 1e-3)
            if not self.turn(dial):
                break
            assert self._best
            fits = self._best.size <= self.limit
            if fits and (self._best.size >= CLOSE_ENOUGH * self.limit or len(self._trials) >= MOST_TRIALS):
                break
            dial = self.next_dial()
        if self._best and self._best.size > self.limit:
            self.turn(self._highest)
        if self._best and self._best.size < CLOSE_ENOUGH * self.limit and self._colors is None:
            # One colour more was too much, so the room is spent on less loss.
            colors, lossy = self._best_setting
            if colors < len(self._largest):
                self._colors, self._highest = colors, lossy
                self._trials = {(colors, lossy): self._trials[colors, lossy]._replace(dial=lossy)}
                self.run(self.next_dial())
        return 0

    def _edge(self, score: float) -> float:
        """Guess the setting that gives `score`, from the smallest file so far."""
        meter = self._best and self._best.meter
        loss = 101 - (meter.rough_scores(self._candidates.threads).whole if meter else 100)
        return min(self.last.dial + round(math.log((101 - score) / loss), 5) / LOSS_SLOPE, self._highest)

    def next_dial(self) -> float:
        trials = list(self._trials.values())
        over = max((trial for trial in trials if trial.excess > 0), default=None)
        under = min((trial for trial in trials if trial.excess <= 0), default=None)
        if over and under:
            share = over.excess / (over.excess - under.excess)
            return over.dial + (under.dial - over.dial) * min(max(share, 0.1), 0.9)
        last, slope = trials[-1], SLOPE
        if len(trials) > 1:
            slope = max((trials[-2].excess - last.excess) / (last.dial - trials[-2].dial), SLOPE / 4)
        return last.dial + last.excess / slope

    def result(self) -> Candidate:
        candidates, best = self._candidates, self._best
        assert best
        if best.meter is None or self._goal.least_score is not None:
            return candidates.scored(best)
        return replace(best, scores=best.meter.scores(candidates.threads))

    def turn(self, dial: float) -> bool:
        """Make a file, and return whether that setting was a new one."""
        dial = min(max(dial, self._lowest), self._highest)
        most, most_lossy = len(self._largest), self._goal.most_lossy
        colors = max(round(most / 2 ** (max(dial - most_lossy, 0) / STEPS_TO_HALVE)), self._fewest)
        colors = self._colors or colors
        if (setting := (colors, round(min(dial, self._most_lossy), 1))) in self._trials:
            return False
        palette = self._largest if colors == most else self._candidates.fit(colors, self._stages)
        made = self._candidates.quantized(palette, setting[1], self._stages)
        self._trials[setting] = Trial(dial, round(math.log(made.size / (AIM * self.limit)), 5))
        rivals = [made, self._best] if self._best else [made]
        self._best = max(rivals, key=lambda each: each.size if each.size <= self.limit else -each.size)
        self._best_setting = setting if self._best is made else self._best_setting
        return True
