"""Palettes outside images: files, names and lists of colours."""

from quantize.palette.files.load import PaletteSpec, load_palette

__all__ = ["PaletteSpec", "load_palette"]
