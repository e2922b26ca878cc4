"""Quantizing an animation: holding it steady, giving its frames palettes, and merging equal ones."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import count

from quantize.arrays import Bytes
from quantize.color.alpha import threshold_alpha
from quantize.color.flat import flat_colors
from quantize.metrics.film_meter import FilmMeter
from quantize.model import Frame, IndexedFrame, Palette
from quantize.options.settings import Goal, Stages
from quantize.options.values import CLEAR, DEFAULT_LOSSY
from quantize.palette.scenes import ScenePalettes
from quantize.pipeline.candidate import Candidate
from quantize.pipeline.palettes import changes_palette
from quantize.pipeline.prepare import PreparedImage
from quantize.remap.dither import Remapper
from quantize.remap.frames import remap_frames, remap_frames_for
from quantize.remap.layers import Layering
from quantize.remap.merging import frames_to_write
from quantize.remap.overlay import Overlayer, as_whole_frames
from quantize.remap.rate_aware import REACH, RateAwareRemapper, price_scale
from quantize.remap.rows import bit_depth
from quantize.remap.spool import Spool
from quantize.remap.steady import SteadyFrame, steadied
from quantize.support.parallel import ahead
from quantize.write.formats import Packing

# The squared error that a bit is worth in a pixel that is shown once, at the default `lossy`.
USUAL_PRICE = 5.0
SMALL_FOOTAGE, SMALL_GRAPHIC = 25_000, 250_000  # pixels; a smaller frame is looked at more closely
PATIENCE, MOST_PATIENCE = 3, 6  # of the LZW search; the latter saves 3% and takes half as long again
DEFLATE_SHARE = 0.6  # at one price, deflate's long repeats take more from a picture than LZW does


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
    meter, spool = FilmMeter(image.picture), Spool()
    sources: deque[Bytes] = deque()

    def frames() -> Iterator[Frame]:
        for frame in ahead(image.reference.frames, threads if image.picture.is_long else 1):
            sources.append(frame.pixels)
            keeps_alpha = image.picture is image.reference
            yield frame if keeps_alpha else Frame(threshold_alpha(frame.pixels), frame.duration)

    def seen(frames: Iterable[IndexedFrame]) -> Iterator[IndexedFrame]:
        for frame in frames:
            meter.see(sources.popleft(), frame)
            yield frame

    indexed = _remap(image, steadied(frames(), lossy or goal.steadiness), remapper, lossy, goal, stages)
    packing = Packing(stages.effort, False, not remapper.dithers, threads)
    written, numbers = frames_to_write(spool.record(seen(ahead(indexed, threads))), goal), count()
    data = image.format.write(
        image.picture, (frame for frame, _ in zip(written, numbers, strict=False)), packing
    )
    made = Candidate(data, palette, spool, is_exact=False, meter=meter, frame_count=next(numbers))
    if not changes_palette(image, goal, stages):
        return made
    first = next(iter(spool)).palette
    return replace(made, palette=first if len(meter.colors) == len(first) else Palette(()), overall=palette)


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
    if not image.format.table_room and CLEAR not in table.colors and len(table) < 1 << bit_depth(len(table)):
        table = Palette((*table.colors, CLEAR))  # the file has no table of ours, so no one sees this entry
    can_skip = CLEAR in table.colors and not stages.remapping.has_own_pattern
    if not (is_changing or (lossy and can_skip)):
        whole = (Frame(frame.pixels, frame.duration) for frame in frames)
        return (
            remap_frames_for(cost_model, whole, rate_aware, None)
            if lossy
            else remap_frames(whole, remapper, None)
        )

    flat = flat_colors(histogram, len(table)).colors
    price = _price(image, rate_aware, lossy or DEFAULT_LOSSY, is_changing)
    layering = Layering(
        ScenePalettes(table, histogram, len(image.picture.frames), flat, price, stages.scene_fitting, threads)
        if is_changing
        else table,
        remapper.space,
        histogram.gamut,
        price=price if cost_model == "lzw" or histogram.has_alpha else DEFLATE_SHARE * price,
        erases=cost_model == "lzw" and histogram.has_alpha,
    )
    held = (*flat, CLEAR) if histogram.has_clear else flat
    overlayer = Overlayer(layering, rate_aware.shares, remapper.error_limit(REACH), held, threads)

    @lru_cache(maxsize=2)
    def remapper_on(palette: Palette) -> Remapper:
        return Remapper(histogram, palette, stages.remapping, threads)

    if not lossy:
        return overlayer.remapped(frames, lambda own, pixels, held: remapper_on(own).remap(pixels, held))
    if cost_model == "lzw":
        layers = overlayer.for_lzw(frames, MOST_PATIENCE if stages.effort == "best" else PATIENCE)
        return as_whole_frames(layers) if layering.erases else layers
    layers = overlayer.for_deflate(frames, rate_aware.search)
    return layers if is_changing else as_whole_frames(layers)


def _price(image: PreparedImage, rate_aware: RateAwareRemapper, lossy: float, is_changing: bool) -> float:
    """A sticker, which is what has alpha, gets the price of a still. So does an icon, or nearly."""
    if image.histogram.has_alpha:
        return rate_aware.price
    usual = USUAL_PRICE * price_scale(lossy) * rate_aware.remapper.remapping.photo_price
    small = SMALL_GRAPHIC if image.histogram.is_graphic else SMALL_FOOTAGE
    least = usual * min(image.picture.width * image.picture.height / small, 1)
    # One palette for all frames may raise it, as its error hides that of the lossy step.
    return max(least, min(rate_aware.price, usual) if is_changing else rate_aware.price)
