"""The kernels for animations, against plain NumPy."""

import numpy as np
import pytest

from quantize import _core
from quantize.color.fixed_point import XYB, to_fixed_point

REACH, TOLERANCE, MASKING, SHIFT, CHROMA = STEADINESS = 24, 8, 0.15, 1, 0.2
LUMA = np.array([0.3, 0.6, 0.1])


def error(gap):
    r, g, b = np.moveaxis(gap, -1, 0)
    return (gap @ LUMA) ** 2 + CHROMA * ((r - g) ** 2 + (b - (r + g) / 2) ** 2)


def steady_cell(before, frames, spans, shown):
    now = frames[0]
    lasting, lives, sums = np.ones((4, 4)), np.full((4, 4), spans[0]), np.zeros((4, 4, 3))
    for later, span in zip(frames[1:], spans[1:], strict=True):
        errors = error(later - now)
        likeness = np.where(errors == 0, 1, (1 - (errors + errors.mean()) / 2 / REACH).clip(0))
        lasting = np.minimum(lasting, likeness)
        lives, sums = lives + lasting * span, sums + (later - now) * (lasting * span)[..., None]
    aim = now + sums / lives[..., None]
    gain = (error(aim - shown) * lives).mean() + SHIFT * error((aim - shown).mean(axis=(0, 1))) * lives.mean()
    changes = (now != before).any(axis=2) & (gain > TOLERANCE * (1 + MASKING * (aim @ LUMA).std()))
    return np.where(changes[..., None], aim, shown), lives * changes


@pytest.mark.parametrize("shape", [(16, 24), (13, 22), (1, 1)])
def test_hold_steady(shape):
    random = np.random.default_rng(1)
    spread = np.linspace(0, 3, shape[1])[:, None]
    film = (random.integers(100, 120, (*shape, 4)) + random.normal(0, 1, (6, *shape, 4)) * spread).astype(
        np.uint8
    )
    film[..., 3] = 255
    shown, before, *frames = film
    steady, lifetimes, spans = shown.copy(), np.zeros(shape, np.float32), [1.0, 2.0, 1.0, 5.0]
    _core.hold_steady(before, frames, spans, STEADINESS, steady, lifetimes)
    padded = np.pad(film[..., :3], ((0, 0), (0, 3), (0, 3), (0, 0)), "edge").astype(float)
    for top in range(0, shape[0], 4):
        for left in range(0, shape[1], 4):
            cell = padded[:, top : top + 4, left : left + 4]
            got = steady[top : top + 4, left : left + 4, :3], lifetimes[top : top + 4, left : left + 4]
            wanted = steady_cell(cell[1], cell[2:], spans, cell[0])
            for mine, theirs, slack in zip(got, wanted, (0.501, 1e-3), strict=True):
                assert np.abs(mine - theirs[: len(mine), : len(mine[0])]).max() < slack
    assert shape == (1, 1) or 0.1 < (lifetimes > 0).mean() < 0.9


def test_an_overlay_skips_what_is_nearer_than_any_entry(level):
    random = np.random.default_rng(2)
    pixels, under = random.integers(0, 256, (2, 9, 21, 4), np.uint8) | np.uint8([0, 0, 0, 255])
    under[:, :7], under[0] = pixels[:, :7], 0
    palette = np.vstack([pixels[4, 8:19], np.zeros((1, 4), np.uint8)])
    colors, shown, entries = (to_fixed_point(each, XYB) for each in (pixels, under, palette))
    indices, errors = np.empty((9, 21), np.uint8), np.zeros((21, 4), np.int16)
    weights, factors = np.ones((3, 6), np.float32), np.ones((9, 21), np.float32)
    _core.overlay_for_lzw(colors, None, entries, weights, [0] * 4, 0, errors, shown, factors, 4, 11, indices)
    choices = np.concatenate([np.broadcast_to(entries[:11], (9, 21, 11, 4)), shown[:, :, None]], axis=2)
    distances = np.square(choices - colors[:, :, None], dtype=float).sum(axis=3)
    distances[0, :, 11] = np.inf
    assert np.array_equal(indices, distances.argmin(axis=2))
