"""What the options demand of a table and its indices: given, locked and allowed colours, and retouching."""

from __future__ import annotations

from typing import NamedTuple

from quantize.options.lattice import ALL_BITS, rounded
from quantize.options.table import Options
from quantize.options.values import CLEAR, MAX_COLORS, Bits, Color

ENTRIES_PER_BLEED, MOST_BLEED = 8, 15


class Allowed(NamedTuple):
    """The colours that entries may have."""

    bits: Bits = ALL_BITS
    catalogue: tuple[Color, ...] = ()  # on that lattice, without repeats; if empty, all of its colours

    @property
    def is_confined(self) -> bool:
        return self.bits != ALL_BITS or bool(self.catalogue)


class Retouching(NamedTuple):
    """What is done to a file's indices and table once they are chosen."""

    least_region: int = 0  # in pixels
    bleeds: bool = False
    clear: Color = CLEAR  # how a locked clear entry is written
    bleed_entries: int = 0  # the most clear entries that bleeding adds to the first
    most_entries: int = 0  # in a table with those


def given_colors(options: Options) -> tuple[Color, ...]:
    return tuple(rounded(color, options.bits or ALL_BITS) for color in options.palette or ())


def allowed_colors(options: Options) -> Allowed:
    catalogue = given_colors(options) if options.has_catalogue else ()
    return Allowed(options.bits or ALL_BITS, tuple(dict.fromkeys(catalogue)))


def locked_colors(options: Options) -> tuple[Color, ...]:
    """Return the locked colours without repeats, and the clear one first."""
    colors = (rounded(color, options.bits or ALL_BITS) if color[3] else CLEAR for color in options.lock)
    return tuple(sorted(dict.fromkeys(colors), key=lambda color: color != CLEAR))


def whole_palette(options: Options) -> tuple[Color, ...]:
    """Return a given palette that is no catalogue. A locked clear entry is moved or added to its front."""
    colors = [] if options.has_catalogue else list(given_colors(options))
    if colors and CLEAR in locked_colors(options):
        own = next((index for index, color in enumerate(colors) if not color[3]), None)
        colors.insert(0, CLEAR if own is None else colors.pop(own))
    return tuple(colors)


def retouching_of(options: Options) -> Retouching:
    clear = max((color for color in options.lock if not color[3]), default=CLEAR)
    retouching = Retouching(options.despeckle or 0, options.bleed, rounded(clear, options.bits or ALL_BITS))
    if not options.bleed:
        return retouching
    most = options.colors if isinstance(options.colors, int) else MAX_COLORS
    entries = max(most // ENTRIES_PER_BLEED, 1 if CLEAR in locked_colors(options) else 0)
    return retouching._replace(bleed_entries=min(entries, MOST_BLEED), most_entries=most)
