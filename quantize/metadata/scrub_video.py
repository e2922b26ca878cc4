"""Taking the location out of a video. It is overwritten, so no offset moves and no frame is touched."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import IO

from quantize.metadata.scrub_avi import avi_patches
from quantize.metadata.scrub_matroska import matroska_patches
from quantize.metadata.scrub_mp4 import mp4_patches
from quantize.support.storage import Patch

# By their first bytes. MP4 starts with a size.
CONTAINERS: dict[bytes, Callable[[IO[bytes], int], Iterator[Patch]]] = {
    b"\x1a\x45\xdf\xa3": matroska_patches,
    b"RIFF": avi_patches,
}


def location_patches(file: IO[bytes]) -> list[Patch]:
    """Return what to overwrite in an MP4, MOV, WebM, MKV or AVI file."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return list(CONTAINERS.get(file.read(4), mp4_patches)(file, size))
