"""The deflate-aware remap gives the very tokens of its scalar twin."""

import zlib
from functools import cache
from math import inf

import numpy as np
import pytest

from core.scalar_parse import Parser
from quantize import _core
from quantize.options.effort import SearchEffort
from quantize.remap.rows import deflate_search

SEARCHES = {"quick": SearchEffort(2, 2), "thorough": SearchEffort(5, 4, 2, 10, 12, -inf, inf)}
SHARES, ERROR_LIMIT = (0.42, 0.16, 0.26, 0.05), 60
# Bit depth, colours, rows and columns. Rows end within a byte, and some are long enough to index as they go.
# The last has enough tokens for the bit costs to be learnt twice.
SIZES = {1: (2, 10, 157), 2: (4, 10, 101), 4: (13, 8, 109), 8: (37, 32, 67)}


@cache
def problem(depth, constrained=False):
    """Noisy waves beside a flat area. If `constrained`, with held pixels and translucent ones."""
    colors, height, width = SIZES[depth]
    random = np.random.default_rng(depth)
    y, x = np.mgrid[:height, :width]
    waves = [300 + 200 * np.sin(x / 5 + y), 40 * np.sin(x / 3), 40 * np.cos(x / 7 - y), 0 * x]
    pixels = (np.dstack(waves) + random.normal(0, 25, (height, width, 4)) * [1, 1, 1, 0]).astype(np.int16)
    palette = pixels.reshape(-1, 4)[random.choice(height * width, colors, replace=False)]
    palette[:, 0] = np.linspace(100, 500, colors)
    pixels[2:5, width // 3 :] = palette[1]
    held = None
    if constrained:
        palette[::3, 3] = pixels[:, : width // 4, 3] = 30
        held = np.where(random.random((height, width)) < 0.03, x % colors, -1).astype(np.int16)
        held[3:6, width // 2 :] = 1
    cells = (-(-height // _core.CELL), -(-width // _core.CELL))
    weights = (random.uniform(0.5, 2, cells) * 2e-5 * depth**1.5).astype(np.float32)
    return pixels, held, palette, weights


@cache
def by_oracle(depth, constrained, search):
    pixels, held, palette, weights = problem(depth, constrained)
    return Parser(palette, search, depth).parse(pixels, held, weights, SHARES, ERROR_LIMIT)


def by_kernel(depth, constrained, search):
    _, height, width = SIZES[depth]
    stream = np.empty((height, 1 + -(-width * depth // 8)), np.uint8)
    tokens = _core.remap_for_deflate(
        *problem(depth, constrained),
        SHARES,
        ERROR_LIMIT,
        None,
        np.zeros((width, 4), np.int16),
        deflate_search(search),
        depth,
        stream,
    )
    assert zlib.decompress(_core.write_deflate(tokens, True).tobytes(), -15) == stream.tobytes()
    return [tuple(token) for token in tokens.reshape(-1, 2).tolist()], stream.tobytes()


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("constrained", [False, True])
@pytest.mark.parametrize("depth", SIZES)
def test_tokens_equal_the_scalar_parse(level, depth, constrained, search):
    case = depth, constrained, SEARCHES[search]
    tokens, stream = by_kernel(*case)
    assert (tokens, stream) == by_oracle(*case)
    lengths = [length for length, _ in tokens]
    assert lengths.count(0) > SIZES[depth][1] and max(lengths) > 8, (
        "the image should need both kinds of token"
    )


@pytest.mark.parametrize(
    "cut",
    [
        {"buckets": 1},
        {"depth": 2},
        {"rounds": 1},
        {"margin": 0},
        {"beam": 0},
        {"skip_literal_below": 2},
        {"skip_match_above": 5},
        {"patience": 0},
        {"free_share": 1},
        {"free_bits": 3},
        {"first_guess": 0},
        {"learning": 1},
        {"indexing_batch": 1},
    ],
    ids=str,
)
def test_the_comparison_notices_a_cut_in_any_setting(cut):
    search = SEARCHES["thorough"]
    assert any(
        by_kernel(depth, False, search._replace(**cut)) != by_oracle(depth, False, search) for depth in SIZES
    )
