"""A dashboard or a label on a panel's inks: paper, lettering and codes are solid, and the rest is mixed."""

from __future__ import annotations

import numpy as np

from quantize.color.histogram import count_colors
from quantize.model import Palette
from quantize.options.settings import Settings
from quantize.pipeline.kinds.photo import Photo
from quantize.pipeline.prepare import PreparedImage
from quantize.pipeline.solver import Trial
from quantize.remap.dither import Remapper
from quantize.remap.strips import Held
from quantize.support.caching import cached_property

LEAST_FILLED = 0.08  # of the pixels, as by a caption under a photo
SMALLEST = 64 * 64  # pixels; all of a sprite would pass for strokes


class Panel(Photo):
    @staticmethod
    def share(image: PreparedImage, settings: Settings) -> float | None:
        histogram, palette = image.histogram, Palette(settings.palette)
        if not palette or settings.is_shared or settings.options.plain or image.border:
            return None
        from quantize.color.qr_codes import find_codes
        from quantize.palette.panel import luma, panel_inks
        from quantize.remap.panel import fills_of

        if not (inks := panel_inks(palette)) or palette.holds(histogram):
            return None
        # On the very white of the palette, a picture was drawn for it, and means its colours as they are.
        paper = tuple(histogram.colors[histogram.flat.argmax()].tolist())
        if paper in palette.colors and paper not in inks.pure.colors:
            return None
        pixels, least = image.picture.pixels.first, LEAST_FILLED * image.picture.area
        if image.picture.area < SMALLEST:
            return 1 if len(histogram) <= 2 or find_codes(luma(pixels)) else None
        may_be_filled = len(histogram) <= 2 or histogram.flat.sum() >= least
        return 1 if may_be_filled and fills_of(pixels, histogram).pixels >= least else None

    def held(self, trial: Trial, palette: Palette) -> Held | None:
        return self._indices

    @cached_property
    def _indices(self) -> Held:
        """The palette index of each pixel, or -1 in a photo, which is left to the dither."""
        from quantize.palette.panel import panel_inks
        from quantize.remap.panel import lay_out

        inks = panel_inks(self.plan.palette)
        assert inks
        solid, mixed, pixels = lay_out(self.image.picture.pixels.first, self.image.histogram, inks)
        remapper = Remapper(count_colors(pixels), inks.pure, self.plan.remapping, self.threads)
        return np.where(mixed, remapper.remap(pixels, np.where(mixed, solid, np.int16(0))), solid)
