"""The goal, the one ranking of files by it, and the one solver that finds the file for it on a ladder."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import NamedTuple

from quantize.pipeline.candidate import Candidate

SMOOTH = 0.3  # rungs by which a prediction can be off where only `lossy` changes
LEAST_SLOPE = 0.2  # of a ladder's usual slope, so that a level stretch does not send a guess far away
LEEWAY = 1.025  # by which the file for a lower score may be the larger
FAR = 0.22  # in the logarithm of 100 - score; a forecast so far from the goal is seldom on the wrong side
TOO_LARGE, TOO_POOR, MET = range(3)


class Trial(NamedTuple):
    """A setting of the dials. Each kind of image turns those that it has."""

    colors: int
    lossy: float
    dithers: bool = True
    pins_fills: bool = False
    stride: int = 1  # one frame of so many is kept


class Ladder(NamedTuple):
    """Trials from the largest file to the smallest. They do not depend on the score or size that is asked."""

    trials: list[Trial]
    size_slope: float  # about how far the logarithm of the bytes falls with each rung
    loss_slope: float  # and how far that of 100 - score rises
    luck: float  # the rungs by which a lucky or an unlucky palette can seem out of place

    def place(self, trial: Trial) -> int:
        """Return the number of the rung that is most like a trial."""
        after = bisect_left(self.trials, -trial.colors, key=_minus_colors)
        gap = min(abs(each.colors - trial.colors) for each in self.trials[max(after - 1, 0) : after + 1])
        first = bisect_left(self.trials, -trial.colors - gap, key=_minus_colors)
        nearest = range(first, bisect_right(self.trials, gap - trial.colors, key=_minus_colors))
        return min(nearest, key=lambda place: abs(self.trials[place].lossy - trial.lossy))

    def where(self, is_allowed: Callable[[Trial], bool]) -> Ladder:
        return self._replace(trials=list(filter(is_allowed, self.trials)))


class Goal(NamedTuple):
    """The smallest file that reaches `score` or, with a `size`, the best one that fits."""

    score: float | None = None
    size: int | None = None
    trims: bool = True  # the score must hold without the picture's margins too

    def grade(self, candidate: Candidate) -> float:
        return candidate.grade if self.trims else candidate.scores.grade

    def quick_grade(self, candidate: Candidate) -> float:
        """Return the grade, but without the second score that it may take if the first misses already."""
        return candidate.scores.grade if candidate.scores.grade < (self.score or 0) else self.grade(candidate)

    def fits(self, candidate: Candidate) -> bool:
        return self.size is None or candidate.size <= self.size

    def is_met(self, candidate: Candidate) -> bool:
        return self.fits(candidate) and (self.score is None or self.quick_grade(candidate) >= self.score)

    def rank(self, candidate: Candidate) -> tuple[int, float]:
        """Return a key by which the better file is the greater. Of those that miss, that is the closest."""
        if not self.fits(candidate):
            return TOO_LARGE, -candidate.size
        if not self.is_met(candidate):
            return TOO_POOR, self.grade(candidate)
        return MET, -candidate.size if self.size is None else candidate.scores.whole

    def spare(self, candidate: Candidate, ladder: Ladder) -> float:
        """Return about how many rungs a file is on the safe side of the goal; under 0, it misses."""
        if self.size is not None:
            return _log(self.size / candidate.size) / ladder.size_slope
        return spare_rungs(self.quick_grade(candidate), self.score or 0, ladder)


def spare_rungs(score: float, wanted: float, ladder: Ladder) -> float:
    """Return about how many rungs lie between a score and a lower one."""
    return _log((100.5 - wanted) / (100.5 - score)) / ladder.loss_slope


def likely_rung(ladder: Ladder, goal: Goal, trial: Trial, candidate: Candidate) -> int:
    """Return the rung to start from, given the file of a trial that is like one of the ladder's."""
    last = len(ladder.trials) - 1
    place = ladder.place(trial) if goal.size is not None else last - ladder.place(trial)
    edge = place - goal.spare(candidate, ladder)
    place = _roundest(*(min(max(math.ceil(edge + luck), 0), last) for luck in (-ladder.luck, ladder.luck)))
    return place if goal.size is not None else last - place


