"""The fewest samples, of the fewest bits, in which a PNG without a table holds some pixels."""

from __future__ import annotations

import struct
from typing import Literal, NamedTuple

import numpy as np

from quantize.arrays import LEAST_OPAQUE, LEAST_VISIBLE, Bytes, words
from quantize.metadata.containers import GREY, GREY_ALPHA, RGB, RGBA
from quantize.remap.rows import pack_rows
from quantize.write.compress import NONE, PAETH, estimated_size


class Samples(NamedTuple):
    rows: Bytes
    channels: int
    depth: int
    key: bytes  # the tRNS chunk that names the clear colour, if there is one

    @property
    def color_type(self) -> int:
        return (GREY, GREY_ALPHA, RGB, RGBA)[self.channels - 1]

    @property
    def estimated_size(self) -> float:
        return min(estimated_size(self.rows, self.channels, kind) for kind in (NONE, PAETH))


def least_samples(pixels: Bytes, model: Literal["grey", "color"] | None = None) -> Samples:
    """Return samples that hold every value, under alpha 0 too. `model` is as in `Packing`."""
    is_grey = model != "color" and are_grey(pixels)
    channels, is_opaque = [0] if is_grey else [0, 1, 2], words(pixels).min() >= LEAST_OPAQUE
    key = None if is_opaque or model else _color_key(pixels)
    if model == "grey" or not (is_opaque or key):
        channels.append(3)
    rows = (pixels if len(channels) == 4 else pixels.take(channels, axis=2)).reshape(len(pixels), -1)
    depth, step = 8, 1
    if len(channels) == 1:
        divisor = np.gcd.reduce(np.flatnonzero(np.bincount(rows.ravel())), initial=255)
        depth, step = next(pair for pair in ((1, 255), (2, 85), (4, 17), (8, 1)) if divisor % pair[1] == 0)
        rows = pack_rows(rows // np.uint8(step), depth)
    chunk = b"".join(struct.pack(">H", key[channel] // step) for channel in channels) if key else b""
    return Samples(rows, len(channels), depth, chunk)


def are_grey(pixels: Bytes) -> bool:
    return np.array_equal(pixels[..., 0], pixels[..., 1]) and np.array_equal(pixels[..., 0], pixels[..., 2])


def _color_key(pixels: Bytes) -> bytes | None:
    """Return the one colour of all pixels that are not opaque, if they are clear and no other has it."""
    every = words(pixels)
    key = int(every.min())
    is_shared = ((every < LEAST_OPAQUE) & (every != key)).any() or (every == key | LEAST_OPAQUE).any()
    return None if key >= LEAST_VISIBLE or is_shared else key.to_bytes(3, "little")
