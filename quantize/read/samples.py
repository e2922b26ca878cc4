"""From stored samples to 8-bit RGBA, a strip at a time so that no step needs a second whole image."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from quantize.model import Bytes, words

Samples = NDArray[Any]
Model = Literal["grey", "rgb", "cmyk"]
# Takes contiguous (rows, width, 4) samples of 8 or 16 bits, RGBA or CMYK, and returns 8-bit sRGB RGBA.
ToSrgb = Callable[[Samples], Bytes]

STRIP_PIXELS = 1 << 16  # a strip and its temporaries stay in the second-level cache
# A render has highlights above 1. Samples on another scale are nearly all out of range.
MOST_OUT_OF_RANGE = 0.5


def strips(image: Samples) -> Iterator[slice]:
    height, width = image.shape[:2]
    step = max(1, STRIP_PIXELS // width)
    return (slice(top, min(top + step, height)) for top in range(0, height, step))


def clear_hidden(pixels: Bytes) -> None:
    for rows in strips(pixels):
        strip = words(pixels[rows])
        strip *= strip > 0xFFFFFF


def finish(pixels: Bytes, to_srgb: ToSrgb | None, has_alpha: bool) -> None:
    """Turn a frame of four 8-bit channels into sRGB with nothing under alpha 0, in place."""
    if to_srgb:
        for rows in strips(pixels):
            pixels[rows] = to_srgb(pixels[rows])
    if has_alpha:
        clear_hidden(pixels)


def to_rgba(samples: Samples, to_srgb: ToSrgb | None = None, key: Sequence[int] | None = None) -> Bytes:
    """Convert a strip of (rows, width, 1 to 4) samples of 8 or 16 bits. Those equal to `key` turn clear."""
    channels, opaque = samples.shape[2], np.iinfo(samples.dtype).max
    wide = np.empty((*samples.shape[:2], 4), f"u{samples.itemsize}")
    for channel in range(3):
        wide[..., channel] = samples[..., channel if channels > 2 else 0]
    wide[..., 3] = opaque if channels % 2 else samples[..., -1]
    if key is not None:
        wide[(samples == np.array(key)).all(axis=2), 3] = 0
    pixels = to_srgb(wide) if to_srgb else narrow(wide)
    clear_hidden(pixels)
    return pixels


def narrow(samples: Samples) -> Bytes:
    """Round 16-bit samples to 8 bits."""
    return samples if samples.itemsize == 1 else ((samples + np.uint32(128)) // 257).astype(np.uint8)


def color_table(colors: bytes, alphas: bytes = b"", to_srgb: ToSrgb | None = None) -> Bytes:
    """Return (256, 4) sRGB from RGB triples and the first few alphas. The rest is black, as in browsers."""
    table = np.empty((256, 4), np.uint8)
    table[:, :3] = np.frombuffer(colors[:768].ljust(768, b"\0"), np.uint8).reshape(256, 3)
    table[:, 3] = np.frombuffer(alphas[:256].ljust(256, b"\xff"), np.uint8)
    finish(table[None], to_srgb, has_alpha=True)
    return table


def alphas_for_key(index: int) -> bytes:
    """Return the alphas of a table in which one entry is clear."""
    return b"\xff" * index + b"\0"


def look_up(table: Bytes, indices: Bytes, out: Bytes) -> None:
    for rows in strips(indices):
        words(table).take(indices[rows], out=words(out[rows]), mode="wrap")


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
