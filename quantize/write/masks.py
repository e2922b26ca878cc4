"""A mask as a file."""

from __future__ import annotations

from collections.abc import Iterable
from io import BytesIO

from PIL import Image

from quantize.model import Bytes, Picture

DEFLATE_LEVEL = 3  # higher ones take several times as long over a large mask, for little


def encode_mask(mask: Iterable[Bytes], picture: Picture) -> bytes:
    """Return frames of (height, width) levels as a grey PNG, animated as `picture` is."""
    first, *rest = map(Image.fromarray, mask)
    file = BytesIO()
    timing = {"duration": [frame.duration for frame in picture.frames], "loop": picture.plays} if rest else {}
    first.save(
        file, "png", compress_level=DEFLATE_LEVEL, append_images=rest, dpi=picture.metadata.dpi, **timing
    )
    return file.getvalue()
