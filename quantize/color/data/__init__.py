"""Telling pictures whose values a program reads from pictures that people look at."""

from __future__ import annotations

import re
from pathlib import PurePath

from quantize.arrays import Bytes
from quantize.color.data.channels import has_unrelated_channels
from quantize.color.data.distances import is_distance_field
from quantize.color.data.normals import is_normal_map
from quantize.color.data.numbers import has_wide_numbers, is_terrain
from quantize.color.data.sample import LEAST_SIDE, take_sample
from quantize.color.data.tables import is_color_cube, is_ramp
from quantize.model import Histogram

LEAST_COLORS = 8  # fewer are no evidence
# Words of a file's name that make a test less strict.
NORMAL_WORDS = {"n", "nm", "nor", "norm", "normal", "normalmap", "normals", "nrm", "ddn"}
DISTANCE_WORDS = {"sdf", "msdf", "mtsdf", "distance"}
TABLE_WORDS = {"lut", "clut", "lookup", "ramp", "brdf"}
PACKED_WORDS = {"orm", "arm", "rma", "mra", "mrao", "roughness", "packed", "masks", "splat", "splatmap"}


def recognise_data(pixels: Bytes, histogram: Histogram, name: str) -> str | None:
    """Return what a still of (height, width, 4) pixels seems to be, such as "a normal map", or None if it is
    an ordinary picture. `name` is its file's, and may be empty."""
    if min(pixels.shape[:2]) < LEAST_SIDE or len(histogram) < LEAST_COLORS:
        return None
    hints = {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", PurePath(name).stem)}
    sample = take_sample(pixels)
    if is_color_cube(pixels) or (hints & TABLE_WORDS and is_ramp(sample)):
        return "a colour lookup table"
    if is_terrain(sample):
        return "a terrain tile, whose colours are heights"
    if has_wide_numbers(sample):
        return "numbers that are packed into several channels"
    if is_normal_map(sample, histogram, is_hinted=bool(hints & NORMAL_WORDS)):
        return "a normal map"
    if is_distance_field(sample, is_hinted=bool(hints & DISTANCE_WORDS)):
        return "a distance field"
    if has_unrelated_channels(sample, is_hinted=bool(hints & PACKED_WORDS)):
        return "a texture with a separate map in each channel"
    return None
