"""A mask as a file."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO

from quantize.arrays import Bytes
from quantize.model import Picture

DEFLATE_LEVEL = 3  # higher ones take several times as long over a large mask, for little
MARK = b"Software\0quantize mask"  # a text chunk, by which a later run knows what it may remove
HEAD_SIZE = 128


def encode_mask(mask: Iterable[Bytes], picture: Picture) -> bytes:
    """Return frames of (height, width) levels as a grey PNG, animated as `picture` is."""
    from PIL import Image
    from PIL.PngImagePlugin import PngInfo

    first, *rest = map(Image.fromarray, mask)
    file, info = BytesIO(), PngInfo()
    info.add(b"tEXt", MARK)
    timing = {"duration": [frame.duration for frame in picture.frames], "loop": picture.plays} if rest else {}
    first.save(
        file,
        "png",
        compress_level=DEFLATE_LEVEL,
        append_images=rest,
        pnginfo=info,
        dpi=picture.metadata.dpi,
        **timing,
    )
    return file.getvalue()


def is_mask(path: str) -> bool:
    """Whether `encode_mask` made a file. Its name cannot tell, since a date reads as a colour."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return MARK in file.read(HEAD_SIZE)
    return False
