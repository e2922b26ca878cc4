"""Pictures for a web page: WebP within a size in pixels and in bytes, with no metadata."""

from __future__ import annotations

import math
from dataclasses import dataclass
from io import BytesIO

from PIL import Image

from quantize.arrays import Bytes

LOSSY_QUALITY = 90
SHRINK_MARGIN = 0.9  # bytes fall more slowly than pixels, so aim under the limit


@dataclass(frozen=True)
class Preview:
    webp: bytes
    exact: bool  # every pixel is as it was
    side: int  # the `longest_side` that gives another frame of the same shape this size


def encode_preview(frame: Bytes, longest_side: int, most_bytes: float) -> Preview:
    """Encode (height, width, 4) pixels exactly if both limits allow, or else as closely as they do."""
    image = Image.fromarray(frame)
    if max(image.size) <= longest_side:
        # The next method is 10% smaller, in 3 times the time.
        webp = _encode(image, lossless=True, quality=25, method=0)
        if len(webp) <= most_bytes:
            return Preview(webp, exact=True, side=longest_side)
    if frame[..., 3].min() == 255:
        image = image.convert("RGB")  # resizes without a premultiplied copy
    while True:
        preview = _lossy(image, longest_side)
        if len(preview.webp) <= most_bytes or preview.side == 1:
            return preview
        longest_side = max(1, int(preview.side * SHRINK_MARGIN * math.sqrt(most_bytes / len(preview.webp))))


def recompress(preview: Preview, longest_side: int) -> Preview:
    return _lossy(Image.open(BytesIO(preview.webp)), longest_side)


def _lossy(image: Image.Image, longest_side: int) -> Preview:
    scale = min(longest_side / max(image.size), 1)
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    reduced = image.resize(size, Image.Resampling.HAMMING, reducing_gap=1)
    return Preview(_encode(reduced, quality=LOSSY_QUALITY, method=2), exact=False, side=max(size))


def _encode(image: Image.Image, **settings: int) -> bytes:
    buffer = BytesIO()
    image.save(buffer, "WEBP", **settings)
    return buffer.getvalue()
