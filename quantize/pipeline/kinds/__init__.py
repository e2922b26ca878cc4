"""The kinds of image. Each module says how to recognise one, how to make its files, and how to search."""

from __future__ import annotations

from quantize.options.settings import Settings
from quantize.pipeline.kinds.animation import Animation
from quantize.pipeline.kinds.base import Kind
from quantize.pipeline.kinds.document import Document
from quantize.pipeline.kinds.graphic import Graphic
from quantize.pipeline.kinds.panel import Panel
from quantize.pipeline.kinds.photo import Photo
from quantize.pipeline.kinds.pixel_art import PixelArt
from quantize.pipeline.prepare import PreparedImage

_AT_OWN_SIZE: dict[str, type[Kind]] = {
    "animation": Animation,
    "panel": Panel,
    "graphic": Graphic,
    "photo": Photo,
}
# Each takes its share of what those before it have left, and the last takes all.
KINDS: dict[str, type[Kind]] = {
    "document": Document,
    **{f"enlarged {name}": PixelArt.of(kind) for name, kind in _AT_OWN_SIZE.items()},
    **_AT_OWN_SIZE,
}


def recognise(image: PreparedImage, settings: Settings) -> dict[str, float]:
    """Return how far an image is of each kind. One that lies between two is a little of both."""
    weights, left = {}, 1.0
    for name, kind in KINDS.items():
        if left and (share := kind.share(image, settings)) is not None:
            weights[name], left = left * share, left * (1 - share)
    return weights
