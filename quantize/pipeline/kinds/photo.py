"""A photo, and any still that is of no other kind: it is dithered, and its bytes are traded against grain."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable

from quantize.model import IndexedFrame, Palette
from quantize.options.settings import Settings
from quantize.options.values import MOST_LOSSY, Color
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.kinds.base import SLOPE, Kind
from quantize.pipeline.prepare import PreparedImage
from quantize.pipeline.solver import Goal, Ladder, Trial
from quantize.remap.dither import Remapper
from quantize.remap.frames import CostModel, remap_frames, remap_frames_for
from quantize.remap.rate_aware import RateAwareRemapper
from quantize.remap.refit import refit_palette
from quantize.remap.spool import Spool
from quantize.remap.strips import Held
from quantize.write.formats import Packing

KNEE = 66  # the level from which fewer colours pay better than more loss
COUNTS_TO_HALVE, LUCK = 8, 4
PACKED_COLORS = 16  # from here indices take 4 bits, so it pays to stay


class Photo(Kind):
    @staticmethod
    def share(image: PreparedImage, settings: Settings) -> float | None:
        return 1

    def ladders(self, goal: Goal, default: Trial) -> Iterable[tuple[Ladder, int]]:
        ladder = self.dithered_ladder()
        return [(ladder, ladder.place(default))]

    def dithered_ladder(self) -> Ladder:
        packs = self.image.format.cost_model != "lzw"

        def levels(colors: int) -> tuple[float, float]:
            if colors > PACKED_COLORS:
                return KNEE, KNEE
            # Where indices get shorter, and where one colour is many, less loss bridges the gap in bytes.
            return KNEE - 6 * packs if colors in (PACKED_COLORS, 4, 3, 2) else MOST_LOSSY - 6, MOST_LOSSY

        trials = self.descent(Trial(self.plan.dials.most_colors, 0), COUNTS_TO_HALVE, 1, levels)
        return Ladder(trials, SLOPE, SLOPE, LUCK)

    def encode(self, trial: Trial, palette: Palette) -> Encoding:
        image, plan = self.image, self.plan
        remapper = Remapper(image.histogram, self.refitted(trial, palette), plan.remapping, self.threads)
        frames, packing = Spool(), Packing(plan.effort, False, not remapper.dithers, self.threads)
        indexed = frames.record(self._remap(trial, remapper, image.format.cost_model))
        data = image.format.write(image.picture, indexed, packing)
        return Encoding(data, remapper.palette, frames, is_lossy_dither=remapper.dithers and trial.lossy > 0)

    def refitted(self, trial: Trial, palette: Palette) -> Palette:
        """Move the entries to suit the indices of a draft, as often as the effort allows."""
        image, plan = self.image, self.plan
        for _ in range(0 if palette.holds(image.histogram) else plan.refits):
            remapper, draft = Remapper(image.histogram, palette, plan.draft_remapping, self.threads), Spool()
            deque(draft.record(self._remap(trial, remapper, "deflate")), maxlen=0)
            palette = refit_palette(
                image.picture.pixels, draft, remapper, (*plan.fitting.lock, *self.pinned(trial))
            )
        return palette

    def pinned(self, trial: Trial) -> tuple[Color, ...]:
        """Return the colours that are entries whatever their area."""
        return self.image.pinned

    def held(self, trial: Trial, palette: Palette) -> Held | None:
        """Return the indices that a dither must leave alone."""
        return self.image.border.held(palette) if self.image.border else None

    def _remap(self, trial: Trial, remapper: Remapper, cost_model: CostModel) -> Iterable[IndexedFrame]:
        picture, held = self.image.picture, self.held(trial, remapper.palette)
        if not trial.lossy:
            return remap_frames(picture.frames, remapper, held)
        rate_aware = RateAwareRemapper(remapper, trial.lossy, picture.width * picture.height)
        return remap_frames_for(cost_model, picture.frames, rate_aware, held)
