"""Giving each pixel a palette index, without regard to file size: the nearest entry, or a dither."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from quantize import _core
from quantize.arrays import Bytes
from quantize.color.fixed_point import UNIT, WHITE, dither_space, fixed_point_entries, to_fixed_point
from quantize.color.flat import flat_colors, ripples
from quantize.color.histogram import count_colors
from quantize.color.match import match_colors
from quantize.metrics.squared_error import sampled_rms
from quantize.model import Histogram, Palette, mix
from quantize.options.settings import Remapping
from quantize.options.values import CLEAR, MAX_COLORS
from quantize.remap import threshold_maps
from quantize.remap.strips import Held, lead_in, strips
from quantize.support.caching import cached_property
from quantize.support.parallel import parallel_map

# Ahead, two ahead, below behind, below, below ahead, two below.
FLOYD_STEINBERG = (7 / 16, 0, 3 / 16, 5 / 16, 1 / 16, 0)
ATKINSON = (1 / 6,) * 6

PATTERNS = {"bayer": threshold_maps.bayer, "blue-noise": threshold_maps.blue_noise}
MOST_FADING = 0.8  # the strength up to which the lead-in is long enough

REACH = 2.0  # under `auto`, for the error that leaves a pixel
ERROR_LIMITS = (4, 24)  # in levels
MOST_FLAT = 254  # colours, so that a byte numbers them, clear and none
ROUGH_BITS = 6  # in a hurry, photos match to within 4 levels and leave the rest to the diffusion


class Remapper:
    """Maps pixels whose colours are in `histogram` to `palette`."""

    def __init__(self, histogram: Histogram, palette: Palette, remapping: Remapping, threads: int) -> None:
        self.histogram, self.palette, self.remapping, self.threads = histogram, palette, remapping, threads
        self.space = dither_space(remapping.distance.space, remapping.mixes_inks).of(histogram.gamut)
        self.entries = fixed_point_entries(palette, self.space)
        # The share of each pixel's error that its neighbours make up for.
        self.strength = mix(remapping.photo_strength, remapping.flat_strength, histogram.flatness)
        self.dithers = self.strength > 0 and not palette.holds(histogram)

    def on(self, palette: Palette) -> Remapper:
        """Return a remapper of the same image onto another palette."""
        twin = Remapper(self.histogram, palette, self.remapping, self.threads)
        twin.flat = self.flat
        return twin

    def remap(self, pixels: Bytes, held: Held | None = None, origin: tuple[int, int] = (0, 0)) -> Bytes:
        """Return the indices of (height, width, 4) pixels, whose top and left in the frame are `origin`."""
        indices = np.empty(pixels.shape[:2], np.uint8)
        if not self.dithers:
            # An animation's colours can far outnumber the pixels of one frame.
            if len(self.histogram) <= indices.size and not self.histogram.is_sample:
                _core.look_up(pixels, self.histogram.colors, self._nearest, indices)
            else:
                colors = count_colors(pixels).colors
                _core.look_up(pixels, colors, self._match(colors), indices)
            return indices if held is None else np.where(held < 0, indices, held).astype(np.uint8)

        def dither(run: list[slice]) -> None:
            errors = np.zeros((2, pixels.shape[1], 4), np.float32)
            if run[0].start:
                self._dither(pixels, held, lead_in(run[0]), origin, errors)
            for rows in run:
                indices[rows] = self._dither(pixels, held, rows, origin, errors)

        # Strong diffusion never forgets, so each strip waits for the one above.
        is_serial = self.remapping.dither not in PATTERNS and (
            self.remapping.is_by_choice or self.strength > MOST_FADING
        )
        parallel_map(
            dither, [strips(pixels)] if is_serial else [[rows] for rows in strips(pixels)], self.threads
        )
        return indices

    def hold_flat(self, pixels: Bytes, held: Held | None) -> Held | None:
        """Add to `held` the pixels that no dither may disturb: clear ones and those of flat areas."""
        colors, indices = self._undithered
        if not len(colors):
            return held
        flat = np.empty(pixels.shape[:2], np.int16)
        _core.mark_flat(pixels, colors, indices, flat)
        return flat if held is None else np.where(held < 0, flat, held)

    def flat_indices(self, pixels: Bytes) -> Held:
        """Return the entry of each pixel that has a flat colour, even a lone one, and -1 for the others."""
        if not self.flat:
            return np.full(pixels.shape[:2], -1, np.int16)
        numbers = np.empty(pixels.shape[:2], np.uint8)
        _core.look_up(pixels, self.flat.array, np.arange(1, len(self.flat) + 1, dtype=np.uint8), numbers)
        return self._flat_entries.take(numbers)

    @cached_property
    def flat(self) -> Palette:
        """The colours of flat areas and of clear ones, which are never dithered."""
        remapping = self.remapping
        colors = flat_colors(self.histogram, MAX_COLORS if remapping.mixes_inks else len(self.palette)).colors
        if remapping.is_by_choice:
            # Whoever chose the inks or the dither wants tones mixed, unless an entry is that very tone.
            colors = tuple(color for color in colors if color in self.palette.colors)
        return Palette(colors[:MOST_FLAT] + (CLEAR,) * self.histogram.has_clear)

    @cached_property
    def _flat_entries(self) -> Held:
        return np.insert(self._match(self.flat.array).astype(np.int16), 0, -1)

    @cached_property
    def rms(self) -> float:
        return sampled_rms(self.histogram, self.palette)

    def error_limit(self, reach: float) -> int:
        """Return the most error that is passed on, `reach` times the palette's own, so that none piles up."""
        least, most = ERROR_LIMITS
        return round(UNIT * min(max(reach * self.rms, least), most))

    @cached_property
    def _nearest(self) -> Bytes:
        return self._match(self.histogram.colors)

    def _match(self, colors: Bytes) -> Bytes:
        distance, gamut = self.remapping.distance, self.histogram.gamut
        return match_colors(colors, self.palette.array, distance, gamut, self.threads).indices.astype(
            np.uint8
        )

    @cached_property
    def _undithered(self) -> tuple[Bytes, Bytes]:
        """The flat colours with their ripples, and the entry of each."""
        remapping, flat = self.remapping, self.flat.array
        if not remapping.is_by_choice and self.histogram.is_flat:
            # Dither would turn a faint ripple into dots of the next entry, which may be far off.
            near = ripples(self.histogram, flat[flat[:, 3] == 255])
            flat = np.vstack([flat, near[np.isin(self._match(near), self._match(flat), kind="table")]])
        return flat, self._match(flat)

    def _dither(
        self,
        pixels: Bytes,
        held: Held | None,
        rows: slice,
        origin: tuple[int, int],
        errors: NDArray[np.float32],
    ) -> Bytes:
        """Return the indices of some rows. `errors` is handed on from the two rows above to the next."""
        method, strength, pixels = self.remapping.dither, self.strength, pixels[rows]
        colors = to_fixed_point(pixels, self.space)
        held = self.hold_flat(pixels, None if held is None else held[rows])
        indices = np.empty(pixels.shape[:2], np.uint8)
        if method in PATTERNS:
            thresholds = np.roll(PATTERNS[method](), (-origin[0] - rows.start, -origin[1]), axis=(0, 1))
            _core.pattern(colors, held, self.entries, thresholds, strength, indices)
            return indices
        by_choice = self.remapping.is_by_choice
        shares = [share * strength for share in (ATKINSON if method == "atkinson" else FLOYD_STEINBERG)]
        is_rough = self.remapping.is_rough and not by_choice and not self.histogram.is_flat
        diffusion = _core.Diffusion(
            shares, WHITE if by_choice else self.error_limit(REACH), by_choice, ROUGH_BITS * is_rough
        )
        _core.diffuse(colors, held, self.entries, diffusion, rows.start, errors, indices)
        return indices
