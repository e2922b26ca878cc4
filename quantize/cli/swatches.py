"""A palette as a table for the terminal."""

from __future__ import annotations

import os
import sys

from quantize.color.appearance import oklch
from quantize.model import Palette

SWATCH = " " * 6


def palette_table(palette: Palette) -> list[str]:
    """Return a line for each colour, which on a terminal opens with a true-colour swatch."""
    painted = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    lines = []
    for index, (lightness, chroma, hue) in enumerate(oklch(palette.array)):
        red, green, blue, _ = palette[index]
        swatch = f"\x1b[48;2;{red};{green};{blue}m{SWATCH}\x1b[0m  " if painted else ""
        rgb = f"rgb({red}, {green}, {blue})"
        lch = f"oklch({lightness:.1%} {chroma:.3f} {hue:.1f})"
        share = f"{palette.shares[index]:6.1%}" if palette.shares else ""
        name = f"  {palette.names[index]}".rstrip() if palette.names else ""
        lines.append(f"  {swatch}{palette.hex[index]}  {rgb:18}  {lch:25}  {share}{name}")
    return lines
