"""What each step of `effort` spends on fitting and searching."""

from __future__ import annotations

from math import inf
from typing import NamedTuple

from quantize.options.values import Effort


class FitEffort(NamedTuple):
    sample: int  # most pixels to fit on; 0 is all
    passes: int  # most Lloyd passes
    swaps: int  # tries at moving centres out of a local minimum


class SearchEffort(NamedTuple):
    """How hard the lossy step looks for matches. The fields are explained in _kernels/kernels.hpp."""

    buckets: int
    depth: int
    rounds: int = 1
    margin: float = 0
    beam: float = 2
    skip_literal_below: float = 2
    skip_match_above: float = 5
    patience: float = 10
    free_share: float = 0.3
    free_bits: float = 0.1
    first_guess: float = 4
    learning: float = 0.3
    indexing_batch: int = 48
    pixels_per_skip: int = 64
    most_skips: int = 256
    lzw_patience: float = 3  # in an animation; twice this saves 3% and takes half as long again


class GraphicEffort(NamedTuple):
    sample: int  # most colours to fit on
    rounds: int  # of weighing colours by their errors
    passes: int  # most Lloyd passes in each
    swaps: int  # in the last


class RepeatEffort(NamedTuple):
    """How hard a graphic is searched for repeats. Costs are in bits; _kernels/kernels.hpp explains them."""

    chains: tuple[tuple[int, int], ...] = ()
    similar_chains: tuple[tuple[int, int], ...] = ()
    recent: int = 0
    per_run: float = 1
    margin: float = 0
    beam: float = 0
    patience: float = 12
    lag: float = 12
    passes: int = 1  # each after the first knows what the tokens of the last one cost


class Preset(NamedTuple):
    """What one step of `effort` spends."""

    fit: FitEffort
    photo_fit: FitEffort  # with many colours and a dither, a better fit of a photo hardly shows
    search: SearchEffort
    large_search: SearchEffort  # for frames of many megapixels, where the wait is felt
    graphic_fit: GraphicEffort
    repeats: RepeatEffort
    dense_repeats: RepeatEffort  # for a graphic with much detail, where the wait is felt
    refits: int = 0  # times that the palette is moved to suit the indices of a draft
    photo_price: float = 1  # turns the quality that more effort gains into fewer bytes


_SHORT_SEARCH = SearchEffort(buckets=1, depth=8)
_LONG_SEARCH = SearchEffort(
    buckets=7,
    depth=256,
    rounds=16,
    margin=10,
    beam=12,
    skip_literal_below=-inf,
    skip_match_above=inf,
    lzw_patience=6,
)
_SHORT_REPEATS = RepeatEffort(similar_chains=((1, 3), (3, 4)), recent=2, per_run=4, patience=0)
_LONG_REPEATS = RepeatEffort(
    ((3, 8), (8, 8)), ((1, 16), (3, 16), (6, 8)), recent=32, per_run=2, lag=100, passes=2
)
PRESETS: dict[Effort, Preset] = {
    "fast": Preset(
        fit=FitEffort(1 << 14, passes=4, swaps=0),
        photo_fit=FitEffort(1 << 12, passes=1, swaps=0),
        search=_SHORT_SEARCH,
        large_search=_SHORT_SEARCH,
        graphic_fit=GraphicEffort(1 << 11, rounds=1, passes=2, swaps=0),
        repeats=_SHORT_REPEATS,
        dense_repeats=_SHORT_REPEATS,
    ),
    "default": Preset(
        fit=FitEffort(1 << 16, passes=10, swaps=1),
        photo_fit=FitEffort(1 << 13, passes=3, swaps=0),
        search=SearchEffort(buckets=2, depth=16),
        large_search=SearchEffort(buckets=2, depth=8, skip_match_above=3),
        graphic_fit=GraphicEffort(1 << 13, rounds=2, passes=3, swaps=0),
        repeats=RepeatEffort(similar_chains=((1, 4), (2, 4), (4, 3)), recent=3, per_run=3, patience=8),
        dense_repeats=_SHORT_REPEATS,
        photo_price=1.03,
    ),
    "best": Preset(
        fit=FitEffort(1 << 21, passes=40, swaps=10),
        photo_fit=FitEffort(1 << 18, passes=20, swaps=3),
        search=_LONG_SEARCH,
        large_search=_LONG_SEARCH,
        graphic_fit=GraphicEffort(1 << 16, rounds=4, passes=6, swaps=3),
        repeats=_LONG_REPEATS,
        dense_repeats=_LONG_REPEATS,
        refits=2,
        photo_price=1.4,
    ),
}
EXACT_REPEATS: dict[Effort, RepeatEffort] = {
    "default": RepeatEffort(chains=((4, 2),), recent=6),
    "best": RepeatEffort(
        chains=((1, 32), (3, 32), (8, 32)), recent=32, per_run=0, margin=4, beam=4, passes=3
    ),
}
PLAIN_FIT = FitEffort(1 << 21, passes=300, swaps=1)  # textbook k-means runs until it converges
PICKING_SAMPLE = 1 << 17  # pixels that main colours are picked from; more changes nothing that can be seen
