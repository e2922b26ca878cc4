"""An animation: it is held steady, its frames may have palettes of their own, and some may be dropped."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from quantize.color.alpha import threshold_alpha
from quantize.color.flat import fill_colors, missed_fills
from quantize.color.pixel_art import is_pixel_art
from quantize.metadata.mark import as_reduced
from quantize.metrics.film_meter import FilmMeter
from quantize.model import IndexedFrame, Palette, Picture, mix, ramp
from quantize.options.settings import Settings
from quantize.options.values import DEFAULT_LOSSY, MAX_COLORS, MOST_LOSSY, Color
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.kinds.photo import Photo
from quantize.pipeline.packing import exact_without_palette
from quantize.pipeline.palettes import fit_for_frames, table_for
from quantize.pipeline.plan import Plan
from quantize.pipeline.prepare import PreparedImage
from quantize.pipeline.solver import Goal, Ladder, Trial, solve, spare_rungs
from quantize.read.timeline import thinned
from quantize.remap.dither import Remapper
from quantize.remap.merging import frames_to_write
from quantize.remap.spool import Spool
from quantize.support.parallel import ahead
from quantize.updates import Update, updates_of
from quantize.write.formats import Packing

SIZE_SLOPE, LOSS_SLOPE = 0.02, 0.0155  # for each level of `lossy`
LOSSY_TO_HALVE = 18  # levels that do about as much as halving the colours
UTMOST_LOSSY = 136  # beyond what can be asked for, yet better than what very few colours would give
COARSE_STEP = 3  # levels between two rungs, for a size; each trial takes as long as a whole conversion
# To hold the first score, the rate may fall to the first number of frames a second. Then to the second.
RATE_CUTS = ((55, 4), (25, 1))
LEAST_FRAMES, FEW_COLORS = 3, 16  # frames go before colours fall under the second
TABLE_SHARES = (0.02, 0.1)  # of the bytes; from the first, colours go sooner, and from the second at the knee
SAVING_OF_FRAMES = 0.7  # their bytes go as this power of their number, since those that are left differ more
LEAST_SAVING = 0.2  # as a logarithm, for dropping more frames to be worth it

# The grade that the default file is aimed at, and those between which it is left as it comes.
SAME_LOOK, LEAST_SAME_LOOK, MOST_SAME_LOOK = 89, 86.5, 93
KNEE, MOST_LOOK_LOSSY, LOOK_STEP, LOOK_LOSSY_TO_HALVE = 52, 80, 4, 11  # levels of `lossy`
LOOK_SLOPE, SLACK = 0.022, 2  # for each level; rungs
FIRST_LEVELS = {0.25: MOST_LOOK_LOSSY, 0.45: KNEE, 0.55: KNEE, 0.9: 24}  # by the share of busy pixels
QUICK_TO_TRY = 1 << 23  # pixels in all frames
WORTH_A_LOSS, SURE_SHARE = 0.9, 0.7  # of the exact file's bytes, and of the source's


class Animation(Photo):
    @staticmethod
    def share(image: PreparedImage, settings: Settings) -> float | None:
        return 1 if image.picture.is_animated else None

    def default(self) -> Trial:
        if not self.plan.keeps_look:
            return super().default()
        image, exact = self.image, Trial(self.plan.dials.most_colors, 0)
        parts = (update.pixels for update in updates_of(image.picture.frames))
        if self._is_quantized and is_pixel_art(image.histogram, self._frame_pixels, parts):
            return exact
        ladder, is_quick = self._same_look_ladder(), image.picture.area <= QUICK_TO_TRY
        start = self._guess(ladder)
        trial = ladder.trials[start]
        grade = self.evaluate(trial).scores.grade
        is_poor = grade < LEAST_SAME_LOOK and self._is_worth_its_loss(trial)
        if is_poor or (grade > MOST_SAME_LOOK and is_quick):
            goal = Goal(LEAST_SAME_LOOK if is_poor else SAME_LOOK, trims=False)
            trial = solve(self.evaluate, ladder, goal, start, SLACK)
        return trial if self._is_worth_its_loss(trial) else exact

    def ladders(self, goal: Goal, default: Trial) -> Iterable[tuple[Ladder, int]]:
        step, most = 1 if goal.size is None else COARSE_STEP, self.plan.dials.most_colors
        table_share = 3 * most / len(self.evaluate(default).draft.data)
        knee = round(mix(MOST_LOSSY, KNEE, ramp(table_share, *TABLE_SHARES)))

        def levels(colors: int) -> tuple[float, float]:
            level = knee + round(
                (knee - KNEE) / (MOST_LOSSY - KNEE) * LOSSY_TO_HALVE * math.log2(most / colors)
            )
            return level - 4 * step * (colors < FEW_COLORS), level

        trials = self.descent(Trial(most, 0), LOSSY_TO_HALVE // step, step, levels, utmost=UTMOST_LOSSY)
        ladder = Ladder(trials, SIZE_SLOPE * step, LOSS_SLOPE * step, luck=1)
        start = ladder.place(Trial(most, default.lossy))
        if default.colors == most:
            ladder.trials[start] = default
        if goal.size is not None and self.plan.dials.drops_frames and not goal.fits(self.evaluate(default)):
            start = ladder.place(Trial(most, default.lossy or DEFAULT_LOSSY))
            ladder = self._dropping_frames(ladder, start)
        yield ladder, start
        if not default.dithers:  # which suits it for a target too
            ladder = self._same_look_ladder()
            yield ladder, ladder.place(default)

    def fit(self, trial: Trial, pinned: tuple[Color, ...]) -> Palette:
        if not trial.dithers:
            palette = super().fit(trial, pinned)
            missed = missed_fills(self.image.histogram, palette).colors[: trial.colors // 4]
            return super().fit(trial, (*pinned, *missed)) if missed else palette
        if not self.image.marks_unchanged or pinned:
            return super().fit(trial, pinned)
        return fit_for_frames(self.image.histogram, trial.colors, self.plan.fitting, self.threads)

    def encode(self, trial: Trial, palette: Palette) -> Encoding:
        from quantize.remap.film import remap_film

        image, plan, threads = self.image, self.plan, self.threads
        is_exact = plan.keeps_look and not trial.lossy and image.has_own_palettes
        may_lack_table = is_exact and not plan.guards.needs_table
        if may_lack_table and (exact := exact_without_palette(image, plan, threads)):
            return exact
        if (
            trial.lossy
            and len(palette) == MAX_COLORS == len(image.histogram)
            and plan.dials.fewest_colors < MAX_COLORS
            and image.marks_unchanged
            and not image.histogram.has_alpha
        ):
            palette = self.palette(trial._replace(colors=MAX_COLORS - 1))  # to make room for a clear entry
        palette, remapping = self.refitted(trial, palette), plan.remapping
        remapping = remapping if trial.dithers else remapping._replace(photo_strength=0, flat_strength=0)
        changes_palette = plan.changes_palette and trial.dithers
        reference = thinned(image.reference, trial.stride)
        remapper = Remapper(
            image.histogram, table_for(palette, image, bool(plan.palette)), remapping, threads
        )
        if not trial.dithers:  # at so much loss, a cursor or a small bar would be speckled
            flat = dict.fromkeys((*remapper.flat.colors, *fill_colors(image.histogram).colors))
            remapper.flat = Palette(tuple(flat)[: MAX_COLORS - 1])
        spool, sources = Spool(), deque[Update]()

        def updates() -> Iterator[Update]:
            for update in ahead(updates_of(reference.frames), threads if reference.is_long else 1):
                sources.append(update)
                keeps_alpha = image.picture is image.reference
                yield update if keeps_alpha else update._replace(pixels=threshold_alpha(update.pixels))

        indexed = remap_film(
            updates(),
            remapper,
            lossy=trial.lossy,
            steadiness=trial.lossy or plan.steadiness,
            frame_count=len(reference.frames),
            frame_pixels=self._frame_pixels,
            cost_model=image.format.cost_model,
            stores_table=image.format.table_room is not None,
            scene_fitting=plan.fitting._replace(effort=plan.fitting.photo_effort)
            if changes_palette
            else None,
        )
        packing = Packing(plan.effort, False, not remapper.dithers, threads)
        frames = spool.record(ahead(indexed, threads))
        data, meter, written = write_metered(frames, sources.popleft, reference, image, plan, packing)
        made = Encoding(data, palette, spool, meter=meter, frame_count=written)
        if trial.stride > 1:
            rates = f"from {self._rate:.3g} to {self._rate / trial.stride:.3g} a second"
            made = replace(made, notes=(f"the frame rate was lowered {rates} to fit",))
        if not changes_palette:
            return made
        first = next(iter(spool)).palette
        return replace(made, palette=first if len(meter.colors) == len(first) else Palette(()))

    def _same_look_ladder(self) -> Ladder:
        """Return a ladder that raises `lossy`, and from the knee also takes colours and the dither away."""
        dials, is_flat = self.plan.dials, self.image.histogram.is_flat
        # What has all its colours is reduced as a still is, even if no palette gives it the same look.
        least = 0 if self._is_quantized else DEFAULT_LOSSY // (1 + is_flat)
        trials = [Trial(dials.most_colors, level) for level in range(least, KNEE + 1, LOOK_STEP)]
        for level in range(KNEE + LOOK_STEP, MOST_LOOK_LOSSY + 1, LOOK_STEP) if is_flat else ():
            colors = round(dials.most_colors * 2 ** ((KNEE - level) / LOOK_LOSSY_TO_HALVE))
            trials.append(Trial(max(colors, dials.fewest_colors), level, dithers=False))
        return Ladder(trials, SIZE_SLOPE * LOOK_STEP, LOOK_SLOPE * LOOK_STEP, luck=0)

    def _guess(self, ladder: Ladder) -> int:
        """Return the rung that should look the same. The busier the picture, the more a level costs."""
        histogram = self.image.histogram
        busy = 1 - int(histogram.flat.sum()) / histogram.pixels
        level = np.interp(busy, list(FIRST_LEVELS), list(FIRST_LEVELS.values()))
        return min(range(len(ladder.trials)), key=lambda place: abs(ladder.trials[place].lossy - level))

    def _is_worth_its_loss(self, trial: Trial) -> bool:
        """Whether a file is well under the exact one, which is made only if that is quick or in doubt."""
        picture, size = self.image.picture, self.evaluate(trial).size
        is_sure = picture.area > QUICK_TO_TRY and size <= SURE_SHARE * (picture.source_bytes or 0)
        if is_sure or not self._is_quantized:
            return True
        return size <= WORTH_A_LOSS * self.evaluate(Trial(self.plan.dials.most_colors, 0)).size

    @property
    def _is_quantized(self) -> bool:
        return len(self.image.histogram) <= MAX_COLORS or self.image.has_own_palettes

    @property
    def _frame_pixels(self) -> int:
        return self.image.picture.width * self.image.picture.height

    @property
    def _rate(self) -> float:
        moving = self.image.durations[:-1]  # the last frame may be held
        return 1000 * len(moving) / sum(moving)

    def _dropping_frames(self, ladder: Ladder, start: int) -> Ladder:
        """Return a ladder that goes on with fewer frames and less loss where the picture would fall apart."""
        default, frames = self.evaluate(ladder.trials[start]), len(self.image.durations)
        still = default.draft.meter.first_share if default.draft.meter else 0  # which no dropping saves

        def size(stride: int) -> float:
            return round(math.log(still + (1 - still) * stride**-SAVING_OF_FRAMES), 5)

        trials, place, stride = list[Trial](), 0, 1
        enough = sum(trial.colors >= min(ladder.trials[0].colors, FEW_COLORS) for trial in ladder.trials)
        for score, least_fps in RATE_CUTS:
            end = min(
                max(start + round(spare_rungs(default.scores.whole, score, ladder)), start, place) + 1, enough
            )
            for further in range(
                stride + 1, min(int(self._rate / least_fps + 0.01), frames // LEAST_FRAMES) + 1
            ):
                if (saving := size(stride) - size(further)) >= LEAST_SAVING:
                    trials += [trial._replace(stride=stride) for trial in ladder.trials[place:end]]
                    place, stride = (
                        max(end - round(saving / ladder.size_slope), 0),
                        further,
                    )
        return ladder._replace(
            trials=trials + [trial._replace(stride=stride) for trial in ladder.trials[place:]]
        )


def write_metered(
    frames: Iterable[IndexedFrame],
    next_source: Callable[[], Update],
    reference: Picture,
    image: PreparedImage,
    plan: Plan,
    packing: Packing,
) -> tuple[bytes, FilmMeter, int]:
    """Write frames, measuring each against its source. Return the file, the meter and the frames written."""
    meter, numbers = FilmMeter(reference, sum(image.durations), plan.keeps_look), count()

    def seen() -> Iterator[IndexedFrame]:
        for frame in frames:
            meter.see(next_source(), frame)
            yield frame

    written = frames_to_write(seen(), plan.guards.is_guarded)
    counted = (frame for frame, _ in zip(written, numbers, strict=False))
    return (
        image.format.write(as_reduced(reference, image.format.name), counted, packing),
        meter,
        next(numbers),
    )
