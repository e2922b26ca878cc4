"""The colours of hardware with fewer than 8 bits a channel."""

from __future__ import annotations

from functools import cache

from quantize.options.values import Bits, Color

ALL_BITS: Bits = (8, 8, 8)


@cache
def levels(bits: int) -> bytes:
    """Return the 8-bit value of each code: its bits repeated, as displays widen them."""
    return bytes(int((f"{code:0{bits}b}" * 8)[:8], 2) for code in range(1 << bits))


@cache
def nearest_levels(bits: int) -> bytes:
    """Return the level for each of the 256 values. A tie goes to the one that truncation gives."""
    steps, dropped = levels(bits), 8 - bits
    around = ((value, value >> dropped) for value in range(256))
    return bytes(
        min((steps[code], *steps[max(code - 1, 0) : code + 2]), key=lambda level: abs(level - value))
        for value, code in around
    )


def rounded(color: Color, bits: Bits) -> Color:
    """Round each channel but alpha."""
    red, green, blue = (nearest_levels(count)[value] for count, value in zip(bits, color, strict=False))
    return red, green, blue, color[3]
