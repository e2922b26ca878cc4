"""From stored samples to 8-bit RGBA, a strip at a time so that no step needs a second whole image."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from quantize.arrays import LEAST_VISIBLE, Bytes, words
from quantize.model import Frame, Palette
from quantize.support.parallel import spans

Samples = NDArray[Any]
Model = Literal["grey", "rgb", "cmyk"]
# Takes contiguous (rows, width, 4) samples of 8 or 16 bits, RGBA or CMYK, and returns 8-bit sRGB RGBA.
ToSrgb = Callable[[Samples], Bytes]

STRIP_PIXELS = 1 << 16  # a strip and its temporaries stay in the second-level cache
# A render has highlights above 1. Samples on another scale are nearly all out of range.
MOST_OUT_OF_RANGE = 0.5


def strips(image: Samples) -> list[slice]:
    """Cut the rows of a (height, width, ...) array into strips that stay in the cache."""
    return spans(len(image), STRIP_PIXELS // max(image.shape[1], 1))


def tail(pixels: Bytes, shape: tuple[int, ...], dtype: DTypeLike) -> Samples:
    """Return room for smaller samples at the end of `pixels`. Strips made from the top never overtake it."""
    return pixels.reshape(-1)[-math.prod(shape) * np.dtype(dtype).itemsize :].view(dtype).reshape(shape)


def in_srgb(pixels: Bytes, to_srgb: ToSrgb | None) -> Bytes:
    """Turn four 8-bit channels into sRGB, in place."""
    if to_srgb:
        for rows in strips(pixels):
            pixels[rows] = to_srgb(pixels[rows])
    return pixels


def finish(pixels: Bytes, to_srgb: ToSrgb | None, has_alpha: bool) -> Bytes:
    """Turn four 8-bit channels into sRGB with nothing under alpha 0, in place."""
    in_srgb(pixels, to_srgb)
    if has_alpha:
        for rows in strips(pixels):
            strip = words(pixels[rows])
            strip *= strip >= LEAST_VISIBLE
    return pixels


def to_rgba(
    samples: Samples, to_srgb: ToSrgb | None = None, alpha: Samples | None = None, is_ink: bool = False
) -> Bytes:
    """Convert a strip of (rows, width, 1 to 4) samples of 8 or 16 bits. A separate `alpha` has 16."""
    channels, opaque = samples.shape[2], np.iinfo(samples.dtype).max
    wide = np.empty((*samples.shape[:2], 4), f"u{samples.itemsize}")
    for channel in range(3):
        wide[..., channel] = samples[..., channel if channels > 2 else 0]
    wide[..., 3] = opaque if channels % 2 else samples[..., -1]
    if alpha is not None and not is_ink:
        wide[..., 3] = alpha if wide.itemsize == 2 else narrow(alpha)
    pixels = to_srgb(wide) if to_srgb else narrow(wide)
    if alpha is not None and is_ink:
        pixels[..., 3] = narrow(alpha)
    return pixels


def widen(samples: Samples) -> Samples:
    return samples if samples.itemsize == 2 else samples * np.uint16(257)


def narrow(samples: Samples) -> Bytes:
    """Round 16-bit samples to 8 bits."""
    return samples if samples.itemsize == 1 else ((samples + np.uint32(128)) // 257).astype(np.uint8)


class Table(NamedTuple):
    """A colour table as it is stored."""

    colors: bytes  # RGB triples
    alphas: bytes = b""  # of the first few

    @classmethod
    def of_greys(cls, depth: int) -> Table:
        return cls(np.rint(np.linspace(0, 255, 1 << depth)).astype(np.uint8).repeat(3).tobytes())

    def with_key(self, index: int | None) -> Table:
        return self if index is None else Table(self.colors, b"\xff" * min(index, 256) + b"\0")

    def entries(self) -> Bytes:
        """Return (256, 4). Those that are not stored are black, as in browsers."""
        entries = np.empty((256, 4), np.uint8)
        entries[:, :3] = np.frombuffer(self.colors[:768].ljust(768, b"\0"), np.uint8).reshape(256, 3)
        entries[:, 3] = np.frombuffer(self.alphas[:256].ljust(256, b"\xff"), np.uint8)
        return entries

    def paint(self, indices: Bytes, to_srgb: ToSrgb | None, duration: float = 0) -> Frame:
        pixels = np.empty((*indices.shape, 4), np.uint8)
        return Frame(look_up(self._shown(to_srgb), indices, pixels), duration, indices)

    def palette(self, to_srgb: ToSrgb | None) -> Palette:
        """Return the stored entries as shown. A clear one keeps its RGB, which engines use as a key."""
        shown = self._shown(to_srgb)
        return Palette.from_array(np.where(shown[:, 3:], shown, self.entries())[: len(self.colors) // 3])

    def _shown(self, to_srgb: ToSrgb | None) -> Bytes:
        return finish(self.entries()[None], to_srgb, has_alpha=True).reshape(256, 4)


def look_up(table: Bytes, indices: Samples, out: Bytes) -> Bytes:
    for rows in strips(out):
        words(table).take(indices[rows], out=words(out[rows]), mode="wrap")
    return out


def deepen(samples: Samples, black: float, white: float) -> NDArray[np.uint16]:
    """Map `black` to 0 and `white` to 65535, clipping the rest. NaN is black."""
    if samples.dtype.kind == "u" and black == 0 and white == np.iinfo(samples.dtype).max <= 0xFFFF:
        return samples * np.uint16(0xFFFF // white)
    with np.errstate(all="ignore"):
        scaled = (samples.astype(np.float64) - black) * (0xFFFF / (white - black))
    return np.asarray(np.rint(np.nan_to_num(scaled).clip(0, 0xFFFF)), np.uint16)


def guess_range(samples: Samples, notes: list[str]) -> tuple[float, float]:
    """Return black and white for float, signed or 32-bit samples, whose files do not state them."""
    low, high, outside, lit = np.inf, -np.inf, 0, 0
    for rows in strips(samples):
        values = samples[rows][np.isfinite(samples[rows])].astype(np.float64)
        low, high = float(values.min(initial=low)), float(values.max(initial=high))
        outside += int(np.count_nonzero((values < 0) | (values > 1)))
        lit += int(np.count_nonzero(values))
    is_float = samples.dtype.kind == "f"
    if is_float and outside <= MOST_OUT_OF_RANGE * lit:
        if outside:
            notes.append("samples outside 0 to 1 were clipped")
        return 0, 1
    if low >= 0 and high <= 0xFFFF:
        low, high = 0, 0xFF if high <= 0xFF else 0xFFFF
    elif low >= 0 and not is_float and high > 0xFFFFFF:
        return 0, np.iinfo(samples.dtype).max
    elif low == high:
        low, high = min(low, 0), max(high, 0)
    notes.append(f"samples from {low:g} to {high:g} were taken as black to white")
    return low, high
