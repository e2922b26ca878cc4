"""The kernels for graphics, against zlib and plain arithmetic."""

import zlib
from io import BytesIO

import deflate
import numpy as np
import pytest
from PIL import Image

import quantize
from quantize import _core
from quantize.options.effort import EXACT_REPEATS, PRESETS
from quantize.remap.rows import NO_TOKENS, pack_rows, repeat_search, unpack_rows
from quantize.write.compress import DITHER_CHUNK, DITHER_MEMORY

EFFORTS = [PRESETS["fast"].repeats, PRESETS["default"].repeats, PRESETS["best"].repeats]


def page(colors, height=40, width=160):
    """A few glyphs, repeated on a plain ground."""
    random = np.random.default_rng(colors)
    glyphs = random.integers(0, colors, (6, 8, 8)) * (random.random((6, 8, 8)) < 0.5)
    return np.block([[glyphs[n] for n in row] for row in random.integers(0, 6, (height // 8, width // 8))])


def inflate(tokens):
    return np.frombuffer(zlib.decompress(_core.write_deflate(tokens, True).tobytes(), -15), np.uint8)


@pytest.mark.parametrize("effort", EXACT_REPEATS.values())
@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (300, 1), (3, 700), (2, 40_000), (90, 61)])
@pytest.mark.parametrize("run", [1, 5, 400])
def test_an_exact_parse_inflates_to_its_rows(level, effort, shape, run):
    values = np.random.default_rng(run).integers(0, 4, shape[0] * shape[1], np.uint8)
    rows, tokens = values.repeat(run)[: values.size].reshape(shape), NO_TOKENS
    for _ in range(2):
        tokens = _core.parse_repeats(rows, tokens, repeat_search(effort))
        assert np.array_equal(inflate(tokens), rows.ravel())


def test_an_exact_parse_of_text_is_about_as_small_as_zlibs(level):
    rows = page(30, 200).astype(np.uint8)
    tokens = _core.parse_repeats(rows, NO_TOKENS, repeat_search(EXACT_REPEATS["best"]))
    assert len(_core.write_deflate(tokens, True)) < 1.02 * len(zlib.compress(rows.tobytes(), 9))


def near_parse(depth, effort, scale):
    """Return the wanted indices, those chosen, and the tokens. Index 0 is held."""
    count = min(1 << depth, 40)
    random, clean = np.random.default_rng(0), page(count)
    wanted = np.where(clean > 0, (clean + (random.random(clean.shape) < 0.2)).clip(1, count - 1), 0)
    colors = np.zeros((count, 4), np.int16)
    colors[:, 0] = 20 * np.arange(count)
    held_from = np.where(np.arange(count) == 0, 0, np.inf).astype(np.float32)
    rows = pack_rows(wanted.astype(np.uint8), depth)
    shown = np.empty_like(rows)
    model = wanted.astype(np.int32), np.ones(wanted.shape, np.float32), colors, held_from, colors
    classes = np.arange(256, dtype=np.uint8) // 4
    tokens = _core.parse_near_repeats(
        rows,
        NO_TOKENS,
        repeat_search(effort),
        *model,
        classes,
        depth,
        scale,
        np.empty(0, np.int32),
        shown,
    )
    assert np.array_equal(inflate(tokens), shown.ravel())
    return wanted, unpack_rows(shown, depth, wanted.shape[1]), tokens


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("depth", [4, 8])
def test_a_lossy_parse_buys_bytes_with_small_errors_and_leaves_held_pixels(level, depth, effort):
    wanted, exact, exact_tokens = near_parse(depth, effort, scale=1e3)
    _, chosen, tokens = near_parse(depth, effort, scale=0.05)
    assert np.array_equal(exact, wanted)
    saved_bits = 8 * (len(_core.write_deflate(exact_tokens, True)) - len(_core.write_deflate(tokens, True)))
    assert 0 < np.square(20 * (chosen - wanted)).sum() * 0.05 / _core.COST_UNIT < saved_bits
    assert not chosen[wanted == 0].any() and chosen.max() <= wanted.max()


@pytest.mark.parametrize("level", ["avx2"], indirect=True)
@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_every_vector_level_gives_the_same_tokens(level, depth):
    tokens = near_parse(depth, EFFORTS[1], scale=0.05)[2]
    assert _core.use_vector_level("portable")
    assert np.array_equal(tokens, near_parse(depth, EFFORTS[1], scale=0.05)[2])


def test_blocks_are_cut_where_the_symbols_change():
    random = np.random.default_rng(0)
    bytes_ = np.concatenate([random.integers(low, low + 16, 700) for low in (0, 100, 200)])
    tokens = np.column_stack([np.zeros_like(bytes_), bytes_]).astype(np.uint16).ravel()
    assert np.array_equal(inflate(tokens), bytes_)
    assert len(_core.write_deflate(tokens, True)) < 4.7 / 8 * len(bytes_)  # one code would take 5.6 bits


@pytest.mark.parametrize("size", [1, 2, 5, 600, 1024, 1025, 70_000])
@pytest.mark.parametrize("values", [1, 2, 12, 256])
def test_short_matches_give_the_bytes_back(size, values):
    rows = np.random.default_rng(size).integers(0, values, (1, size), np.uint8)
    rows[:, size // 2 :] = rows[:, : size - size // 2] if values == 256 else rows[:, size // 2 :]
    assert np.array_equal(inflate(_core.parse_short_matches(rows, 1024, 70)), rows[0])


def test_short_matches_rival_libdeflate_on_a_packed_dither(samples):
    result = quantize.convert(samples / "chelsea.png", colors=16)
    rows = np.pad(pack_rows(np.asarray(Image.open(BytesIO(result.data))), 4), ((0, 0), (1, 0)))
    ours = _core.write_deflate(_core.parse_short_matches(rows, DITHER_CHUNK, DITHER_MEMORY), True)
    assert ours.tobytes() in result.data
    assert len(ours) < 1.01 * len(deflate.deflate_compress(rows.tobytes(), 10))


@pytest.mark.parametrize("scales", [[(1, 1, 0)], [(1, 0.2, 0.8)], [(1, 0.3, 0.7), (4, 0.2, 0.1)]])
def test_entries_take_a_newton_step(scales):
    random = np.random.default_rng(0)
    colors, palette = (random.integers(0, 256, (count, 4), np.uint8) for count in (50, 12))
    numbers, weights = random.integers(0, 50, (20, 24), np.int32), 1 + random.random((20, 24), np.float32)
    indices, is_free = random.integers(0, 12, (20, 24), np.uint8), np.arange(12) > 1
    indices[:4] = 0
    points, entries, moves = colors.astype(np.int16), palette.astype(np.int16), np.empty((12, 4))
    bands = [(numbers[rows], weights[rows], indices[rows]) for rows in (np.s_[:8], np.s_[8:])]
    mapping = bands, colors, points, palette, entries, is_free.astype(np.uint8)
    _core.solve_entries(*mapping, np.array(scales, float), moves)

    def premultiplied(values):
        return np.column_stack([values[:, :3] * (values[:, 3:] / 255), values[:, 3]])

    residuals = premultiplied(colors)[numbers] - premultiplied(palette)[indices]
    each = residuals, points[numbers] - entries[indices], weights, np.eye(12)[indices][..., is_free]
    matrix = pulls = 0
    for side, squares, fourths in scales:
        sums = [a.reshape(20 // side, side, 24 // side, side, -1).sum(axis=(1, 3), dtype=float) for a in each]
        residual, gap, weight, members = (a[sums[3].any(axis=2)] for a in sums)
        error = np.square(gap).sum(axis=1, keepdims=True)
        plain, steep = squares * weight / (weight * error).sum(), fourths * error / (error * error).sum()
        matrix += members.T @ (members * (plain + 2.5 * steep))
        pulls += members.T @ (residual * (plain + steep))
    assert np.allclose(moves[is_free], np.linalg.solve(matrix, pulls), atol=0.5) and not moves[:2].any()


@pytest.mark.parametrize("width", [7, 45, 48])
def test_smoothness_is_as_defined(level, width):
    wanted, step, gain = np.kron(page(9, 16, 24), np.ones((3, 2), int))[:, :width], 30.0, 8.0
    wanted[30:] = wanted[30, 0]
    colors, points = np.full((9, 4), 255, np.uint8), np.zeros((9, 4), np.int16)
    colors[:, 0], points[:, 0] = np.arange(9), 20 * np.arange(9)
    numbers, weights, totals = (
        np.empty(wanted.shape, np.int32),
        np.empty(wanted.shape, np.float32),
        np.zeros((9, 5)),
    )
    for rows in ((0, 20), (20, 48)):
        _core.measure_smoothness(
            colors[wanted], *rows, colors, points, step, 50, gain, numbers, weights, totals
        )

    framed, ways = np.pad(20 * wanted, 3, "edge"), [(0, 1), (0, -1), (1, 0), (-1, 0)]
    gaps, *beyond = (
        abs(np.array([framed[3 + n * y :, 3 + n * x :][:48, :width] for y, x in ways]) - 20 * wanted)
        for n in (1, 2, 3)
    )
    expected = 1 + gain * (step**2 / (step**2 + gaps**2)).mean(axis=0) ** 2
    assert np.array_equal(numbers, wanted) and np.allclose(weights, expected)
    soft = (gaps > 0) & (gaps <= step)
    rims = soft & (np.maximum(*beyond) > 50)
    each = expected, ~gaps.any(axis=0), soft.sum(axis=0), (gaps > step).sum(axis=0), rims.sum(axis=0)
    assert rims.any()
    assert np.allclose(totals.T, [np.bincount(wanted.ravel(), values.ravel(), 9) for values in each])
