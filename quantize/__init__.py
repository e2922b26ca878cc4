"""A colour quantizer: small indexed images, palettes, and the k-means engine behind them."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from quantize.errors import ArgumentError, InputError, OutputError, QuantizeError, TargetError

if TYPE_CHECKING:
    from quantize.api import convert, extract_palette
    from quantize.cluster.estimator import KMeans
    from quantize.cluster.selection import choose_k
    from quantize.model import Palette
    from quantize.palette.files.load import read_palette
    from quantize.palette.files.save import write_palette, write_palette_table
    from quantize.palette.theme import Theme, make_theme
    from quantize.report.sweeping import sweep
    from quantize.result import Result

__version__ = "0.3.0"
__all__ = [
    "ArgumentError",
    "InputError",
    "KMeans",
    "OutputError",
    "Palette",
    "QuantizeError",
    "Result",
    "TargetError",
    "Theme",
    "choose_k",
    "convert",
    "extract_palette",
    "make_theme",
    "read_palette",
    "sweep",
    "write_palette",
    "write_palette_table",
]

# Loaded on first use, so that `--help` needs no NumPy and `convert` no scikit-image.
_HOMES = {
    "KMeans": "cluster.estimator",
    "Palette": "model",
    "Result": "result",
    "Theme": "palette.theme",
    "choose_k": "cluster.selection",
    "convert": "api",
    "extract_palette": "api",
    "make_theme": "palette.theme",
    "read_palette": "palette.files.load",
    "sweep": "report.sweeping",
    "write_palette": "palette.files.save",
    "write_palette_table": "palette.files.save",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'quantize' has no attribute {name!r}")
    return getattr(import_module(f"quantize.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
