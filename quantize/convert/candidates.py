"""Making the files to choose among: the original, an exact re-encoding, and quantized ones."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import cast

from quantize.convert.palettes import palette_for
from quantize.convert.prepare import PreparedImage
from quantize.metrics.ssimulacra2 import Scorer
from quantize.model import Bytes, IndexedFrame, Palette, play
from quantize.options import CLEAR
from quantize.palette.fit import fit_palette, in_table_order
from quantize.remap.dither import Remapper
from quantize.remap.exact import TooManyColorsError, on_own_palettes, renumbered, used_colors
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
PERFECT_SCORE = 100.0


@dataclass(frozen=True, eq=False)
class Candidate:
    """A file that could be the result."""

    data: bytes
    palette: Palette  # empty if no one palette holds its colours
    frames: Iterable[IndexedFrame] | None  # None likewise
    is_exact: bool  # it shows every pixel of the prepared picture as it is
    score: float | None = None  # SSIMULACRA2, if that was needed
    least_gain: float = 0  # the share of an original's bytes that it must save to be worth the change

    @property
    def size(self) -> int:
        return len(self.data)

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
        return Candidate(self._read(), Palette(()), None, is_exact=True, score=PERFECT_SCORE)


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
        return Candidate(data, Palette(()), None, is_exact=True, least_gain=LEAST_REPACKING_GAIN)

    def largest_palette(self, stages: Stages) -> Palette:
        image = self.image
        return palette_for(image.histogram, self.settings.goal, stages, image.marks_unchanged, self.threads)

    def fit(self, colors: int, stages: Stages) -> Palette:
        return fit_palette(self.image.histogram, colors, stages.fitting, self.threads)

    def quantized(self, palette: Palette, lossy: float, stages: Stages) -> Candidate:
        """Put the image on a palette, with the lossy step at a level from 0 to 100."""
        image, goal = self.image, self.settings.goal
        holds_all = palette.holds(image.histogram)
        for _ in range(0 if holds_all or goal.palette else stages.refits):
            palette = self._refit(palette, lossy)
        is_exact, frames = holds_all and not lossy, Spool()
        remapper = Remapper(image.histogram, self._table(palette), stages.remapping, self.threads)
        packing = Packing(stages.effort, is_exact, not remapper.dithers, self.threads)
        indexed = frames.record(self._remap(remapper, lossy, image.format.cost_model))
        made = Candidate(image.format.write(image.picture, indexed, packing), palette, frames, is_exact)
        is_worth_it = self._is_worth_repacking(made, stages)
        if is_exact:
            return made if is_worth_it else replace(made, least_gain=LEAST_REPACKING_GAIN)
        if not (is_worth_it or goal.replaces):
            return made
        return min(made, self._repacked(made, frames, stages), key=lambda candidate: candidate.size)

    def scored(self, candidate: Candidate) -> Candidate:
        if candidate.score is not None:
            return candidate
        return replace(candidate, score=self._scorer.score(candidate.shown(self.image)))

    def _is_worth_repacking(self, candidate: Candidate, stages: Stages) -> bool:
        """Repacking gains most, and is quick, where repeats abound: in graphics and with few colours."""
        is_small = candidate.size <= max(SMALL_FILE, self.image.picture.area * FEW_BITS_A_PIXEL / 8)
        is_packed = bit_depth(len(candidate.palette)) < 8
        return self.image.format.table_room is not None and (is_small or is_packed or stages.effort == "best")

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.image.reference.pixels, self.threads)

    def _read_original(self) -> bytes:
        from quantize.metadata.scrub import scrub

        source = self.image.source
        is_bytes = isinstance(source, bytes | bytearray | memoryview)
        data = bytes(cast("bytes", source)) if is_bytes else Path(cast("str", source)).read_bytes()
        return scrub(data, self.image.format.name, self.settings.reading.metadata)

    def _table(self, palette: Palette) -> Palette:
        """A fitted animation takes a clear entry for its unchanged pixels, if the format has room."""
        image, room = self.image, self.image.format.table_room
        wants_clear = image.marks_unchanged and not (self.settings.goal.palette or image.histogram.has_alpha)
        if wants_clear and room and palette.clear_index is None and len(palette) < room(len(palette)):
            return Palette((*palette.colors, CLEAR))
        return palette

    def _remap(self, remapper: Remapper, lossy: float, cost_model: CostModel) -> Iterable[IndexedFrame]:
        picture = self.image.picture
        if not lossy:
            return remap_frames(picture.frames, remapper)
        rate_aware = RateAwareRemapper(remapper, lossy, picture.width * picture.height)
        return remap_frames_for(cost_model, picture.frames, rate_aware)

    def _refit(self, palette: Palette, lossy: float) -> Palette:
        remapper = Remapper(self.image.histogram, palette, self.settings.draft.remapping, self.threads)
        draft = Spool()
        deque(draft.record(self._remap(remapper, lossy, "deflate")), maxlen=0)
        return refit_palette(self.image.picture.pixels, draft, remapper, self.settings.goal.lock)

    def _repacked(self, made: Candidate, frames: Spool, stages: Stages) -> Candidate:
        """Store the same pixels without unused entries and by the best exact means, as a second run would."""
        image, goal = self.image, self.settings.goal
        if image.format.table_room is None:
            return made
        palette = made.palette if goal.palette else in_table_order(used_colors(frames).colors, goal.lock)
        moved = Stream(lambda: renumbered(frames, self._table(palette)), len(image.picture.frames))
        data = image.format.write(image.picture, moved, Packing(stages.effort, threads=self.threads))
        return Candidate(data, palette, moved, is_exact=False)
