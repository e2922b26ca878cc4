"""Error diffusion and patterns, against plain loops."""

from functools import cache

import numpy as np
import pytest

from core.scalar_models import f32, rounded_down
from quantize import _core
from quantize.remap import threshold_maps
from quantize.remap.dither import ATKINSON, FLOYD_STEINBERG

NEIGHBOURS = [(0, 1), (0, 2), (1, -1), (1, 0), (1, 1), (2, 0)]  # down and along, for each share


def random_colors(shape, seed, translucent_share=0):
    random = np.random.default_rng(seed)
    colors = random.integers(0, 500, (*shape, 4)).astype(np.int16)
    colors[..., 3] *= random.random(shape) < translucent_share
    return colors


def random_held(shape, count):
    random = np.random.default_rng(3)
    return np.where(random.random(shape) < 0.2, random.integers(0, count, shape), -1).astype(np.int16)


def allowed(color, entries):
    """An opaque colour takes only opaque entries."""
    return (entries[:, 3] == 0) | (color[3] != 0)


def nearest(target, color, entries):
    distances = np.square(np.trunc(target).astype(int) - entries).sum(axis=1)
    return np.where(allowed(color, entries), rounded_down(distances, 8), np.inf).argmin()


def within_reach(color, entries):
    """Gilbert's algorithm, in single precision and the kernel's order, since its steps magnify rounding."""

    def dot(a, b):
        light, red, blue, through = (a * b).T
        return (light + through) + (red + blue) / 4

    mix, is_outside = f32(entries[nearest(color, color, entries)]), False
    for _ in range(32):
        missing, ways = color - mix, entries[allowed(color, entries)] - mix
        way = ways[dot(ways, missing).argmax()]
        is_outside |= max(dot(way, missing), 0) < dot(missing, missing)
        if dot(way, missing) < 1:
            break
        mix += way * min(1, dot(way, missing) / dot(way, way))
    return np.trunc(mix) if is_outside else f32(color)


def plain_diffusion(colors, held, entries, shares, limit, is_strong, grain_bits, top=0):
    """It pushes errors on where the kernel collects them."""
    height, width = colors.shape[:2]
    owed, indices = np.zeros((height + 2, width + 4, 4)), np.zeros((height, width), np.uint8)
    for y in range(height):
        step = -1 if (top + y) // (1 if is_strong else 4) % 2 else 1
        for x in range(width)[::step]:
            if held is not None and held[y, x] >= 0:
                indices[y, x] = held[y, x]
                continue
            color, grain = colors[y, x], np.array([2**grain_bits] * 3 + [1])
            target = (within_reach(color, entries) if is_strong else color) + owed[y, x + 2]
            target[3] *= color[3] != 0
            sought = target if color[3] else np.trunc(target) // grain * grain + grain // 2
            indices[y, x] = nearest(sought, color, entries)
            error = (target - entries[indices[y, x]]).clip(-limit, limit)
            for (down, along), share in zip(NEIGHBOURS, shares, strict=True):
                owed[y + down, x + 2 + along * step] += share * error
    return indices


def diffuse(colors, held, entries, *diffusion, top=0, errors=None):
    indices = np.empty(colors.shape[:2], np.uint8)
    errors = np.zeros((2, colors.shape[1], 4), f32) if errors is None else errors
    _core.diffuse(colors, held, entries, _core.Diffusion(*diffusion), top, errors, indices)
    return indices


@pytest.mark.parametrize("shares", [(0,) * 6, FLOYD_STEINBERG, ATKINSON])
@pytest.mark.parametrize("count", [2, 9, 249])
def test_diffusion_equals_the_plain_loop(level, shares, count):
    problem = random_colors((9, 13), 1), None, random_colors((count,), 2), shares, 4000, False, 0
    assert np.array_equal(diffuse(*problem), plain_diffusion(*problem))


@pytest.mark.parametrize("top", [0, 4])
@pytest.mark.parametrize(
    ("shape", "diffusion"),
    [
        ((11, 13), (FLOYD_STEINBERG, 60, False, 0)),
        ((11, 13), (ATKINSON, 60, False, 0)),
        ((11, 1), (ATKINSON, 60, False, 0)),
        ((11, 13), (FLOYD_STEINBERG, 60, False, 6)),
        ((6, 7), (FLOYD_STEINBERG, 4000, True, 0)),
    ],
    ids=["limited", "atkinson", "narrow", "rough", "strong"],
)
def test_diffusion_in_two_strips_with_held_and_translucent_pixels(level, shape, diffusion, top):
    colors, held, entries = random_colors(shape, 1, 0.4), random_held(shape, 37), random_colors((37,), 2, 0.4)
    errors = np.zeros((2, shape[1], 4), f32)
    strips = [
        diffuse(colors[rows], held[rows], entries, *diffusion, top=top + rows.start, errors=errors)
        for rows in (slice(0, 4), slice(4, None))
    ]
    assert np.array_equal(np.vstack(strips), plain_diffusion(colors, held, entries, *diffusion, top))


def test_a_held_index_outside_the_palette_is_refused():
    colors, held, entries = random_colors((2, 2), 1), np.full((2, 2), 2, np.int16), random_colors((2,), 2)
    with pytest.raises(ValueError, match="do not fit"):
        diffuse(colors, held, entries, FLOYD_STEINBERG, 1, False, 0)


def plain_pattern(colors, held, entries, thresholds, strength):
    @cache
    def recipe(*color):
        goal, owed, indices = within_reach(f32(color), entries), f32(0), []
        for _ in range(64):
            indices.append(nearest(goal + owed, color, entries))
            owed = (owed + goal - entries[indices[-1]]) * f32(strength)
        return sorted(indices, key=lambda index: (entries[index, 0], index))

    indices = held.copy()
    for y, x in np.argwhere(held < 0):
        indices[y, x] = recipe(*colors[y, x])[thresholds[y % len(thresholds), x % thresholds.shape[1]] // 4]
    return indices


@pytest.mark.parametrize(("count", "strength"), [(2, 1), (9, 0.6), (249, 1)])
def test_a_pattern_equals_the_plain_loop(level, count, strength):
    random, indices = np.random.default_rng(0), np.empty((17, 31), np.uint8)
    colors = random_colors((11,), 1, 0.4)[random.integers(0, 11, indices.shape)]
    entries = random_colors((count,), 2, 0.4)
    entries[0, 3] = 0
    problem = colors, random_held(indices.shape, count), entries, random.integers(0, 256, (5, 7), np.uint8)
    _core.pattern(*problem, strength, indices)
    assert np.array_equal(indices, plain_pattern(*problem, strength))


@pytest.mark.parametrize("threshold_map", [threshold_maps.bayer, threshold_maps.blue_noise])
def test_a_pattern_lights_as_many_dots_as_the_tone_asks(level, threshold_map):
    entries, thresholds = np.array([[0, 0, 0, 0], [4000, 0, 0, 0]], np.int16), threshold_map()
    colors, indices = np.zeros((64, 64, 4), np.int16), np.empty((64, 64), np.uint8)
    colors[..., 0] = 1000
    _core.pattern(colors, None, entries, thresholds, 1, indices)
    assert np.array_equal(indices, np.tile(thresholds, (64 // len(thresholds),) * 2) >= 192)


def test_blue_noise_is_even_and_has_little_low_frequency():
    thresholds = threshold_maps.blue_noise()
    assert np.bincount(thresholds.ravel()).tolist() == [16] * 256
    for level in (26, 128, 230):
        power = np.abs(np.fft.fft2((thresholds < level) - level / 256)) ** 2
        assert power[:5, :5].mean() < power.mean() / 10
