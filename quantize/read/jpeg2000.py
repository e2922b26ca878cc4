"""JPEG 2000. Pillow decodes it, but does not report the profile, the depth or the kind of wavelet."""

from __future__ import annotations

import re
from dataclasses import replace
from io import BytesIO
from typing import IO

from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from quantize.metadata.boxes import JP2_SIGNATURE, walk_boxes
from quantize.read.base import read_whole
from quantize.read.pillow import PillowReader

# The first component's depth less one, then the wavelet, which is 1 if it is reversible.
CODESTREAM = re.compile(rb"\xff\x4f\xff\x51.{38}(.).*?\xff\x52\0.{10}(.)", re.DOTALL)
ICC_METHODS = (b"\2", b"\3")


class Jpeg2000Reader(PillowReader):
    def __init__(self, stream: IO[bytes]) -> None:
        data = read_whole(stream)
        super().__init__(image := Jpeg2KImageFile(BytesIO(data)), "jpeg2000")
        start = 0
        for kind, at in walk_boxes(data) if data.startswith(JP2_SIGNATURE) else ():
            if kind == b"colr" and data[at][:1] in ICC_METHODS:
                image.info.setdefault("icc_profile", data[at][3:])
            elif kind == b"jp2c":
                start = at.start
                break
        if found := CODESTREAM.match(data, start):
            self.storage = replace(self.storage, depth=found[1][0] % 128 + 1, is_lossy=found[2] != b"\1")
