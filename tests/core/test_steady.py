"""The kernels for animations, against plain NumPy."""

import zlib

import numpy as np
import pytest

from quantize import _core
from quantize.arrays import words
from quantize.color.fixed_point import XYB, to_fixed_point
from quantize.options.effort import PRESETS
from quantize.remap.rows import deflate_search, unpack_rows

REACH, TOLERANCE, MASKING, SHIFT, CHROMA = STEADINESS = 24, 8, 0.15, 1, 0.2
LUMA = np.array([0.3, 0.6, 0.1])


def error(gap):
    r, g, b, _ = np.moveaxis(gap, -1, 0)
    return (gap[..., :3] @ LUMA) ** 2 + CHROMA * ((r - g) ** 2 + (b - (r + g) / 2) ** 2)


def steady_cell(before, frames, spans, shown, flat):
    now = frames[0]
    lasting, lives, sums = np.ones((4, 4)), np.full((4, 4), spans[0]), np.zeros((4, 4, 4))
    for later, span in zip(frames[1:], spans[1:], strict=True):
        errors = error(later - now)
        likeness = np.where(errors == 0, 1, (1 - (errors + errors.mean()) / 2 / REACH).clip(0))
        lasting = np.minimum(lasting, likeness * (later[..., 3] == now[..., 3]))
        lives, sums = lives + lasting * span, sums + (later - now) * (lasting * span)[..., None]
    aim = now + sums / lives[..., None]
    is_flat = (now == flat).all(axis=2)
    if before is None:
        return np.where(is_flat[..., None], now, aim), lives
    gain = (error(aim - shown) * lives).mean() + SHIFT * error((aim - shown).mean(axis=(0, 1))) * lives.mean()
    is_worth_it = gain > TOLERANCE * (1 + MASKING * (aim[..., :3] @ LUMA).std())
    is_worth_it = is_worth_it or (now != shown)[..., 3].any()
    changes = (now != before).any(axis=2) & (is_worth_it | (is_flat & (now != shown).any(axis=2)))
    aim = np.where(is_flat[..., None], now, aim)
    return np.where(changes[..., None], aim, shown), lives * changes


@pytest.mark.parametrize("is_first", [False, True])
@pytest.mark.parametrize("translucent_share", [0, 0.015])
@pytest.mark.parametrize("shape", [(16, 24), (13, 22), (1, 1)])
def test_hold_steady(shape, translucent_share, is_first):
    random = np.random.default_rng(1)
    spread = np.linspace(0, 3, shape[1])[:, None]
    film = np.uint8(random.integers(100, 120, (*shape, 4)) + random.normal(0, 1, (6, *shape, 4)) * spread)
    film[..., 3] = np.where(random.random((6, *shape)) < translucent_share, 99, 255)
    shown, before, *frames = film
    flat = frames[0][0, 0]
    steady, lifetimes, spans = shown.copy(), np.zeros(shape, np.float32), [1.0, 2.0, 1.0, 5.0]
    _core.hold_steady(
        None if is_first else before, frames, [(0, 0)] * 4, spans, STEADINESS, flat[None], steady, lifetimes
    )
    padded = np.pad(film, ((0, 0), (0, 3), (0, 3), (0, 0)), "edge").astype(float)
    for top in range(0, shape[0], 4):
        for left in range(0, shape[1], 4):
            cell = padded[:, top : top + 4, left : left + 4]
            got = steady[top : top + 4, left : left + 4], lifetimes[top : top + 4, left : left + 4]
            wanted = steady_cell(None if is_first else cell[1], cell[2:], spans, cell[0], flat)
            for mine, theirs, slack in zip(got, wanted, (0.501, 1e-3), strict=True):
                assert np.abs(mine - theirs[: len(mine), : len(mine[0])]).max() < slack
    assert is_first or shape == (1, 1) or 0.1 < (lifetimes > 0).mean() < 0.9


def test_holding_parts_steady_is_like_holding_whole_frames():
    random, areas = (
        np.random.default_rng(5),
        [np.s_[4:, 8:], np.s_[:8, 4:12], np.s_[8:12, 12:], np.s_[:4, :4]],
    )
    shown, *film = np.uint8(random.integers(100, 108, (6, 13, 22, 4))) | np.uint8([0, 0, 0, 255])
    for number, area in enumerate(areas, 1):
        part = film[number][area].copy()
        film[number] = film[number - 1].copy()
        film[number][area] = part

    def held(areas):
        parts = [frame[area].copy() for frame, area in zip(film[1:], areas, strict=True)]
        corners = [(rows.start or 0, columns.start or 0) for rows, columns in areas]
        steady, lifetimes = shown.copy(), np.zeros(parts[0].shape[:2], np.float32)
        _core.hold_steady(film[0], parts, corners, [1.0] * 4, STEADINESS, shown[0, :0], steady, lifetimes)
        return steady, lifetimes

    (steady, lifetimes), (wanted, wanted_lifetimes) = held(areas), held([np.s_[:, :]] * 4)
    assert np.array_equal(steady, wanted)
    assert np.array_equal(lifetimes, wanted_lifetimes[areas[0]])
    assert lifetimes.any()


