"""Numbers that take several bytes of a pixel, as the heights of a terrain tile do."""

from __future__ import annotations

from quantize.color.data.sample import Sample


def holds_wide_numbers(sample: Sample) -> bool:
    red, green, blue = abs(sample.across[:3]).sum(axis=1).tolist()
    return bool(green > 8 * red and blue > 8 * green)
