"""Making the files to choose among: the original, an exact re-encoding, and quantized ones."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from quantize.arrays import words
from quantize.color.graphic import SMALL_IMAGE, Graphic, GraphicMatch
from quantize.metrics.scorer import PERFECT, Scorer, rough_scores
from quantize.metrics.squared_error import busy_rms
from quantize.model import IndexedFrame, Palette
from quantize.options.constraints import Retouching
from quantize.options.resolving import for_image, with_colors, without_target
from quantize.options.settings import Settings, Stages
from quantize.options.values import MAX_COLORS, Color
from quantize.palette.fit import fit_palette
from quantize.palette.monotonic import MonotonicPalettes
from quantize.pipeline.candidate import Candidate, Original
from quantize.pipeline.losses import stored_table, wants_stored_values
from quantize.pipeline.palettes import (
    changes_palette,
    count_for,
    fewest_colors,
    fit_and_match,
    monotonic_palettes,
    most_fitted,
    palette_for,
    table_for,
    unbanded_match,
)
from quantize.pipeline.prepare import PreparedImage, source_bytes
from quantize.pipeline.repacking import LEAST_REPACKING_GAIN, least_gain, repacked
from quantize.remap.dither import Remapper
from quantize.remap.exact import TooManyColorsError, as_stored, on_own_palettes
from quantize.remap.frames import CostModel, remap_frames, remap_frames_for
from quantize.remap.merging import frames_to_write
from quantize.remap.rate_aware import RateAwareRemapper
from quantize.remap.refit import refit_palette
from quantize.remap.repeats import RepeatRemapper
from quantize.remap.rows import PIECE_BYTES
from quantize.remap.spool import Spool
from quantize.remap.strips import Held
from quantize.write.formats import Packing

# A palette whose RMS error is under this many Oklab levels cannot give a score worth a warning.
HARMLESS_RMS, HARMLESS_PHOTO_RMS = 2.3, 2.7


class Candidates:
    """Makes candidates for one image."""

    def __init__(self, image: PreparedImage, settings: Settings, threads: int) -> None:
        self.image, self.settings, self.threads = image, _suited(settings, image), threads
        self._asked = settings

    @cached_property
    def original(self) -> Original | None:
        """The input, if it is a file of the format, the size and the timing that are wanted."""
        picture = self.image.picture
        if picture.source_format != self.image.format.name or picture.is_edited:
            return None
        if not (self.image.format.is_compressed or self.settings.goal.replaces):
            return None  # such a format is wanted for its layout, not for its size
        if self.settings.goal.is_always_indexed:
            return None
        return Original(partial(_read_original, self.image, self.settings), picture.source_bytes or 0)

    @property
    def graphic(self) -> Graphic | None:
        """The image as a graphic, if it is one that needs reducing."""
        return self._graphic if self._is_reduced else None

    @cached_property
    def pinned(self) -> tuple[Color, ...]:
        """The colours that are entries whatever their area."""
        goal, border = self.settings.goal, self.image.pinned
        patches = self.graphic.patches.colors if self.graphic and goal.chooses_colors else ()
        fits = fewest_colors(self.image.histogram, goal, (*border, *patches)) <= MAX_COLORS
        return (*border, *patches) if fits else border

    def with_colors(self, colors: int) -> Candidates:
        """Return a twin for another number of colours, which shares the palettes that both need."""
        twin = copy(self)
        twin.settings = _suited(with_colors(self._asked, colors), self.image)
        twin._graphic, twin._monotonic = self._graphic, self._monotonic
        return twin

    def without_target(self) -> Candidates:
        """Return a twin that makes what the defaults would."""
        twin = Candidates(self.image, without_target(self._asked), self.threads)
        twin._graphic, twin._scorer = self._graphic, self._scorer
        return twin

    def with_pinned(self, colors: tuple[Color, ...]) -> Candidates:
        twin = copy(self)
        twin.pinned = colors
        return twin

    def exact(self) -> Candidate | None:
        """Store every pixel as it is, or return None if the format cannot."""
        image, stages = self.image, self.settings.stages
        if image.has_few_colors(self.settings.goal):
            goal = self.settings.goal
            palette = self.largest_palette(stages) if goal.palette else self.fit(goal.most_colors, stages)
            return self.quantized(palette, 0, stages)
        picture, packing = image.picture, Packing(stages.effort, is_thorough=False, threads=self.threads)
        frames = frames_to_write(picture.frames, self.settings.goal.is_guarded)
        try:
            if image.format.write_true_color:
                data = image.format.write_true_color(picture, frames, packing)
            else:
                data = image.format.write(picture, on_own_palettes(frames), packing)
        except TooManyColorsError:
            return None
        return Candidate(
            data, Palette(()), None, is_exact=True, scores=PERFECT, least_gain=LEAST_REPACKING_GAIN
        )

    def largest_palette(self, stages: Stages, graphic: Graphic | None = None) -> Palette:
        image, goal = self.image, self.settings.goal
        return palette_for(
            image.histogram, goal, stages, image.marks_unchanged, self.threads, self.pinned, graphic
        )

    def asked_palette(self) -> tuple[Palette, GraphicMatch | None]:
        """Return a palette of all the colours that are allowed, with its match if it needs no dither."""
        goal, stages = self.settings.goal, self.settings.stages
        if not (self.settings.orders_wcss and self._is_reduced):
            return fit_and_match(partial(self.largest_palette, stages), self.graphic)
        palette = self._monotonic.palette(count_for(self.image.histogram, goal, stages, self.pinned))
        return palette, unbanded_match(self.graphic, palette)

    def fit(self, colors: int, stages: Stages, graphic: Graphic | None = None) -> Palette:
        if self.settings.goal.retouching.bleeds:
            colors = min(colors, most_fitted(self.image.histogram, self.settings.goal, self.pinned))
        return fit_palette(self.image.histogram, colors, stages.fitting, self.threads, self.pinned, graphic)

    def quantized(self, palette: Palette, lossy: float, stages: Stages) -> Candidate:
        """Put the image on a palette, with the lossy step at a level from 0 to 100."""
        image, goal = self.image, self.settings.goal
        holds_all = palette.holds(image.histogram)
        if holds_all and not lossy:
            return self._retouched(self._exact_on(palette, stages), stages)
        is_settled = holds_all or goal.palette or changes_palette(image, goal, stages)
        for _ in range(0 if is_settled else stages.refits):
            palette = self._refit(palette, lossy)
        if image.picture.is_animated:
            from quantize.pipeline.film import quantize_film

            made = quantize_film(image, palette, self._table(palette), lossy, goal, stages, self.threads)
            is_layered = next(iter(made.frames or ())).is_over
            return self._retouched(made, stages) if is_layered else self.finished(made, stages)
        remapper = Remapper(image.histogram, self._table(palette), stages.remapping, self.threads)
        frames, packing = Spool(), Packing(stages.effort, False, not remapper.dithers, self.threads)
        indexed = frames.record(self._remap(remapper, lossy, image.format.cost_model))
        made = Candidate(image.format.write(image.picture, indexed, packing), palette, frames, is_exact=False)
        return self.finished(made, stages)

    def undithered(self, match: GraphicMatch, lossy: float, stages: Stages) -> Candidate:
        """Put a graphic on a palette, and leave it to be `finished`."""
        image, palette = self.image, match.palette
        pinned = image.border.held(palette) if image.border else None
        remapper = RepeatRemapper(match, lossy, pinned, self.threads)
        frames = [remapper.remap(image.format.cost_model, stages.remapping)]
        data = image.format.write(image.picture, frames, Packing(stages.effort, threads=self.threads))
        return Candidate(data, palette, [frames[0]._replace(patch=None)], is_exact=False)

    def finished(self, made: Candidate, stages: Stages) -> Candidate:
        packing = Packing(stages.effort, threads=self.threads)
        return self._retouched(repacked(made, self.image, self.graphic, self.settings, packing), stages)

    def _retouched(self, made: Candidate, stages: Stages) -> Candidate:
        if self.settings.goal.retouching == Retouching():
            return made
        from quantize.pipeline.retouch import retouched

        return retouched(made, self.image, self.settings.goal, Packing(stages.effort, threads=self.threads))

    def scored(self, candidate: Candidate) -> Candidate:
        """Add the scores. Margins are trimmed only where there is a score to hold."""
        if candidate.scores:
            return candidate
        trims = self.settings.goal.least_score is not None
        return replace(candidate, scores=self._scorer.scores(candidate.shown(self.image), trims))

    def scored_if_needed(self, candidate: Candidate) -> Candidate:
        """Score it if there is a floor to hold, and roughly if it could be poor enough for a warning."""
        image, goal = self.image, self.settings.goal
        if goal.least_score is not None or goal.has_target:
            return self.scored(candidate)
        if goal.asks_for_loss or candidate.scores:
            return candidate
        palette = candidate.palette or candidate.overall
        harmless = HARMLESS_RMS if image.histogram.is_graphic or candidate.meter else HARMLESS_PHOTO_RMS
        if image.picture is image.reference and palette and busy_rms(image.histogram, palette) < harmless:
            return candidate
        if candidate.meter:
            return replace(candidate, scores=candidate.meter.rough_scores(self.threads))
        return replace(
            candidate, scores=rough_scores(image.reference, partial(candidate.rows, image), self.threads)
        )

    def _exact_on(self, palette: Palette, stages: Stages) -> Candidate:
        """Store the source's own table and indices if they should stay, and else its pixels on `palette`."""
        image, picture = self.image, self.image.picture
        packing, frames = Packing(stages.effort, threads=self.threads), Spool()
        if wants_stored_values(image, self.settings.goal) and (table := stored_table(image)):
            packing = packing._replace(is_grey=picture.storage.model == "grey")
            palette, indexed = palette if packing.is_grey else table, as_stored(picture.frames, table)
        else:
            remapper = Remapper(image.histogram, self._table(palette), stages.remapping, self.threads)
            indexed = remap_frames(picture.frames, remapper, None)
        data = image.format.write(
            picture, frames_to_write(frames.record(indexed), self.settings.goal.is_guarded), packing
        )
        made = Candidate(data, palette, frames, True, PERFECT if picture is image.reference else None)
        return replace(made, least_gain=least_gain(made, image, stages.effort))

    @cached_property
    def _graphic(self) -> Graphic | None:
        """A small image is looked at as closely as a graphic."""
        picture, histogram = self.image.picture, self.image.histogram
        if not self.settings.goal.tells_graphics_apart or picture.is_animated or picture.width > PIECE_BYTES:
            return None
        is_graphic = histogram.is_graphic or picture.area <= SMALL_IMAGE
        is_blank = histogram.has_clear and len(histogram) == 1
        return Graphic(picture.pixels.first, histogram) if is_graphic and not is_blank else None

    @property
    def _is_reduced(self) -> bool:
        goal = self.settings.goal
        asks_anyway = goal.has_target or goal.asked_lossy or goal.colors == "auto"
        return bool(asks_anyway or not self.image.has_few_colors(goal))

    @cached_property
    def _monotonic(self) -> MonotonicPalettes:
        return monotonic_palettes(self.image, self.settings, self._graphic, self.threads)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.image.reference.pixels, self.image.reference.gamut, self.threads)

    def _table(self, palette: Palette) -> Palette:
        return table_for(palette, self.image, self.settings.goal)

    def _remap(self, remapper: Remapper, lossy: float, cost_model: CostModel) -> Iterable[IndexedFrame]:
        picture, pinned = self.image.picture, self._held(remapper.palette)
        if not lossy:
            return remap_frames(picture.frames, remapper, pinned)
        rate_aware = RateAwareRemapper(remapper, lossy, picture.width * picture.height)
        return remap_frames_for(cost_model, picture.frames, rate_aware, pinned)

    def _held(self, palette: Palette) -> Held | None:
        """The indices that a dither must leave alone: those of a nine-patch's border, and of patches."""
        held = self.image.border.held(palette) if self.image.border else None
        if not (self.graphic and self.pinned):
            return held
        colors = words(self.image.histogram.colors)
        of_colors = np.full(len(colors), -1, np.int16)
        for index, entry in enumerate(palette.colors):
            if entry in self.pinned:
                of_colors[colors == words(palette.array)[index]] = index
        patches = of_colors.take(self.graphic.numbers)
        return patches if held is None else np.maximum(held, patches)

    def _refit(self, palette: Palette, lossy: float) -> Palette:
        remapper = Remapper(self.image.histogram, palette, self.settings.draft.remapping, self.threads)
        draft = Spool()
        deque(draft.record(self._remap(remapper, lossy, "deflate")), maxlen=0)
        return refit_palette(
            self.image.picture.pixels, draft, remapper, (*self.settings.goal.lock, *self.pinned)
        )


def _suited(settings: Settings, image: PreparedImage) -> Settings:
    return for_image(settings, len(image.histogram), image.is_footage, image.format.is_compressed)


def _read_original(image: PreparedImage, settings: Settings) -> bytes:
    from quantize.metadata.scrub import scrub

    data, policy = source_bytes(image.source), settings.reading.metadata
    is_untouched = settings.goal.replaces and policy != "none"
    return data if is_untouched else scrub(data, image.format.name, policy)
