"""Quantizing an animation: holding it steady, giving its frames palettes, and merging equal ones."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count

from quantize.color.alpha import threshold_alpha
from quantize.color.flat import flat_colors
from quantize.convert.candidate import Candidate
from quantize.convert.prepare import PreparedImage
from quantize.metrics.witness import Witness
from quantize.model import Bytes, Frame, IndexedFrame, Palette
from quantize.options import CLEAR, DEFAULT_LOSSY, MAX_COLORS
from quantize.palette.scenes import ScenePalettes
from quantize.parallel import ahead
from quantize.remap.dither import Remapper
from quantize.remap.frames import remap_frames, remap_frames_for
from quantize.remap.merging import AnyFrame, merged
from quantize.remap.overlay import Overlayer
from quantize.remap.rate_aware import REACH, RateAwareRemapper, price_scale
from quantize.remap.spool import Spool
from quantize.remap.steady import SteadyFrame, steadied
from quantize.remap.strips import Held
from quantize.settings import Goal, Stages
from quantize.write.formats import Packing

# The squared error that a bit is worth in a pixel that is shown once, at the default `lossy`.
# A palette that must serve all frames may raise it, as it would in a still.
LEAST_PRICE = 5.0


def frames_to_write(frames: Iterable[AnyFrame], goal: Goal) -> Iterable[AnyFrame]:
    """The only copy keeps its equal frames, since a program may find its frames by their numbers."""
    return frames if goal.is_guarded else merged(frames)


def changes_palette(image: PreparedImage, goal: Goal, stages: Stages) -> bool:
    """Whether frames may have palettes of their own. A number of colours, if asked for, is for all."""
    is_free = goal.colors == MAX_COLORS and not (goal.palette or stages.remapping.is_by_choice)
    has_room = len(goal.lock) < MAX_COLORS // 2
    can_gain = image.picture.is_animated and not (image.histogram.has_alpha or image.has_few_colors(goal))
    return image.format.changes_palette and is_free and has_room and can_gain


def quantize_film(
    image: PreparedImage,
    palette: Palette,
    table: Palette,
    lossy: float,
    goal: Goal,
    stages: Stages,
    threads: int,
) -> Candidate:
    """`table` is `palette` with any clear entry that the format takes. It suits the animation as a whole."""
    remapper = Remapper(image.histogram, table, stages.remapping, threads)
    witness, spool = Witness(image.picture), Spool()
    sources: deque[Bytes] = deque()

    def frames() -> Iterator[Frame]:
        for frame in ahead(image.reference.frames, threads if image.picture.is_long else 1):
            sources.append(frame.pixels)
            keeps_alpha = image.picture is image.reference
            yield frame if keeps_alpha else Frame(threshold_alpha(frame.pixels), frame.duration)

    def seen(frames: Iterable[IndexedFrame]) -> Iterator[IndexedFrame]:
        for frame in frames:
            witness.see(sources.popleft(), frame)
            yield frame

    indexed = _remap(image, steadied(frames(), lossy or goal.steadiness), remapper, lossy, goal, stages)
    packing = Packing(stages.effort, False, not remapper.dithers, threads)
    written, numbers = frames_to_write(spool.record(seen(ahead(indexed, threads))), goal), count()
    data = image.format.write(
        image.picture, (frame for frame, _ in zip(written, numbers, strict=False)), packing
    )
    if changes_palette(image, goal, stages):
        first = next(iter(spool)).palette
        palette = first if len(witness.colors) == len(first) else Palette(())
    return Candidate(data, palette, spool, is_exact=False, witness=witness, frame_count=next(numbers))


def _remap(
    image: PreparedImage,
    frames: Iterable[SteadyFrame],
    remapper: Remapper,
    lossy: float,
    goal: Goal,
    stages: Stages,
) -> Iterable[IndexedFrame]:
    histogram, table, threads = image.histogram, remapper.palette, remapper.threads
    frame_pixels, cost_model = image.picture.width * image.picture.height, image.format.cost_model
    rate_aware = RateAwareRemapper(remapper, lossy or DEFAULT_LOSSY, frame_pixels)
    is_changing = changes_palette(image, goal, stages)
    can_skip = CLEAR in table.colors and not (histogram.has_alpha or stages.remapping.has_own_pattern)
    is_priced = cost_model == "lzw" and lossy > 0
    if not (is_changing or (is_priced and can_skip)):
        whole = (Frame(frame.pixels, frame.duration) for frame in frames)
        return (
            remap_frames_for(cost_model, whole, rate_aware, None)
            if lossy
            else remap_frames(whole, remapper, None)
        )

    flat = flat_colors(histogram, len(table)).colors
    least_price = LEAST_PRICE * price_scale(lossy or DEFAULT_LOSSY) * stages.remapping.photo_price
    price = least_price if is_changing else max(least_price, rate_aware.price)
    palette_for = (
        ScenePalettes(table, histogram, len(image.picture.frames), flat, stages.scene_fitting, threads)
        if is_changing
        else lambda _: table
    )
    overlayer = Overlayer(
        palette_for, remapper.space, histogram.gamut, price, remapper.error_limit(REACH), threads
    )
    if is_priced:
        return overlayer.for_lzw(frames, rate_aware.shares, flat)

    @lru_cache(maxsize=2)
    def remapper_on(palette: Palette) -> RateAwareRemapper:
        own = Remapper(histogram, palette, stages.remapping, threads)
        return RateAwareRemapper(own, lossy, frame_pixels, rate_aware.price)

    def remap(palette: Palette, pixels: Bytes, held: Held) -> Bytes:
        own = remapper_on(palette)
        return own.for_deflate(pixels, held)[0] if lossy else own.remapper.remap(pixels, held)

    return overlayer.remapped(frames, remap)