def solve(
    evaluate: Callable[[Trial], Candidate],
    ladder: Ladder,
    goal: Goal,
    start: int,
    slack: float = 0,
    forecast: Callable[[Trial], float | None] = lambda trial: None,
    size_to_beat: float = math.inf,
) -> Trial:
    """Return the best trial for a goal, or the closest, from the rung `start`. One with at most `slack`
    rungs to spare will do. The search is given up if it would need `size_to_beat` bytes or more.

    Of the rungs that could be the answer, the one with the roundest number is tried. So two goals that are
    near each other try the same files, and luck cannot give the stricter one the smaller file. A rung's file
    is not made if the `forecast` of its score is far from the goal, unless the search ends beside it.
    """
    # From here on, later rungs are the safer ones.
    trials = ladder.trials if goal.size is not None else ladder.trials[::-1]
    place = start if goal.size is not None else len(trials) - 1 - start
    spares, unmade, floor = dict[int, float](), set[int](), 0.0
    while True:
        expected = None if place in unmade or goal.size is not None else forecast(trials[place])
        spare = 0 if expected is None else spare_rungs(expected, goal.score or 0, ladder)
        if abs(spare) * ladder.loss_slope > FAR:
            unmade.add(place)
        else:
            unmade.discard(place)
            candidate = evaluate(trials[place])
            spare, size = goal.spare(candidate, ladder), len(candidate.draft.data)
            if goal.size is None and spare < 0:
                if (floor := max(floor, size / LEEWAY)) >= size_to_beat:
                    return trials[place]
            elif size < floor and place < len(trials) - 1:
                spare = -SMOOTH  # it is far smaller than a file that missed, which a lower score would get
        spares[place] = spare
        missed = max((each for each in spares if spares[each] < 0), default=-1)
        met = min((each for each in spares if spares[each] >= 0), default=len(trials))
        edge = min(max(_crossing(spares, missed, met, slack / 2), missed + 0.01), met, len(trials) - 1)
        is_smooth = (
            len({trials[p].colors for p in (place, max(math.ceil(edge) - 1, 0), math.ceil(edge))}) == 1
        )
        doubt = SMOOTH if is_smooth or slack else ladder.luck
        first, last = max(math.ceil(edge - doubt), missed + 1), min(math.ceil(edge + doubt), met - 1)
        if first <= last and not 0 <= spare <= slack:
            place = _roundest(first, last)
        elif ends := unmade & {missed, met}:
            place = max(ends)
        else:
            break
    spares = {place: spare for place, spare in spares.items() if place not in unmade}

    def rank(place: int) -> tuple[int, float]:
        return goal.rank(evaluate(trials[place]))

    passed = {place: len(evaluate(trials[place]).draft.data) for place in spares if spares[place] >= 0}
    near = [place for place, size in passed.items() if size <= LEEWAY * passed[met]]
    best = met if passed and goal.size else max(near or spares, key=rank)
    # Fewer colours always take fewer bytes, but may be lucky enough to score higher.
    for place in range(met + 1, len(trials)) if goal.size and not slack else ():
        if place >= best + ladder.luck or trials[place].colors == trials[0].colors:
            break
        best = max(best, place, key=rank)
    return trials[best]


def _crossing(spares: dict[int, float], missed: int, met: int, aim: float) -> float:
    """Predict where the spare is `aim`: between the nearest rungs on each side, or from the last two."""
    if missed in spares and met in spares:
        return missed + (met - missed) * (spares[missed] - aim) / (spares[missed] - spares[met])
    *earlier, (place, spare) = spares.items()
    slope = (spare - earlier[-1][1]) / (place - earlier[-1][0]) if earlier else 1
    return place - (spare - aim) / max(slope, LEAST_SLOPE)


def _minus_colors(trial: Trial) -> int:
    return -trial.colors


def _roundest(first: int, last: int) -> int:
    """Return the number from `first` to `last` that the highest power of two divides."""
    return last & -1 << ((first - 1) ^ last).bit_length() - 1 if first else 0


def _log(value: float) -> float:
    """Rounded down, so that a search takes the same steps with any maths library."""
    return math.floor(math.log(value) * 1e6) / 1e6
