"""What every kind of image has, and the one place where a trial becomes a candidate."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import Any

from quantize.metrics.scorer import Scorer
from quantize.model import Palette
from quantize.options.constraints import Retouching
from quantize.options.settings import Settings
from quantize.options.values import MAX_COLORS, MOST_LOSSY, Color
from quantize.palette.fit import fit_palette, least_k
from quantize.palette.monotonic import MonotonicPalettes
from quantize.pipeline.candidate import Candidate, Encoding
from quantize.pipeline.packing import exact_on, packed, repacked
from quantize.pipeline.plan import Plan
from quantize.pipeline.prepare import PreparedImage
from quantize.pipeline.solver import Goal, Ladder, Trial

Levels = Callable[[int], tuple[float, float]]  # the least and the most `lossy` for a number of colours

SLOPE = 0.02  # a level of `lossy` takes about 2% from the bytes, and adds as much to 100 - score


class Kind(ABC):
    """Makes the files of one image."""

    may_order_wcss = True  # a palette may give way to one whose WCSS falls as colours are added

    def __init__(
        self, image: PreparedImage, plan: Plan, scorer: Scorer, threads: int, ordered: dict[int, Palette]
    ) -> None:
        """`ordered` holds the palettes whose WCSS is in order. The rows of a sweep share it."""
        self.image, self.plan, self.threads = image, plan, threads
        self._scorer, self._ordered = scorer, ordered
        self._palettes: dict[Trial, Palette] = {}
        self._candidates: dict[Trial, Candidate] = {}

    @staticmethod
    @abstractmethod
    def share(image: PreparedImage, settings: Settings) -> float | None:
        """Return how far an image is of this kind, up to 1. With 0, the kind still competes for a target."""

    @abstractmethod
    def encode(self, trial: Trial, palette: Palette) -> Encoding:
        """Put the image on a palette."""

    @abstractmethod
    def ladders(self, goal: Goal, default: Trial) -> Iterable[tuple[Ladder, int]]:
        """Return the ladders to be searched for a goal, each with the rung to start from."""

    def ladder_above(self, default: Trial) -> Ladder:
        """Return a ladder from the best trial that is like the default down to the default."""
        levels = sorted({*range(math.ceil(default.lossy)), default.lossy})
        return Ladder([default._replace(lossy=level) for level in levels], SLOPE, SLOPE, luck=0)

    def default(self) -> Trial:
        """Return the trial for the file that is wanted without a target."""
        return Trial(self.plan.dials.most_colors, self.plan.dials.lossy)

    def forecast(self, trial: Trial) -> float | None:
        """Return about the score of a trial, if the kind can tell that for far less than its file costs."""
        return None

    def fit(self, trial: Trial, pinned: tuple[Color, ...]) -> Palette:
        """Return a palette for a trial, which holds the `pinned` colours."""
        return fit_palette(self.image.histogram, trial.colors, self.plan.fitting, self.threads, pinned)

    def fit_in_order(self, colors: int, pinned: tuple[Color, ...]) -> Palette:
        """Return the palette that the default file would have, if so many colours were asked for."""
        return self.fit(Trial(colors, 0), pinned)

    def evaluate(self, trial: Trial) -> Candidate:
        """Return the file for a trial, which is made only once."""
        if trial not in self._candidates:
            image, plan, palette = self.image, self.plan, self.palette(trial)
            is_exact = not trial.lossy and trial.stride == 1 and palette.holds(image.histogram)
            draft = exact_on(palette, image, plan, self.threads) if is_exact else self.encode(trial, palette)
            if plan.retouching != Retouching():
                from quantize.pipeline.retouch import retouched

                draft, pack = (
                    retouched(repacked(draft, image, plan, self.threads), image, plan, self.threads),
                    None,
                )
            else:
                pack = partial(packed, image=image, plan=plan, threads=self.threads)
            # A few frames of an animation will do, unless a score is promised.
            scorer = None if draft.meter and (plan.keeps_look or plan.goal.score is None) else self._scorer
            self._candidates[trial] = Candidate(draft, image, scorer, pack)
        return self._candidates[trial]

    def has_colors_to_spare(self, goal: Goal) -> bool:
        """Whether a trial has reached the goal's score on under half of the colours that it could have."""
        most = min(self.plan.dials.most_colors, len(self.image.histogram))
        return goal.size is None and any(
            2 * trial.colors < most and goal.is_met(file) for trial, file in self._candidates.items()
        )

    def palette(self, trial: Trial) -> Palette:
        """Return the palette for a trial, which is fitted only once."""
        plan, histogram, pinned = self.plan, self.image.histogram, self.image.pinned
        if plan.palette:
            return plan.palette
        if plan.orders_wcss and self.may_order_wcss and trial.colors == plan.dials.most_colors:
            fewest = plan.dials.fewest_colors if pinned else least_k(histogram, plan.fitting.lock)
            return MonotonicPalettes(
                histogram,
                lambda colors, more: self.fit_in_order(colors, (*pinned, *more)),
                fewest,
                plan.fitting,
                self.threads,
                self._ordered,
            ).palette(trial.colors)
        if (key := trial._replace(lossy=0, stride=1)) not in self._palettes:
            self._palettes[key] = self.fit(key, pinned)
        return self._palettes[key]

    def descent(
        self,
        first: Trial,
        counts_to_halve: int,
        step: float,
        levels: Levels,
        fewest: int = 0,
        utmost: float = MOST_LOSSY,
    ) -> list[Trial]:
        """Return trials like `first`, with ever fewer colours, and for each number the span of `lossy` that
        `levels` gives. The most colours start without loss, and the fewest end with all that is allowed."""
        dials = self.plan.dials
        most, ceiling = first.colors, min(dials.most_lossy, utmost)
        fewest = min(max(fewest, dials.fewest_colors), most)
        trials = _span(most, 0, ceiling if most == fewest else levels(most)[1], step, ceiling, *first[2:])
        for colors, span in _rungs(counts_to_halve, step, levels, ceiling, *first[2:]).items():
            trials += span if fewest < colors < most else ()
        return trials + _span(fewest, levels(fewest)[0], ceiling, step, ceiling, *first[2:]) * (fewest < most)


@lru_cache(maxsize=64, typed=True)  # making a ladder anew would take a tenth of an icon's time
def _rungs(
    counts_to_halve: int, step: float, levels: Levels, ceiling: float, *dials: Any
) -> dict[int, list[Trial]]:
    """Return the trials for each number of colours that a ladder may have."""
    counts = (round(MAX_COLORS / 2 ** (number / counts_to_halve)) for number in range(8 * counts_to_halve))
    return {colors: _span(colors, *levels(colors), step, ceiling, *dials) for colors in counts}


def _span(colors: int, low: float, high: float, step: float, ceiling: float, *dials: Any) -> list[Trial]:
    low, high = min(low, ceiling), min(high, ceiling)
    levels = [high - step * number for number in range(int((high - low) / step) + 1)]
    return [Trial(colors, level, *dials) for level in sorted({low, *levels})]
