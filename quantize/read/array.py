"""Pixels that a caller holds in a NumPy array."""

from __future__ import annotations

import numpy as np

from quantize.errors import ArgumentError
from quantize.model import Frame, Storage
from quantize.read import samples
from quantize.read.base import Decoded, Header, Request
from quantize.read.samples import Samples, Table, ToSrgb

FLOAT_TOLERANCE = 0.5 / 255  # arithmetic on an image may overshoot by less than it takes to change a level


class ArrayReader:
    def __init__(self, array: Samples) -> None:
        if array.ndim not in (2, 3) or array.size == 0 or array.shape[2:] > (4,):
            raise ArgumentError(
                "an image array has the shape (height, width) or (height, width, 1 to 4 channels), "
                f"with at least one pixel, not {array.shape}"
            )
        if array.dtype.kind not in "bf" and array.dtype.str[1:] not in ("u1", "u2"):
            raise ArgumentError(
                f"an image array holds uint8, uint16, bool or floats from 0 to 1, not {array.dtype}"
            )
        self._array = np.atleast_3d(np.asarray(array))
        self.header = Header(None, array.shape[1], array.shape[0])

    def read(self, request: Request) -> Decoded:
        kind, channels = self._array.dtype, self._array.shape[2]
        storage = Storage("color" if channels > 2 else "grey", 1 if kind == np.bool_ else 8 * kind.itemsize)
        if channels > 1 or storage.depth > 8:
            return Decoded(self._frames, storage=storage)
        table, levels = Table.of_greys(storage.depth), self._array[..., 0].astype(np.uint8, order="C")
        return Decoded(lambda _: [table.paint(levels, None)], storage=storage, table=table)

    def _frames(self, to_srgb: ToSrgb | None) -> list[Frame]:
        pixels = np.empty((*self._array.shape[:2], 4), np.uint8)
        for rows in samples.strips(pixels):
            strip = self._array[rows]
            if strip.dtype.kind != "u":
                if not -FLOAT_TOLERANCE <= float(strip.min()) <= float(strip.max()) <= 1 + FLOAT_TOLERANCE:
                    raise ArgumentError("a float image array must lie from 0 to 1, with no NaN")
                strip = samples.deepen(strip, 0, 1)
            pixels[rows] = samples.to_rgba(strip)
        return [Frame(pixels)]
