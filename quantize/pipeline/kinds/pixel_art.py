"""Enlarged pixel art: its cells are reduced as a picture of their own, which is then enlarged again."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import ClassVar

from quantize.metrics.scorer import Scorer
from quantize.model import IndexedFrame, Palette
from quantize.options.settings import Settings
from quantize.pipeline.candidate import Encoding
from quantize.pipeline.kinds.animation import write_metered
from quantize.pipeline.kinds.base import Kind
from quantize.pipeline.packing import exact_without_palette
from quantize.pipeline.prepare import PreparedImage
from quantize.pipeline.solver import Goal, Ladder, Trial
from quantize.read.timeline import thinned
from quantize.support.caching import cached_property
from quantize.support.stream import Stream
from quantize.updates import updates_of
from quantize.write.formats import Packing


class PixelArt(Kind):
    at_own_size: ClassVar[type[Kind]]

    @classmethod
    def of(cls, kind: type[Kind]) -> type[PixelArt]:
        """Return the kind of an image whose cells make a picture of another `kind`."""
        return type(f"Enlarged{kind.__name__}", (cls,), {"at_own_size": kind})

    @classmethod
    def share(cls, image: PreparedImage, settings: Settings) -> float | None:
        return cls.at_own_size.share(image.cells, settings) if image.grid else None

    def default(self) -> Trial:
        return Trial(self.plan.dials.most_colors, 0) if self.plan.keeps_look else self._cells.default()

    def ladders(self, goal: Goal, default: Trial) -> Iterable[tuple[Ladder, int]]:
        if goal.size is not None:  # a kind may shape its ladder by how far its default is from fitting
            share = self._cells.evaluate(default).size / self.evaluate(default).size
            goal = goal._replace(size=int(goal.size * share))
        return self._cells.ladders(goal, default)

    def ladder_above(self, default: Trial) -> Ladder:
        return self._cells.ladder_above(default)

    def palette(self, trial: Trial) -> Palette:
        return self._cells.palette(trial)

    def encode(self, trial: Trial, palette: Palette) -> Encoding:
        image, plan, small = self.image, self.plan, self._cells.encode(trial, palette)
        if small.frames is None:
            return exact_without_palette(image, plan, self.threads) or small
        picture = thinned(image.reference, trial.stride)
        frames = Stream(partial(map, self._enlarged, small.frames), len(picture.frames))
        made, packing = (
            replace(small, frames=frames, is_packed=False),
            Packing(plan.effort, threads=self.threads),
        )
        if not picture.is_animated:
            return replace(made, data=image.format.write(picture, frames, packing))
        next_source = partial(next, iter(updates_of(picture.frames)))
        data, meter, written = write_metered(frames, next_source, picture, image, plan, packing)
        return replace(made, data=data, meter=meter, frame_count=written)

    def _enlarged(self, frame: IndexedFrame) -> IndexedFrame:
        assert self.image.grid
        return frame._replace(indices=self.image.grid.enlarged(frame.indices), patch=None)

    @cached_property
    def _cells(self) -> Kind:
        cells = self.image.cells
        scorer = Scorer(cells.reference.pixels, cells.reference.gamut, self.threads)
        return self.at_own_size(cells, self.plan, scorer, self.threads, self._ordered)
