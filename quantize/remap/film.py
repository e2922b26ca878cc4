"""Remapping an animation: holding it steady, and giving each frame its box, its palette and its price."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

from quantize.color.fixed_point import UNIT
from quantize.model import IndexedFrame, Palette, mix
from quantize.options.settings import Fitting
from quantize.options.values import CLEAR, DEFAULT_LOSSY
from quantize.palette.scenes import ScenePalettes, demand_of
from quantize.remap.dither import Remapper
from quantize.remap.frames import CostModel
from quantize.remap.layers import Layer, Painter
from quantize.remap.patches import WEBP_GRID, changes
from quantize.remap.rate_aware import RateAwareRemapper, price_scale
from quantize.remap.rows import bit_depth
from quantize.remap.steady import clean_backgrounds, steadied
from quantize.support.parallel import ahead
from quantize.updates import Update

# The squared error that a bit is worth in a pixel that is shown once, at the default `lossy`.
USUAL_PRICE = 5.0
SMALL_FOOTAGE, SMALL_ARTWORK = 25_000, 250_000  # pixels; a smaller frame is looked at more closely
DEFLATE_SHARE = 0.6  # at one price, deflate's long repeats take more from a picture than LZW does


def remap_film(
    updates: Iterable[Update],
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
    rate_aware = RateAwareRemapper(remapper, lossy or DEFAULT_LOSSY, frame_pixels)
    if not stores_table and table.clear_index is None and len(table) < 1 << bit_depth(len(table)):
        table = Palette((*table.colors, CLEAR))  # the file has no table of ours, so no one sees this entry
    price, flat = _price(frame_pixels, rate_aware, lossy or DEFAULT_LOSSY, bool(scene_fitting)), remapper.flat
    scenes = scene_fitting and ScenePalettes(
        table, histogram, frame_count, flat, price, scene_fitting, threads
    )
    price *= 1 if cost_model == "lzw" or histogram.has_alpha else DEFLATE_SHARE
    is_lzw, grid = cost_model == "lzw" and lossy > 0, WEBP_GRID if cost_model == "repeats" else 1
    remapper_on = lru_cache(maxsize=2)(remapper.on)

    def layers() -> Iterator[tuple[Layer, Remapper]]:
        palette, steady = table, steadied(updates, steadiness, clean_backgrounds(histogram, flat))
        for change, (_, pixels, duration, lifetimes) in changes(steady, grid, is_lzw and histogram.has_alpha):
            layer = Layer(change, duration, pixels, lifetimes, rate_aware, price)
            if scenes and change.stored.any():
                weights = layer.weights * UNIT * UNIT
                palette = scenes(demand_of(layer.pixels, weights, layer.lifetimes, histogram.gamut))
            yield layer, remapper_on(palette)

    # A GIF's frames drop the entries that they do not use, unless an erased box must be painted again.
    trims = (
        is_lzw and CLEAR in table.colors and not (histogram.has_alpha or remapper.remapping.has_own_pattern)
    )
    painter = Painter(rate_aware, cost_model if lossy else None, has_own_palettes=bool(scenes) or trims)
    return painter.frames(ahead(layers(), threads))


def _price(frame_pixels: int, rate_aware: RateAwareRemapper, lossy: float, is_changing: bool) -> float:
    """Return the squared error that a bit is worth. A sticker gets a still's price, and an icon nearly so."""
    if rate_aware.remapper.histogram.has_alpha:
        return rate_aware.price
    usual = USUAL_PRICE * price_scale(lossy) * rate_aware.remapper.remapping.photo_price
    small = 1 / mix(1 / SMALL_FOOTAGE, 1 / SMALL_ARTWORK, rate_aware.remapper.histogram.flatness)
    least = usual * min(frame_pixels / small, 1)
    # One palette for all frames may raise it, as its error hides that of the lossy step.
    return max(least, min(rate_aware.price, usual) if is_changing else rate_aware.price)
