"""Making the files to choose among: the original, an exact re-encoding, and quantized ones."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import inf

from quantize.convert.losses import stored_table, wants_stored_values
from quantize.convert.palettes import palette_for
from quantize.convert.prepare import PreparedImage, source_bytes
from quantize.metrics.judge import PERFECT, Judge, Scores, rough_scores
from quantize.metrics.squared_error import busy_rms
from quantize.model import Bytes, IndexedFrame, Palette, play
from quantize.options import CLEAR
from quantize.palette.fit import fit_palette, in_table_order
from quantize.remap.dither import Remapper
from quantize.remap.exact import TooManyColorsError, as_stored, on_own_palettes, renumbered, used_colors
from quantize.remap.frames import CostModel, remap_frames, remap_frames_for
from quantize.remap.rate_aware import RateAwareRemapper
from quantize.remap.refit import refit_palette
from quantize.remap.rows import bit_depth
from quantize.remap.spool import Spool
from quantize.settings import Settings, Stages
from quantize.stream import Stream
from quantize.write.formats import Packing

# Repacking takes time in proportion to the bytes, so it is done under either of these, and for packed rows.
SMALL_FILE, FEW_BITS_A_PIXEL = 32_000, 0.75
# Our own larger files are not repacked, to save time. Doing it on a second run would only be churn.
LEAST_REPACKING_GAIN = 0.125
# A palette whose RMS error is under this many Oklab levels cannot give a score worth a warning.
HARMLESS_RMS = 2.3


@dataclass(frozen=True, eq=False)
class Candidate:
    """A file that could be the result."""

    data: bytes
    palette: Palette  # empty if no one palette holds its colours
    frames: Iterable[IndexedFrame] | None  # None likewise
    is_exact: bool  # it shows every pixel of the prepared picture as it is
    scores: Scores | None = None  # if they were needed
    least_gain: float = 0  # the share of an original's bytes that it must save to be worth the change

    @property
    def size(self) -> int:
        return len(self.data)

    @property
    def grade(self) -> float:
        return self.scores.grade if self.scores else -inf

    def shown(self, image: PreparedImage) -> Stream[Bytes]:
        if self.is_exact or (frames := self.frames) is None:
            return image.picture.pixels
        return Stream(lambda: (frame.pixels for frame in play(frames)), len(image.picture.frames))


class Original:
    """The input's own file, without the metadata that the policy drops. It is read only if it is wanted."""

    def __init__(self, read: Callable[[], bytes], size_on_disk: int) -> None:
        self._read, self.size_on_disk = read, size_on_disk

    @cached_property
    def candidate(self) -> Candidate:
        return Candidate(self._read(), Palette(()), None, is_exact=True, scores=PERFECT)


