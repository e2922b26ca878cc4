"""The C++ kernels. Arrays are C-contiguous, are never converted, and `out` is filled. All drop the GIL."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_U8: TypeAlias = NDArray[np.uint8]
_I16: TypeAlias = NDArray[np.int16]
_U16: TypeAlias = NDArray[np.uint16]
_I32: TypeAlias = NDArray[np.int32]
_I64: TypeAlias = NDArray[np.int64]
_U64: TypeAlias = NDArray[np.uint64]
_F32: TypeAlias = NDArray[np.float32]
_F64: TypeAlias = NDArray[np.float64]
_Rules: TypeAlias = tuple[int, int, float, float, bool]
_Row: TypeAlias = Sequence[float]

CELL: int
COST_UNIT: int
WINDOW: int
MOST_PARSED: int
MAY_SKIP: int
OUT_OF_REACH: int
SSIM_WINDOW: int

class Transform:
    def __init__(
        self,
        curve: _Row,
        rooted: bool,
        before: Sequence[_Row],
        after: Sequence[_Row],
        toe: float,
        slope: float,
        base: float,
        /,
    ) -> None: ...

class Diffusion:
    def __init__(self, shares: _Row, error_limit: float, is_strong: bool, grain_bits: int, /) -> None: ...

class Search:
    def __init__(
        self,
        *,
        buckets: int,
        depth: int,
        rounds: int,
        margin: float,
        beam: float,
        skip_literal_below: float,
        skip_match_above: float,
        patience: float,
        free_share: float,
        free_bits: float,
        first_guess: float,
        learning: float,
        indexing_batch: int,
        pixels_per_skip: int,
        most_skips: int,
    ) -> None: ...

class LzwSearch:
    def __init__(self, patience: float, first_guess: float, learning: float, trial: int, /) -> None: ...

class RepeatSearch:
    def __init__(
        self,
        *,
        chains: Sequence[tuple[int, int]],
        similar_chains: Sequence[tuple[int, int]],
        recent: int,
        per_run: int,
        margin: int,
        beam: int,
        patience: int,
        lag: int,
    ) -> None: ...

class Blur:
    def __init__(self, taps: _Row, gains: _Row, turns: _Row, /) -> None: ...

def vector_level() -> str: ...
def use_vector_level(level: str, /) -> bool: ...

# Clustering
def assign(points: _F64, centres: _F64, manhattan: bool, labels: _I32, distances: _F64, /) -> None: ...
def sum_clusters(points: _F64, weights: _F64, labels: _I32, out: _F64, /) -> None: ...
def split_clusters(points: _F64, weights: _F64, k: int, labels: _I32, /) -> int: ...
def tag_rows(values: _F64, tags: _U64, /) -> None: ...
def merge_rows(
    values: _F64, weights: _F64, tags: _U64, distinct: _F64, sums: _F64, numbers: _I64, /
) -> int: ...
def merge_lattice(
    values: _F32 | _F64, weights: _F64, distinct: _F64, sums: _F64, numbers: _I64, /
) -> int: ...
def weighted_sum(values: _F64, weights: _F64, /) -> float: ...
def run_lloyd(
    points: _F64, weights: _F64, rules: _Rules, centres: _F64, labels: _I32, distances: _F64, /
) -> tuple[float, int]: ...
def add_seeds(
    points: _F64, weights: _F64, manhattan: bool, marks: _F64, distances: _F64, chosen: _I64, /
) -> None: ...
def move_points(
    points: _F64, weights: _F64, k: int, max_passes: int, least_gain: float, labels: _I32, /
) -> None: ...
def merge_centres(centres: _F64, inverse_weights: _F64, k: int, locked: int, /) -> None: ...
def cheapest_merge(centres: _F64, inverse_weights: _F64, /) -> float: ...

# Clustering on rounded rows, each of which comes with its squared length
def squared_radius(values: _F64, origin: _F64, /) -> float: ...
def round_rows(values: _F64, origin: _F64, scale: float, out: _I16, squares: _I32, /) -> None: ...
def run_lloyd_rounded(
    rows: _I16,
    squares: _I32,
    weights: _F64,
    reach: float,
    rules: _Rules,
    centres: _F64,
    labels: _I32,
    distances: _F64,
    /,
) -> tuple[float, int]: ...
def add_seeds_rounded(
    rows: _I16, squares: _I32, weights: _F64, marks: _F64, distances: _F64, chosen: _I64, /
) -> None: ...
def assign_rounded(
    rows: _I16, squares: _I32, centres: _I16, centre_squares: _I32, labels: _I32, distances: _F64, /
) -> None: ...
def reassign_rounded(
    rows: _I16, squares: _I32, centres: _I16, centre_squares: _I32, shares: _F64, sizes: _F64, labels: _I32, /
) -> None: ...
def assign_screened(
    rows: _I16,
    squares: _I32,
    centres: _I16,
    centre_squares: _I32,
    points: _F64,
    means: _F64,
    labels: _I32,
    distances: _F64,
    /,
) -> None: ...
def move_rounded(rows: _I16, weights: _F64, before: _I32, after: _I32, sums: _F64, /) -> None: ...

# Colours
def unfilter(rows: _U8, out: _U8, /) -> bool: ...
def count_colors(pixels: _U8, first: int, last: int, flat_run: int, /) -> tuple[_U8, _I64, _I64]: ...
def look_up(pixels: _U8, colors: _U8, indices: _U8, out: _U8, /) -> None: ...
def mark_flat(pixels: _U8, colors: _U8, indices: _U8, out: _I16, /) -> None: ...
def to_vectors(colors: _U8, transform: Transform, out: _F64, /) -> None: ...
def to_fixed_point(colors: _U8, transform: Transform, pages: Sequence[int], out: _I16, /) -> None: ...

# Remapping
def diffuse(
    pixels: _I16, held: _I16 | None, palette: _I16, diffusion: Diffusion, top: int, errors: _F32, out: _U8, /
) -> None: ...
def pattern(
    pixels: _I16, held: _I16 | None, palette: _I16, thresholds: _U8, strength: float, out: _U8, /
) -> None: ...
def measure_texture(pixels: _I16, out: _F32, /) -> None: ...
def measure_contrast(
    pixels: _I16, ranges: _F32, two_toned: _F32, darkest: _F32, lightest: _F32, /
) -> None: ...
def remap_for_deflate(
    pixels: _I16,
    held: _I16 | None,
    palette: _I16,
    weights: _F32,
    shares: _Row,
    error_limit: int,
    overlay: tuple[_I16, _F32, int] | None,
    errors: _I16,
    search: Search,
    depth: int,
    out: _U8,
    /,
) -> _U16: ...
def hold_steady(
    before: _U8 | None,
    parts: list[_U8],
    corners: list[tuple[int, int]],
    spans: _Row,
    steadiness: _Row,
    flat: _U8,
    steady: _U8,
    lifetimes: _F32,
    /,
) -> None: ...
def hold_layer(
    before: _U8, under: _U8, lifetimes: _F32, entries: _U8, palette: _U8, skip: int, held: _I16, /
) -> None: ...
def paint_layer(indices: _U8, palette: _U8, skip: int, screen: _U8, /) -> None: ...
def sample_changes(
    pixels: _U8, weights: _F32, lifetimes: _F32, repeat_weight: float, places: _I64, /
) -> float: ...
def squared_difference(a: _U8, b: _U8, /) -> int: ...
def remap_for_lzw(
    pixels: _I16,
    held: _I16 | None,
    palette: _I16,
    weights: _F32,
    shares: _Row,
    error_limit: int,
    overlay: tuple[_I16, _F32, int] | None,
    errors: _I16,
    search: LzwSearch,
    root_bits: int,
    skip: int,
    out: _U8,
    /,
) -> _U16: ...
def measure_smoothness(
    pixels: _U8,
    first: int,
    last: int,
    colors: _U8,
    points: _I16,
    step: float,
    rim_step: float,
    gain: float,
    numbers: _I32,
    weights: _F32,
    totals: _F64,
    /,
) -> None: ...
def parse_repeats(rows: _U8, earlier: _U16, search: RepeatSearch, /) -> _U16: ...
def write_vp8l(
    tokens: _U16,
    width: int,
    height: int,
    row_bytes: int,
    tile_bits: int,
    groups: int,
    palette: _U8,
    distance_codes: _I32,
    /,
) -> _U8: ...
def parse_near_repeats(
    rows: _U8,
    earlier: _U16,
    search: RepeatSearch,
    color_numbers: _I32,
    weights: _F32,
    colors: _I16,
    held_from: _F32,
    palette: _I16,
    classes: _U8,
    depth: int,
    scale: float,
    distance_codes: _I32,
    out: _U8,
    /,
) -> _U16: ...
def solve_entries(
    bands: Iterable[tuple[_I32, _F32, _U8]],
    colors: _U8,
    points: _I16,
    palette: _U8,
    entries: _I16,
    is_free: _U8,
    scales: _F64,
    moves: _F64,
    /,
) -> None: ...
def parse_short_matches(rows: _U8, chunk: int, memory: int, /) -> _U16: ...
def write_deflate(tokens: _U16, last: bool, /) -> _U8: ...
def write_lzw(codes: _U16, root_bits: int, /) -> _U8: ...

# Quality
def squared_error(pixels: _U8, indices: _U8, palette: _U8, /) -> float: ...
def sum_ssim(original: _U8, copy: _U8, page: int, /) -> float: ...
def ciede2000(first: _F64, second: _F64, out: _F64, /) -> None: ...
def build_pyramid(pixels: _U8, transform: Transform, page: int, out: Sequence[_F32], /) -> None: ...
def sum_errors(
    original: _F32, copy: _F32, first: int, last: int, tile: int, blur: Blur, stabiliser: float, out: _F32, /
) -> None: ...

# PNG's row filters
def filter_rows(rows: _U8, pixel_bytes: int, filter: int, out: _U8, /) -> None: ...
def round_residuals(
    pixels: _U8,
    weights: _F32,
    filter: int,
    subtracts_green: bool,
    reach: int,
    bits: _F32,
    channel_weights: tuple[float, float, float, float],
    greying: float,
    out: _U8,
    /,
) -> None: ...
