"""A screenshot, a chart or an icon: it gets as few colours as it needs, and a dither only if it bands."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from quantize.arrays import words
from quantize.color.graphic import GraphicMatch, WeightedPixels
from quantize.metrics.scorer import THIN
from quantize.model import Palette, mix, ramp
from quantize.options.resolving import dither_of
from quantize.options.settings import Distance, Settings
from quantize.options.values import DEFAULT_LOSSY, Color
from quantize.palette.fit import fit_palette
from quantize.palette.graphic import GraphicFitter
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.kinds.base import SLOPE, Levels
from quantize.pipeline.kinds.photo import PACKED_COLORS, Photo
from quantize.pipeline.packing import QUICKLY_PACKED
from quantize.pipeline.palettes import fewest_colors
from quantize.pipeline.prepare import PreparedImage
from quantize.pipeline.solver import Goal, Ladder, Trial, likely_rung, solve, spare_rungs
from quantize.remap.refit import refit_graphic
from quantize.remap.repeats import LEAST_ERROR, GraphicStrokes, RepeatRemapper
from quantize.remap.rows import PIECE_BYTES
from quantize.remap.strips import Held
from quantize.support.caching import cached_property
from quantize.write.formats import Packing

SMALL_SIDES = (224, 96)  # a photo is taken ever more for an icon, from the first side down to the second
FEW_COLORS = (4000, 1000)
KNEE = 46  # the level of `lossy` at which fewer colours pay as well as more loss
BEST_KNEES = (KNEE, KNEE - 10, KNEE + 10)  # it differs from image to image, which is worth 2% of the bytes
COUNTS_TO_HALVE, LOSSY_TO_HALVE = 12, 24  # rungs, and the levels of `lossy` that do about as much
SIZE_SLOPE, LOSS_SLOPE, SMALL_LOSS_SLOPE, LUCK = 0.021, 0.03, 0.045, 12
# The score that the default file is aimed at, and those between which it is left as it comes.
SAME_LOOK, LEAST_SAME_LOOK, MOST_SAME_LOOK = 92.3, 90.5, 94.5
QUICK_TO_TRY, SLACK = 10_000, 4  # the busy pixels past which a file is made again only if far too good; rungs
# 100 - score is about LOSS * (mean squared error) ^ LOSS_POWER, to within a fifth.
LOSS, SMALL_LOSS, LOSS_POWER = 9.6, 10.4, 0.3
FIRST_COLORS = (56, 96)  # of the rough palette, for a large image and a small one
# In a forecast, 100 - score goes as this power of the palette's error, and rises so much a level of `lossy`.
ERROR_POWER, LOSSY_SLOPE = 0.41, 0.009
LEAST_CLIMB = 1.15  # the factor on the colours, each time that a gradient needs more
LEAST_REFITTED = 24  # under this `lossy`, too few pixels leave their nearest entries to move them
WORTH_A_DITHER = 1.5  # points; it adds about a third to the bytes
MOST_DITHERED_LOSSY = 56  # with more, fewer colours without a dither are better
MOST_FILLS = 200  # with more, as in a heat map, the rest of the picture would get too few entries
MERGED_FILLS = "it has more flat colours than a palette holds, so some would merge"


class Graphic(Photo):
    @staticmethod
    def share(image: PreparedImage, settings: Settings) -> float | None:
        options, histogram = settings.options, image.histogram
        is_automatic = (dither_of(options), settings.fitting.distance) == ("auto", Distance("oklab"))
        if (
            not is_automatic
            or options.plain
            or options.dither_strength
            or options.palette
            or settings.is_shared
        ):
            return None
        if not len(histogram.visible) or image.picture.width > PIECE_BYTES:
            return None
        # A toolbar or a texture has far fewer colours than a photo of its size.
        side = math.sqrt(image.picture.area) * mix(1, 0.5, ramp(len(histogram), *FEW_COLORS))
        share = max(histogram.flatness, ramp(side, *SMALL_SIDES))
        return share * (options.effort != "fast") if share else None

    def default(self) -> Trial:
        dials, pixels = self.plan.dials, self._pixels
        trial = Trial(dials.most_colors, dials.lossy, dithers=False, pins_fills=dials.chooses_colors)
        if dials.chooses_colors and dials.lossy:
            trial = self._same_look(trial)
        dithered = trial._replace(colors=dials.most_colors, lossy=dials.lossy, dithers=True)
        if self._needs_dither(trial):
            return dithered
        # Steps in a wide gradient can cost 20 points while their mean error is still small.
        if (
            pixels.is_shaded
            and not self._is_coarse
            and (grade := self.evaluate(trial).scores.grade) < LEAST_SAME_LOOK - 1
        ):
            dithered = dithered._replace(lossy=dials.lossy / 2) if dials.chooses_colors else dithered
            return dithered if self.evaluate(dithered).scores.grade > grade + WORTH_A_DITHER else trial
        return trial

    def ladders(self, goal: Goal, default: Trial) -> Iterable[tuple[Ladder, int]]:
        most = self.plan.dials.most_colors
        for knee in BEST_KNEES if self.plan.effort == "best" else (KNEE,):
            ladder = self._ladder(Trial(most, 0, dithers=False), knee)
            yield ladder, likely_rung(ladder, goal, default, self.evaluate(default))
        if default.colors == most and not self.has_colors_to_spare(goal):  # a dither can stand for more
            ladder = self.dithered_ladder().where(
                lambda t: t.colors == most and t.lossy <= MOST_DITHERED_LOSSY
            )
            yield ladder, len(ladder.trials) - 1

    def ladder_above(self, default: Trial) -> Ladder:
        ladder = super().ladder_above(default)
        more = self._ladder(default._replace(colors=self.plan.dials.most_colors), default.lossy)
        more = more.where(lambda trial: trial.colors > default.colors)
        return more._replace(trials=[*more.trials, default]) if more.trials else ladder

    def forecast(self, trial: Trial) -> float | None:
        """Predict a trial's score from the most similar file so far and their palettes' errors."""
        made = [each for each in self._candidates if not each.dithers]
        if trial.dithers or not made or trial in made:
            return None
        like = min(made, key=lambda each: (abs(each.colors - trial.colors), abs(each.lossy - trial.lossy)))
        error, known = (max(self._match(each).busy_error, LEAST_ERROR) for each in (trial, like))
        rise = (error / known) ** ERROR_POWER * math.exp(LOSSY_SLOPE * (trial.lossy - like.lossy))
        return round(float(100.5 - (100.5 - self._candidates[like].scores.grade) * rise), 4)

    def fit(self, trial: Trial, pinned: tuple[Color, ...]) -> Palette:
        fitter, pinned = None if trial.dithers else self._fitter, (*pinned, *self._fills(trial))
        return fit_palette(
            self.image.histogram, trial.colors, self.plan.fitting, self.threads, pinned, fitter
        )

    def fit_in_order(self, colors: int, pinned: tuple[Color, ...]) -> Palette:
        palette = self.fit(Trial(colors, 0, dithers=False), pinned)
        return (
            self.fit(Trial(colors, 0), pinned) if GraphicMatch(self._pixels, palette).has_banding else palette
        )

    def encode(self, trial: Trial, palette: Palette) -> Encoding:
        image, plan, pixels = self.image, self.plan, self._pixels
        if trial.dithers:
            made = super().encode(trial, palette)
        else:
            remapper = RepeatRemapper(
                self._match(trial), self._strokes, trial.lossy, super().held(trial, palette), self.threads
            )
            frame = remapper.remap(image.format.cost_model, plan.remapping)
            if trial.lossy >= LEAST_REFITTED and self._may_refit(trial, palette):
                locked = (*plan.fitting.lock, *self.pinned(trial))
                frame = frame._replace(palette=refit_graphic(self._match(trial), frame.indices, locked))
            data = image.format.write(image.picture, [frame], Packing(plan.effort, threads=self.threads))
            # Its parse is nearly as good as a second one. What is left to gain is a filter, on gradients.
            is_packed = (
                image.picture.area > QUICKLY_PACKED and not pixels.is_gradient and plan.effort != "best"
            )
            made = Encoding(data, frame.palette, [frame._replace(patch=None)], is_packed=is_packed)
        return replace(made, flaw=MERGED_FILLS) if trial.pins_fills and self._kept_fills is None else made

    def pinned(self, trial: Trial) -> tuple[Color, ...]:
        return (*self.image.pinned, *self._fills(trial))

    def held(self, trial: Trial, palette: Palette) -> Held | None:
        held, colors = super().held(trial, palette), words(self.image.histogram.colors)
        if not (fills := self._fills(trial)):
            return held
        entries = np.full(len(colors), -1, np.int16)
        for index, entry in enumerate(palette.colors):
            if entry in fills:
                entries[colors == words(palette.array)[index]] = index
        of_fills = self._pixels.spread(entries)
        return of_fills if held is None else np.maximum(held, of_fills)

    @property
    def _is_coarse(self) -> bool:
        """Whether more loss than the default was asked for, with the number of colours left to us."""
        return self.plan.dials.chooses_colors and self.plan.dials.lossy > DEFAULT_LOSSY

    def _needs_dither(self, trial: Trial) -> bool:
        return not self._is_coarse and self._match(trial).has_banding

    def _may_refit(self, trial: Trial, palette: Palette) -> bool:
        """Whether entries may leave the places that the fit gave them."""
        plan = self.plan
        is_ordered = plan.orders_wcss and trial.colors == plan.dials.most_colors
        is_thin = min(self._pixels.shape) < THIN  # then a better score only buys too few colours
        return not (
            is_ordered or is_thin or plan.fitting.allowed.is_confined or palette.holds(self.image.histogram)
        )

    def _same_look(self, first: Trial) -> Trial:
        """Return a trial with about as few colours as leave the picture looking the same, at this `lossy`."""
        scale = round(math.exp(SLOPE * (first.lossy - DEFAULT_LOSSY)), 5)
        aim, least, most = (100 - scale * (100 - s) for s in (SAME_LOOK, LEAST_SAME_LOOK, MOST_SAME_LOOK))
        # A picture that all its colours do not suffice for is held to less, the more loss is asked for.
        least_lossy = first.lossy / 4 + 1.25 * max(first.lossy - DEFAULT_LOSSY, 0)
        ladder = self._ladder(first, max(min(first.lossy, DEFAULT_LOSSY), least_lossy))
        ladder = ladder.where(lambda trial: trial.lossy >= least_lossy)
        guess = self._guess(ladder, aim)
        start = self._smooth_enough(ladder, guess)
        if self._needs_dither(ladder.trials[start]):
            return ladder.trials[start]  # its score would change nothing
        most = most if start == guess else 100
        grade = self.evaluate(ladder.trials[start]).scores.grade
        if not least <= grade <= (most if self._pixels.busy_pixels < QUICK_TO_TRY else (most + 100) / 2):
            # A large image goes only as far as it must, so that two that are alike get files that are alike.
            # A small one's score has too much luck for that, so anything between the bounds will do.
            smallness = self._pixels.smallness
            goal = Goal(least if grade < least else mix(aim, least, smallness), trims=False)
            slack = mix(SLACK, spare_rungs(100 - scale * (100 - MOST_SAME_LOOK), least, ladder), smallness)
            start = ladder.trials.index(solve(self.evaluate, ladder, goal, start, slack))
        return ladder.trials[self._smooth_enough(ladder, start)]

    def _smooth_enough(self, ladder: Ladder, place: int) -> int:
        """Return a rung from `place` up that has the colours for the picture's gradients, or all of them.

        The score hardly sees steps in a smooth area. Whoever asks for more loss accepts them.
        """
        while not self._is_coarse and (trial := ladder.trials[place]).colors < ladder.trials[0].colors:
            match = self._match(trial)
            if match.contours <= 1 and not match.has_banding:
                break
            # Along a gradient the squared error falls as the square of the entries.
            colors = math.ceil(trial.colors * max(math.sqrt(match.contours), LEAST_CLIMB))
            place = min(ladder.place(trial._replace(colors=colors)), place - 1)
        return place

    def _guess(self, ladder: Ladder, score: float) -> int:
        """Return the rung that should give a score, from the error of a rough palette."""
        first = ladder.trials[0]
        pinned = Palette(self.pinned(first)).array
        place = ladder.place(
            Trial(round(mix(*FIRST_COLORS, self._pixels.smallness)) + len(pinned), DEFAULT_LOSSY)
        )
        for _ in range(2):
            trial = ladder.trials[place]
            loss = (
                mix(LOSS, SMALL_LOSS, self._pixels.smallness)
                * max(self._fitter.rough_error(trial.colors, pinned), 1e-4) ** LOSS_POWER
            )
            rungs = spare_rungs(100.5 - loss, score, ladder)
            wanted = math.log2(trial.colors) - rungs / COUNTS_TO_HALVE
            colors = round(min(max(2**wanted, ladder.trials[-1].colors), first.colors))
            place = ladder.place(Trial(colors, DEFAULT_LOSSY - LOSSY_TO_HALVE * (wanted - math.log2(colors))))
            if abs(math.log2(colors / trial.colors)) < 1:
                break
        return place

    def _ladder(self, first: Trial, knee: float) -> Ladder:
        histogram = self.image.histogram
        fewest = fewest_colors(histogram, self.plan.fitting.lock, self.pinned(first))
        first = first._replace(colors=min(first.colors, len(histogram) + len(self.plan.fitting.lock)))
        trials = self.descent(first, COUNTS_TO_HALVE, LOSSY_TO_HALVE / COUNTS_TO_HALVE, _levels(knee), fewest)
        return Ladder(trials, SIZE_SLOPE, mix(LOSS_SLOPE, SMALL_LOSS_SLOPE, self._pixels.smallness), LUCK)

    def _fills(self, trial: Trial) -> tuple[Color, ...]:
        return (self._kept_fills or ()) if trial.pins_fills else ()

    @cached_property
    def _kept_fills(self) -> tuple[Color, ...] | None:
        """The colours of outlined areas, which the default file keeps exact; None if no palette can."""
        image, fills = self.image, self._pixels.fills
        if (
            fewest_colors(image.histogram, self.plan.fitting.lock, (*image.pinned, *fills.colors))
            > self.plan.dials.most_colors
        ):
            return None
        return (fills if len(fills) <= MOST_FILLS else self._pixels.distinct_fills).colors

    @cached_property
    def _pixels(self) -> WeightedPixels:
        return WeightedPixels(self.image.picture.pixels.first, self.image.histogram)

    @cached_property
    def _fitter(self) -> GraphicFitter:
        return GraphicFitter(self._pixels)

    @cached_property
    def _strokes(self) -> GraphicStrokes:
        return GraphicStrokes(self._pixels)

    def _match(self, trial: Trial) -> GraphicMatch:
        if (key := (trial.colors, trial.dithers, trial.pins_fills)) not in self._matches:
            self._matches[key] = GraphicMatch(self._pixels, self.palette(trial))
        return self._matches[key]

    @cached_property
    def _matches(self) -> dict[tuple[int, bool, bool], GraphicMatch]:
        return {}


@lru_cache
def _levels(knee: float) -> Levels:
    def levels(colors: int) -> tuple[float, float]:
        # Where indices get shorter, and where one colour is many, less loss bridges the gap in bytes.
        gap = LOSSY_TO_HALVE // 2 if colors == PACKED_COLORS else LOSSY_TO_HALVE // 2 // colors * 2
        return max(knee - gap, 0), knee

    return levels