class Candidates:
    """Makes candidates for one image."""

    def __init__(self, image: PreparedImage, settings: Settings, threads: int) -> None:
        self.image, self.settings, self.threads = image, settings, threads

    @cached_property
    def original(self) -> Original | None:
        """The input, if it is a file of the format that is wanted."""
        picture = self.image.picture
        if picture.source_format != self.image.format.name:
            return None
        return Original(self._read_original, picture.source_bytes or 0)

    def exact(self) -> Candidate | None:
        """Store every pixel as it is, or return None if the format cannot."""
        image, stages = self.image, self.settings.stages
        if image.has_few_colors(self.settings.goal):
            return self.quantized(self.fit(self.settings.goal.most_colors, stages), 0, stages)
        picture, packing = image.picture, Packing(stages.effort, is_thorough=False, threads=self.threads)
        try:
            if image.format.write_true_color:
                data = image.format.write_true_color(picture, picture.frames, packing)
            else:
                data = image.format.write(picture, on_own_palettes(picture.frames), packing)
        except TooManyColorsError:
            return None
        return Candidate(
            data, Palette(()), None, is_exact=True, scores=PERFECT, least_gain=LEAST_REPACKING_GAIN
        )

    def largest_palette(self, stages: Stages) -> Palette:
        image = self.image
        return palette_for(
            image.histogram, self.settings.goal, stages, image.marks_unchanged, self.threads, image.pinned
        )

    def fit(self, colors: int, stages: Stages) -> Palette:
        return fit_palette(self.image.histogram, colors, stages.fitting, self.threads, self.image.pinned)

    def quantized(self, palette: Palette, lossy: float, stages: Stages) -> Candidate:
        """Put the image on a palette, with the lossy step at a level from 0 to 100."""
        image, goal = self.image, self.settings.goal
        holds_all = palette.holds(image.histogram)
        if holds_all and not lossy:
            return self._exact_on(palette, stages)
        for _ in range(0 if holds_all or goal.palette else stages.refits):
            palette = self._refit(palette, lossy)
        remapper = Remapper(image.histogram, self._table(palette), stages.remapping, self.threads)
        frames, packing = Spool(), Packing(stages.effort, False, not remapper.dithers, self.threads)
        indexed = frames.record(self._remap(remapper, lossy, image.format.cost_model))
        made = Candidate(image.format.write(image.picture, indexed, packing), palette, frames, is_exact=False)
        is_repacked = image.format.table_room and (goal.replaces or self._is_worth_repacking(made, stages))
        return self._repacked(made, frames, stages) if is_repacked else made

    def scored(self, candidate: Candidate) -> Candidate:
        if candidate.scores:
            return candidate
        return replace(candidate, scores=self._judge.scores(candidate.shown(self.image)))

    def judged(self, candidate: Candidate) -> Candidate:
        """Score it if there is a floor to hold, and roughly if it could be poor enough for a warning."""
        image, goal = self.image, self.settings.goal
        if goal.least_score is not None or goal.has_target:
            return self.scored(candidate)
        if goal.asks_for_loss or candidate.scores:
            return candidate
        if image.picture is image.reference and busy_rms(image.histogram, candidate.palette) < HARMLESS_RMS:
            return candidate
        return replace(candidate, scores=rough_scores(image.reference, candidate.shown(image), self.threads))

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
        data = image.format.write(picture, frames.record(indexed), packing)
        made = Candidate(data, palette, frames, True, PERFECT if picture is image.reference else None)
        return (
            made if self._is_worth_repacking(made, stages) else replace(made, least_gain=LEAST_REPACKING_GAIN)
        )

    def _is_worth_repacking(self, candidate: Candidate, stages: Stages) -> bool:
        """Repacking gains most, and is quick, where repeats abound: in graphics and with few colours."""
        is_small = candidate.size <= max(SMALL_FILE, self.image.picture.area * FEW_BITS_A_PIXEL / 8)
        is_packed = bit_depth(len(candidate.palette)) < 8
        return self.image.format.table_room is not None and (is_small or is_packed or stages.effort == "best")

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.image.reference.pixels, self.image.reference.gamut, self.threads)

    def _read_original(self) -> bytes:
        from quantize.metadata.scrub import scrub

        data, policy = source_bytes(self.image.source), self.settings.reading.metadata
        is_untouched = self.settings.goal.replaces and policy != "none"
        return data if is_untouched else scrub(data, self.image.format.name, policy)

    def _table(self, palette: Palette) -> Palette:
        """A fitted animation takes a clear entry for its unchanged pixels, if the format has room."""
        image, room = self.image, self.image.format.table_room
        wants_clear = image.marks_unchanged and not (self.settings.goal.palette or image.histogram.has_alpha)
        if wants_clear and room and palette.clear_index is None and len(palette) < room(len(palette)):
            return Palette((*palette.colors, CLEAR))
        return palette

    def _remap(self, remapper: Remapper, lossy: float, cost_model: CostModel) -> Iterable[IndexedFrame]:
        picture, border = self.image.picture, self.image.border
        pinned = border.held(remapper.palette) if border else None
        if not lossy:
            return remap_frames(picture.frames, remapper, pinned)
        rate_aware = RateAwareRemapper(remapper, lossy, picture.width * picture.height)
        return remap_frames_for(cost_model, picture.frames, rate_aware, pinned)

    def _refit(self, palette: Palette, lossy: float) -> Palette:
        remapper = Remapper(self.image.histogram, palette, self.settings.draft.remapping, self.threads)
        draft = Spool()
        deque(draft.record(self._remap(remapper, lossy, "deflate")), maxlen=0)
        return refit_palette(
            self.image.picture.pixels, draft, remapper, (*self.settings.goal.lock, *self.image.pinned)
        )

    def _repacked(self, made: Candidate, frames: Spool, stages: Stages) -> Candidate:
        """Store the same pixels by the best exact means, as a second run would, if that is smaller."""
        image, goal = self.image, self.settings.goal
        used = made.palette if goal.palette else in_table_order(used_colors(frames).colors, goal.lock)
        for palette in dict.fromkeys([used, made.palette]):
            moved = Stream(partial(renumbered, frames, self._table(palette)), len(image.picture.frames))
            data = image.format.write(image.picture, moved, Packing(stages.effort, threads=self.threads))
            if len(data) < made.size:
                return Candidate(data, palette, moved, is_exact=False)
        return made