def test_an_overlay_skips_what_is_nearer_than_any_entry(level):
    random = np.random.default_rng(2)
    pixels, under = random.integers(0, 256, (2, 9, 21, 4), np.uint8) | np.uint8([0, 0, 0, 255])
    under[:, :7], under[0] = pixels[:, :7], 0
    palette = np.vstack([pixels[4, 8:19], np.zeros((1, 4), np.uint8)])
    colors, shown, entries = (to_fixed_point(each, XYB) for each in (pixels, under, palette))
    indices, errors = np.empty((9, 21), np.uint8), np.zeros((21, 4), np.int16)
    weights, factors = np.ones((3, 6), np.float32), np.ones((9, 21), np.float32)
    problem = colors, None, entries, weights, [0] * 4, 0, (shown, factors, 11)
    _core.remap_for_lzw(*problem, errors, _core.LzwSearch(6, 4, 0.25, 128), 4, 11, indices)
    choices = np.concatenate([np.broadcast_to(entries[:11], (9, 21, 11, 4)), shown[:, :, None]], axis=2)
    distances = np.square(choices - colors[:, :, None], dtype=float).sum(axis=3)
    distances[0, :, 11] = np.inf
    assert np.array_equal(indices, distances.argmin(axis=2))


@pytest.mark.parametrize("depth", [1, 2, 4, 8])
def test_a_deflate_overlay_shows_the_screen_through_matches_too(level, depth):
    random, skip = np.random.default_rng(3), min(11, (1 << depth) - 1)
    under = random.integers(0, 256, (12, 43, 4), np.uint8) | np.uint8([0, 0, 0, 255])
    palette, under[0] = np.vstack([under[0, :skip], np.zeros((1, 4), np.uint8)]), 0
    wanted = random.integers(0, skip + 1, (12, 43))
    wanted[0], wanted[1:, :20], wanted[9:, 20:] = 0, skip, wanted[8, 20:]
    pixels = np.where(wanted[..., None] == skip, under, palette[wanted])
    pixels[-1, :, 0] ^= 1  # which leaves an error to hand on
    colors, shown, entries = (to_fixed_point(each, XYB) for each in (pixels, under, palette))
    held = np.full((12, 43), -1, np.int16)
    held[5, :9], held[6, 35:], held[7, 35:] = 0, skip, _core.MAY_SKIP
    stream, errors = np.empty((12, 1 + -(-43 * depth // 8)), np.uint8), np.zeros((43, 4), np.int16)
    weights, factors = np.full((3, 11), 0.05, np.float32), np.ones((12, 43), np.float32)
    problem = colors, held, entries, weights, [0] * 4, 0, (shown, factors, skip)
    tokens = _core.remap_for_deflate(
        *problem, errors, deflate_search(PRESETS["default"].search), depth, stream
    )
    assert zlib.decompress(_core.write_deflate(tokens, True), -15) == stream.tobytes()
    assert tokens[::2].max() >= 3  # some are matches

    indices, wanted = unpack_rows(stream[:, 1:], depth, 43), np.where(held < 0, wanted, held)
    assert np.array_equal(indices[held < _core.MAY_SKIP], wanted[held < _core.MAY_SKIP])
    assert set(indices[7, 35:]) <= {0, skip}
    last = np.where(indices[-1, :, None] == skip, shown[-1], entries[indices[-1]])
    assert np.array_equal(errors, colors[-1] - last)


@pytest.fixture
def layer():
    """A palette whose entry 1 is clear and 2 translucent, and pictures of its colours and one more."""
    random = np.random.default_rng(4)
    colors = np.uint8([[9, 8, 7, 255], [0, 0, 0, 0], [5, 5, 5, 99], [1, 2, 3, 255], [7, 7, 7, 255]])
    numbers = random.integers(0, 5, (2, 11, 13), np.uint8)
    return colors[:4], numbers % 4, colors[numbers], random.integers(0, 3, (11, 13)).astype(np.float32)


def test_hold_layer(layer):
    palette, (entries, flat), (before, _), lifetimes = layer
    under, changing = before.copy(), np.where(flat % 3, np.int16(-1), flat)
    under[:3] = 0
    _core.hold_layer(before, under, lifetimes, entries, palette, 1, held := changing.copy())
    is_entry = words(palette)[entries] == words(before)
    wanted = np.where(lifetimes > 0, changing, np.where(is_entry & (under[..., 3] != 99), entries, 1))
    assert np.array_equal(held, wanted + 256 * (is_entry & (wanted == entries) & (under[..., 3] == 255)))


def test_paint_layer_and_squared_difference(layer):
    palette, (indices, _), (_, under), _ = layer
    _core.paint_layer(painted := indices.copy(), palette, 1, screen := under.copy())
    assert np.array_equal(screen, np.where(indices[..., None] == 1, under, palette[indices]))
    assert np.array_equal(painted, np.where(words(screen) == words(under), 1, indices))
    assert _core.squared_difference(screen, under) == np.square(screen.astype(int) - under).sum()
    assert _core.squared_difference(screen, screen) == 0


def test_sample_changes(layer):
    _, _, (pixels, _), lifetimes = layer
    weights, drawn = np.linspace(1, 9, 12, dtype=np.float32).reshape(3, 4), np.empty(5000, np.int64)
    stake = _core.sample_changes(pixels, weights, lifetimes, 0.25, drawn)
    own = (weights.repeat(4, 0).repeat(4, 1)[:11, :13] * lifetimes).ravel()
    shares = np.where(np.diff(words(pixels).ravel(), prepend=1) == 0, 0.25, 1) * (own > 0)
    assert stake == pytest.approx(own[own > 0].mean() * shares.sum())
    chances = np.sqrt(own) * shares
    assert np.abs(np.bincount(drawn, minlength=own.size) - 5000 * chances / chances.sum()).max() <= 1
