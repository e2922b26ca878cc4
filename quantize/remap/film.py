"""Giving the frames of an animation their indices and palettes."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from quantize.color.flat import flat_colors
from quantize.model import Frame, IndexedFrame, Palette
from quantize.options.settings import Fitting
from quantize.options.values import CLEAR, DEFAULT_LOSSY
from quantize.palette.scenes import ScenePalettes
from quantize.remap.dither import Remapper
from quantize.remap.frames import CostModel, remap_frames, remap_frames_for
from quantize.remap.layers import Layering
from quantize.remap.overlay import Overlayer, as_whole_frames
from quantize.remap.rate_aware import REACH, RateAwareRemapper, price_scale
from quantize.remap.rows import bit_depth
from quantize.remap.steady import steadied

# The squared error that a bit is worth in a pixel that is shown once, at the default `lossy`.
USUAL_PRICE = 5.0
SMALL_FOOTAGE, SMALL_GRAPHIC = 25_000, 250_000  # pixels; a smaller frame is looked at more closely
DEFLATE_SHARE = 0.6  # at one price, deflate's long repeats take more from a picture than LZW does


def remap_film(
    frames: Iterable[Frame],
    remapper: Remapper,
    *,
    lossy: float,
    steadiness: float,
    frame_count: int,
    frame_pixels: int,
    cost_model: CostModel,
    stores_table: bool,
    scene_fitting: Fitting | None,
) -> Iterable[IndexedFrame]:
    """Hold the frames steady and remap them. `steadiness` is on the scale of `lossy`.

    With a `scene_fitting`, frames may get palettes of their own. Else all have that of `remapper`.
    """
    histogram, table, threads = remapper.histogram, remapper.palette, remapper.threads
    steady = steadied(frames, steadiness)
    rate_aware = RateAwareRemapper(remapper, lossy or DEFAULT_LOSSY, frame_pixels)
    is_changing = scene_fitting is not None
    if not stores_table and CLEAR not in table.colors and len(table) < 1 << bit_depth(len(table)):
        table = Palette((*table.colors, CLEAR))  # the file has no table of ours, so no one sees this entry
    can_skip = CLEAR in table.colors and not remapper.remapping.has_own_pattern
    if not (is_changing or (lossy and can_skip)):
        whole = (Frame(frame.pixels, frame.duration) for frame in steady)
        return (
            remap_frames_for(cost_model, whole, rate_aware, None)
            if lossy
            else remap_frames(whole, remapper, None)
        )

    flat = flat_colors(histogram, len(table)).colors
    price = _price(frame_pixels, rate_aware, lossy or DEFAULT_LOSSY, is_changing)
    layering = Layering(
        ScenePalettes(table, histogram, frame_count, flat, price, scene_fitting, threads)
        if scene_fitting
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
        return Remapper(histogram, palette, remapper.remapping, threads)

    if not lossy:
        return overlayer.remapped(steady, lambda own, pixels, held: remapper_on(own).remap(pixels, held))
    if cost_model == "lzw":
        layers = overlayer.for_lzw(steady, remapper.remapping.search.lzw_patience)
        return as_whole_frames(layers) if layering.erases else layers
    layers = overlayer.for_deflate(steady, rate_aware.search)
    return layers if is_changing else as_whole_frames(layers)


def _price(frame_pixels: int, rate_aware: RateAwareRemapper, lossy: float, is_changing: bool) -> float:
    """A sticker, which is what has alpha, gets the price of a still. So does an icon, or nearly."""
    if rate_aware.remapper.histogram.has_alpha:
        return rate_aware.price
    usual = USUAL_PRICE * price_scale(lossy) * rate_aware.remapper.remapping.photo_price
    small = SMALL_GRAPHIC if rate_aware.remapper.histogram.is_graphic else SMALL_FOOTAGE
    least = usual * min(frame_pixels / small, 1)
    # One palette for all frames may raise it, as its error hides that of the lossy step.
    return max(least, min(rate_aware.price, usual) if is_changing else rate_aware.price)
