"""A palette or a theme as a table for the terminal."""

from __future__ import annotations

import os
import sys

from quantize.color.appearance import oklch
from quantize.model import Palette
from quantize.palette.theme import Theme

SWATCH = " " * 6


def palette_table(palette: Palette) -> list[str]:
    """Return a line for each colour, which on a terminal opens with a true-colour swatch."""
    lines = []
    for index, (lightness, chroma, hue) in enumerate(oklch(palette.array)):
        red, green, blue, _ = palette[index]
        swatch = _swatch(palette.hex[index])
        rgb = f"rgb({red}, {green}, {blue})"
        lch = f"oklch({lightness:.1%} {chroma:.3f} {hue:.1f})"
        share = f"{palette.shares[index]:6.1%}" if palette.shares else ""
        count = f"  {palette.counts[index]:{len(str(max(palette.counts)))}} px" if palette.counts else ""
        name = f"  {palette.names[index]}".rstrip() if palette.names else ""
        lines.append(f"  {swatch}{palette.hex[index]}  {rgb:18}  {lch:25}  {share}{count}{name}")
    return lines


def theme_table(theme: Theme) -> list[str]:
    """Return a line for each role, and on a terminal a sample of each scheme."""
    indent = f"{SWATCH}  " * _has_color()
    lines = [f"  {'':12}{indent}light    {indent}dark"]
    for role in theme.light:
        lines.append(f"  {role:12}" + "  ".join(_swatch(scheme[role]) + scheme[role] for scheme in theme))
    for scheme in theme if _has_color() else ():
        for ground in (scheme["background"], scheme["surface"]):
            inks = "".join(
                _painted(f"  {role}", ground, scheme[role]) for role in ("text", "muted-text", "accent")
            )
            margin, button = (
                _painted("  ", ground),
                _painted(" on-accent ", scheme["accent"], scheme["on-accent"]),
            )
            lines.append(f"  {inks}{margin}{button}{margin}")
    return lines


def _has_color() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _swatch(color: str) -> str:
    return _painted(SWATCH, color) + "  " if _has_color() else ""


def _painted(text: str, ground: str, ink: str = "") -> str:
    codes = (
        "\x1b[{};2;{};{};{}m".format(layer, *bytes.fromhex(color[1:7]))
        for layer, color in ((48, ground), (38, ink))
        if color
    )
    return f"{''.join(codes)}{text}\x1b[0m"
