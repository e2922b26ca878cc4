"""An animation: it is held steady, its frames may have palettes of their own, and some may be dropped."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from quantize.arrays import Bytes
from quantize.color.alpha import threshold_alpha
from quantize.model import Frame, IndexedFrame, Palette
from quantize.options.settings import Settings
from quantize.options.values import DEFAULT_LOSSY, MOST_LOSSY, Color
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.kinds.photo import Photo
from quantize.pipeline.palettes import fit_for_frames, table_for
from quantize.pipeline.prepare import PreparedImage
from quantize.pipeline.solver import Goal, Ladder, Trial, spare_rungs
from quantize.read.timeline import thinned
from quantize.remap.dither import Remapper
from quantize.remap.merging import frames_to_write
from quantize.remap.spool import Spool
from quantize.support.parallel import ahead
from quantize.write.formats import Packing

SIZE_SLOPE, LOSS_SLOPE = 0.02, 0.0155  # for each level of `lossy`
LOSSY_TO_HALVE = 18  # levels that do about as much as halving the colours
UTMOST_LOSSY = 136  # beyond what can be asked for, yet better than what very few colours would give
COARSE_STEP = 3  # levels between two rungs, for a size; each trial takes as long as a whole conversion
# To hold the first score, the rate may fall to the first number of frames a second. Then to the second.
RATE_CUTS = ((55, 4), (25, 1))
LEAST_FRAMES = 3
SAVING_OF_FRAMES = 0.7  # their bytes go as this power of their number, since those that are left differ more
LEAST_SAVING = 0.2  # as a logarithm, for dropping more frames to be worth it


class Animation(Photo):
    @staticmethod
    def share(image: PreparedImage, settings: Settings) -> float | None:
        return 1 if image.picture.is_animated else None

    def ladders(self, goal: Goal, default: Trial) -> Iterable[tuple[Ladder, int]]:
        step, most = 1 if goal.size is None else COARSE_STEP, self.plan.dials.most_colors

        def levels(colors: int) -> tuple[float, float]:
            level = MOST_LOSSY + round(LOSSY_TO_HALVE * math.log2(most / colors))
            return level - 4 * step * (colors < 16), level

        trials = self.descent(Trial(most, 0), LOSSY_TO_HALVE // step, step, levels, utmost=UTMOST_LOSSY)
        ladder = Ladder(trials, SIZE_SLOPE * step, LOSS_SLOPE * step, luck=1)
        start = ladder.place(default)
        ladder.trials[start] = default
        if goal.size is not None and self.plan.dials.drops_frames and not goal.fits(self.evaluate(default)):
            start = ladder.place(Trial(most, default.lossy or DEFAULT_LOSSY))
            ladder = self._dropping_frames(ladder, start)
        return [(ladder, start)]

    def fit(self, trial: Trial, pinned: tuple[Color, ...]) -> Palette:
        if not self.image.marks_unchanged or pinned:
            return super().fit(trial, pinned)
        return fit_for_frames(self.image.histogram, trial.colors, self.plan.fitting, self.threads)

    def encode(self, trial: Trial, palette: Palette) -> Encoding:
        from quantize.metrics.film_meter import FilmMeter
        from quantize.remap.film import remap_film

        image, plan, threads, palette = self.image, self.plan, self.threads, self.refitted(trial, palette)
        reference = thinned(image.reference, trial.stride) if trial.stride > 1 else image.reference
        remapper = Remapper(
            image.histogram, table_for(palette, image, bool(plan.palette)), plan.remapping, threads
        )
        meter, spool, sources = FilmMeter(reference), Spool(), deque[Bytes]()

        def frames() -> Iterator[Frame]:
            for frame in ahead(reference.frames, threads if reference.is_long else 1):
                sources.append(frame.pixels)
                keeps_alpha = image.picture is image.reference
                yield frame if keeps_alpha else Frame(threshold_alpha(frame.pixels), frame.duration)

        def seen(frames: Iterable[IndexedFrame]) -> Iterator[IndexedFrame]:
            for frame in frames:
                meter.see(sources.popleft(), frame)
                yield frame

        indexed = remap_film(
            frames(),
            remapper,
            lossy=trial.lossy,
            steadiness=trial.lossy or plan.steadiness,
            frame_count=len(reference.frames),
            frame_pixels=reference.width * reference.height,
            cost_model=image.format.cost_model,
            stores_table=image.format.table_room is not None,
            scene_fitting=plan.fitting._replace(effort=plan.fitting.photo_effort)
            if plan.changes_palette
            else None,
        )
        written, numbers = (
            frames_to_write(spool.record(seen(ahead(indexed, threads))), plan.guards.is_guarded),
            count(),
        )
        counted = (frame for frame, _ in zip(written, numbers, strict=False))
        data = image.format.write(
            reference, counted, Packing(plan.effort, False, not remapper.dithers, threads)
        )
        made = Encoding(data, palette, spool, meter=meter, frame_count=next(numbers))
        if trial.stride > 1:
            rates = f"from {self._rate:.3g} to {self._rate / trial.stride:.3g} a second"
            made = replace(made, notes=(f"the frame rate was lowered {rates} to fit",))
        if not plan.changes_palette:
            return made
        first = next(iter(spool)).palette
        return replace(made, palette=first if len(meter.colors) == len(first) else Palette(()))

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
        for score, least_fps in RATE_CUTS:
            end = max(start + round(spare_rungs(default.scores.whole, score, ladder)), start, place) + 1
            for further in range(
                stride + 1, min(int(self._rate / least_fps + 0.01), frames // LEAST_FRAMES) + 1
            ):
                if (saving := size(stride) - size(further)) >= LEAST_SAVING:
                    trials += [trial._replace(stride=stride) for trial in ladder.trials[place:end]]
                    place, stride = (
                        max(min(end, len(ladder.trials)) - round(saving / ladder.size_slope), 0),
                        further,
                    )
        return ladder._replace(
            trials=trials + [trial._replace(stride=stride) for trial in ladder.trials[place:]]
        )
