"""Pictures for a web page. They are made from pixels, so they have no metadata."""

from __future__ import annotations

from io import BytesIO
from typing import NamedTuple

from PIL import Image

from quantize.arrays import Bytes

LONGEST_WEBP_SIDE = 16383
THUMBNAIL_QUALITY = 80


class WebPicture(NamedTuple):
    data: bytes
    format: str


def exact_picture(frame: Bytes) -> WebPicture:
    """Encode (height, width, 4) pixels without loss, and quickly."""
    if max(frame.shape[:2]) > LONGEST_WEBP_SIDE:
        return _encoded(Image.fromarray(frame), "png", compress_level=1)
    # The next method is 10% smaller, in 3 times the time.
    return _encoded(Image.fromarray(frame), "webp", lossless=True, quality=25, method=0)


def thumbnail(frame: Bytes, side: int) -> WebPicture:
    """Reduce (height, width, 4) pixels to fit a square."""
    image = Image.fromarray(frame)
    scale = min(side / max(image.size), 1)
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    reduced = image.resize(size, Image.Resampling.HAMMING, reducing_gap=1)
    return _encoded(reduced, "webp", quality=THUMBNAIL_QUALITY, method=2)


def _encoded(image: Image.Image, format: str, **settings: int) -> WebPicture:
    buffer = BytesIO()
    image.save(buffer, format, **settings)
    return WebPicture(buffer.getvalue(), format)
