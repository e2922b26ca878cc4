"""The ladder above the palettes: a still in true colour, with ever less precision."""

from __future__ import annotations

import math
from dataclasses import replace

from quantize.arrays import Bytes
from quantize.metrics.scorer import Scorer
from quantize.model import Palette
from quantize.pipeline.candidate import Candidate, Encoding
from quantize.pipeline.plan import Plan
from quantize.pipeline.prepare import PreparedImage
from quantize.pipeline.solver import Goal, Ladder, Trial, spare_rungs
from quantize.pipeline.true_color import packed_again, quick_file
from quantize.support.caching import cached_property
from quantize.write.compress import AVERAGE, PAETH, bands, compress_rows
from quantize.write.formats import Packing
from quantize.write.png_samples import least_samples
from quantize.write.rounding import Predictor, Weights, error_weights, rounded

# A trial's `colors` is its precision here: the bits that a squared level of error is worth double every few.
RUNGS_TO_DOUBLE, LEAST_PRECISION, MOST_PRECISION = 4, -16, 20
LADDER = Ladder([Trial(n, 0) for n in range(MOST_PRECISION, LEAST_PRECISION - 1, -1)], 0.022, 0.05, luck=3)
USUAL_SCORE = 91  # at a precision of 0
SAMPLE_BYTES = 1 << 17
LEAST_SHARE = 0.6  # the share of its estimate that the file for a goal takes at least


class Precision:
    """Makes the rounded files of one still."""

    def __init__(self, image: PreparedImage, plan: Plan, scorer: Scorer, threads: int) -> None:
        self._image, self._scorer, self._packing = image, scorer, Packing(plan.effort, threads=threads)
        self._pixels, self._candidates = image.picture.pixels.first, dict[Trial, Candidate]()
        self._usual_size, filter = _best_filter(self._pixels)
        self._predictor = Predictor(filter, subtracts_green=image.format.name == "webp")
        # Its colours do not show that it was reduced.
        metadata = image.picture.metadata
        marks = [mark for mark in plan.true_color.marks if mark not in metadata.blocks]
        self._marked = replace(image.picture, metadata=replace(metadata, blocks=(*marks, *metadata.blocks)))

    def start(self, goal: Goal) -> int:
        """Return the rung that should reach the goal's score."""
        rung = MOST_PRECISION + round(spare_rungs(USUAL_SCORE, goal.score or 0, LADDER))
        return min(max(rung, 0), len(LADDER.trials) - 1)

    def least_size(self, goal: Goal) -> float:
        """Return a size that the file for a goal is unlikely to be under, without making one."""
        return (
            LEAST_SHARE
            * self._usual_size
            * round(math.exp(LADDER.size_slope * (MOST_PRECISION - self.start(goal))), 4)
        )

    def evaluate(self, trial: Trial) -> Candidate:
        """Return the file for a trial, which is made only once."""
        if trial not in self._candidates:
            pixels = rounded(self._pixels, self._weights * _worth(trial), self._predictor)
            data = quick_file(pixels, self._marked, self._image.format, self._packing)
            draft = Encoding(data, Palette(()), None, pixels=pixels)
            self._candidates[trial] = Candidate(draft, self._image, self._scorer, self._packed)
        return self._candidates[trial]

    def _packed(self, draft: Encoding) -> Encoding:
        pixels = draft.shown(self._image).first
        return replace(
            draft, data=packed_again(draft.data, pixels, self._marked, self._image.format, self._packing)
        )

    @cached_property
    def _weights(self) -> Weights:
        weights = error_weights(self._pixels)
        if self._image.border:
            weights[[0, -1]] = weights[:, [0, -1]] = 0
        return weights


def _best_filter(pixels: Bytes) -> tuple[float, int]:
    """Return about how many bytes a precision of 0 takes, and under which filter, from a sample as PNG."""
    sample = bands(pixels, SAMPLE_BYTES)
    weights, packing = error_weights(sample), Packing("default", is_thorough=False)

    def size(filter: int) -> float:
        rows, channels, *_ = least_samples(rounded(sample, weights, Predictor(filter)))
        return len(compress_rows(rows, packing, channels)) * len(pixels) / len(sample)

    return min((size(filter), filter) for filter in (AVERAGE, PAETH))


def _worth(trial: Trial) -> float:
    return round(2 ** (trial.colors / RUNGS_TO_DOUBLE), 4)
