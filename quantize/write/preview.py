"""Pictures for a web page: WebP within a size in pixels and in bytes, with no metadata."""

from __future__ import annotations

import math
from dataclasses import dataclass
from io import BytesIO

from PIL import Image

from quantize.model import Bytes

LOSSY_QUALITY = 90
SHRINK_MARGIN = 0.9  # bytes fall more slowly than pixels, so aim under the limit


@dataclass(frozen=True)
class Preview:
    webp: bytes
    exact: bool  # every pixel is as it was


def encode_preview(frame: Bytes, longest_side: int, most_bytes: float) -> Preview:
    """Encode (height, width, 4) pixels exactly if both limits allow, or else as closely as they do."""
    image = Image.fromarray(frame)
    if max(image.size) <= longest_side:
        webp = _encode(
            image, lossless=True, quality=25, method=0
        )  # the next is 10% smaller, in 3 times the time
        if len(webp) <= most_bytes:
            return Preview(webp, exact=True)
    if frame[..., 3].min() == 255:
        image = image.convert("RGB")  # resizes without a premultiplied copy
    while True:
        image.thumbnail((longest_side, longest_side), Image.Resampling.HAMMING)
        webp = _encode(image, quality=LOSSY_QUALITY, method=2)
        if len(webp) <= most_bytes or max(image.size) == 1:
            return Preview(webp, exact=False)
        longest_side = max(1, int(max(image.size) * SHRINK_MARGIN * math.sqrt(most_bytes / len(webp))))


def _encode(image: Image.Image, **settings: int) -> bytes:
    buffer = BytesIO()
    image.save(buffer, "WEBP", **settings)
    return buffer.getvalue()
