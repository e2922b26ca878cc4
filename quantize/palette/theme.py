"""A light and a dark theme in a palette's hues, whose text can be read whatever those are."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from quantize.arrays import Bytes, Floats
from quantize.color.appearance import chroma
from quantize.color.spaces import LINEAR, XYZ, to_colors, to_vectors
from quantize.errors import ArgumentError
from quantize.model import Palette
from quantize.palette.files.load import PaletteSpec, read_palette
from quantize.palette.files.save import encode_palette
from quantize.palette.files.text_writers import write_json

# Lightness and chroma are OKLCH's. Each of these roles has its lightness in the light and in the dark
# scheme, and the most chroma that it takes. At any hue, they are far enough apart to be read.
NEUTRALS = {
    "background": (0.98, 0.19, 0.018),
    "surface": (0.935, 0.26, 0.028),
    "text": (0.24, 0.94, 0.03),
    "muted-text": (0.47, 0.75, 0.035),
}
ACCENT_LIGHTNESS = (0.42, 0.62), (0.62, 0.86)  # in each scheme, so that it is neither ink nor paper
CONTRAST = 4.55  # WCAG asks 4.5 for body text, and checkers round in different ways
FULL_TINT = 0.05  # the chroma from which a colour's area alone decides whether it tints the page
SAME_HUE = 0.3  # what an accent loses by having the page's hue, and gains by the opposite one
LEAST_ACCENT = 0.12  # the chroma to which a dull accent is raised, but by no more than
MOST_BOOST = 2.0  # this factor, so that a grey stays grey
STEPS = 64  # of lightness and of chroma that are tried


class Theme(NamedTuple):
    """Two schemes, each from a role to its `#rrggbb`."""

    light: dict[str, str]
    dark: dict[str, str]

    @property
    def css(self) -> str:
        """A style sheet with a property for each role, which follows the reader's choice of scheme."""
        light = "".join(f"  --{role}: {color};\n" for role, color in self.light.items())
        dark = "".join(f"    --{role}: {color};\n" for role, color in self.dark.items())
        return (
            f":root {{\n  color-scheme: light dark;\n{light}}}\n\n"
            f"@media (prefers-color-scheme: dark) {{\n  :root {{\n{dark}  }}\n}}\n"
        )

    @property
    def palette(self) -> Palette:
        """All the colours, with names such as `dark surface`."""
        named = {f"{name} {role}": scheme[role] for name, scheme in self._asdict().items() for role in scheme}
        return replace(read_palette(list(named.values())), names=tuple(named))


def make_theme(palette: PaletteSpec) -> Theme:
    """Return a theme from an extracted palette, or from whatever `read_palette` takes.

    Text, muted text and the accent have a contrast of at least 4.5 on the background and on the surface,
    and so has `on-accent` on the accent.
    """
    palette = read_palette(palette)
    is_visible = palette.array[:, 3] > 0
    if not is_visible.any():
        raise ArgumentError("a theme needs a colour that is not transparent")
    vectors = to_vectors(palette.array[is_visible], "oklab") / 255
    shares = np.array(palette.shares or [1] * len(palette))[is_visible]
    chromas = chroma(vectors)
    tint = vectors[np.argmax(shares * np.minimum(chromas, FULL_TINT))]
    # An accent stands out, so its vividness, and a hue other than the page's, count far more than its area.
    alike = (vectors[:, 1:] * tint[1:]).sum(axis=1) / max(_chroma(tint), FULL_TINT)
    accent = vectors[np.argmax((chromas - SAME_HUE * alike) * np.sqrt(np.sqrt(np.sqrt(shares))))]
    return Theme(_scheme(tint, accent, is_dark=False), _scheme(tint, accent, is_dark=True))


def encode_theme(palette: Palette, format: str, title: str) -> bytes:
    """Return the file for a palette's theme. Formats that have no place for roles list them as names."""
    theme = make_theme(palette)
    if format == "css":
        return theme.css.encode()
    if format == "json":
        return write_json(palette, title, theme=theme._asdict())
    return encode_palette(theme.palette, format, title)


def _scheme(tint: Floats, accent: Floats, is_dark: bool) -> dict[str, str]:
    colors = {
        role: _shades(tint, np.array([levels[is_dark]]), min(most, _chroma(tint) / 2))[0]
        for role, (*levels, most) in NEUTRALS.items()
    }
    # The accent keeps its lightness if it reads on the surface, which is the harder of the two grounds.
    levels = np.linspace(np.clip(accent[0], *ACCENT_LIGHTNESS[is_dark]), is_dark, STEPS)
    shades = _shades(
        accent, levels, float(np.clip(LEAST_ACCENT, _chroma(accent), MOST_BOOST * _chroma(accent)))
    )
    ratios = _luminance(shades) / _luminance(colors["surface"])
    colors["accent"] = shades[np.argmax(np.maximum(ratios, 1 / ratios) >= CONTRAST)]
    colors["on-accent"] = colors["background"]
    return {role: "#" + color[:3].tobytes().hex() for role, color in colors.items()}


def _shades(hue: Floats, levels: Floats, wanted: float) -> Bytes:
    """Return a colour of that hue at each lightness, with as much of the wanted chroma as sRGB has there."""
    vectors = np.empty((len(levels), STEPS, 3))
    vectors[..., 0] = levels[:, None]
    vectors[..., 1:] = np.linspace(wanted, 0, STEPS)[:, None] * hue[1:] / max(_chroma(hue), 1e-9)
    colors = to_colors(255 * vectors.reshape(-1, 3), "oklab").reshape(len(levels), STEPS, 4)
    is_inside = ((colors[..., :3] > 0) & (colors[..., :3] < 255)).all(axis=2) | (
        np.arange(STEPS) == STEPS - 1
    )
    shades: Bytes = colors[np.arange(len(levels)), is_inside.argmax(axis=1)]
    return shades


def _chroma(vector: Floats) -> float:
    return float(chroma(vector[None])[0])


def _luminance(colors: Bytes) -> Floats:
    """Return WCAG's relative luminance, plus the flare that it adds before it takes a ratio."""
    luminance: Floats = (np.take(LINEAR, colors[..., :3]) * XYZ[1]).sum(axis=-1) + 0.05
    return luminance
