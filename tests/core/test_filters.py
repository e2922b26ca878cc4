"""PNG's filters, and the rounding of their residuals, beside plain loops."""

import itertools

import numpy as np
import pytest

from quantize import _core
from quantize.write.compress import FEWEST_PAIRS, FILTERS, LEAST_SUM, filtered
from quantize.write.rounding import BITS

F = np.float32


def predicted(kind, left, above, corner):
    nearest = min((left, above, corner), key=lambda value: abs(left + above - corner - value))
    return (0, left, above, (left + above) // 2, nearest)[kind]


def plain_filter(rows, step, kind):
    padded = np.pad(rows, ((1, 0), (step, 0))).tolist()
    for above, row in itertools.pairwise(padded):
        places = range(step, len(row))
        ways = [
            [
                way,
                *((row[x] - predicted(way, row[x - step], above[x], above[x - step])) % 256 for x in places),
            ]
            for way in range(5)
        ]
        if kind == LEAST_SUM:
            yield min(ways, key=lambda way: sum(min(value, 256 - value) for value in way[1:]))
        elif kind == FEWEST_PAIRS:
            yield min(ways, key=lambda way: len(set(itertools.pairwise(way))))
        else:
            yield ways[kind]


@pytest.mark.parametrize("kind", FILTERS)
@pytest.mark.parametrize(("length", "step"), [(1, 1), (2, 4), (37, 1), (69, 3), (68, 4)])
def test_filters_equal_a_plain_loop(length, step, kind):
    random = np.random.default_rng(length)
    rows = (random.integers(-3, 4, (9, length)).cumsum(axis=1) * random.choice([1, 40], (9, 1))).astype("u1")
    assert filtered(rows, step, kind).tolist() == list(plain_filter(rows, step, kind))


def plain_rounding(pixels, weights, kind, subtracts_green, reach, channel_weights, greying):
    out = np.pad(pixels.astype(int), ((1, 0), (1, 0), (0, 0)))
    for y, x in np.argwhere((weights > 0) & (pixels[..., 3] > 0)):
        pixel, around = out[y + 1, x + 1], (out[y + 1, x], out[y, x + 1], out[y, x])
        opacity = F(pixel[3]) / F(255)
        for channel in (1, 0, 2, 3)[: 3 + (pixel[3] < 255)]:
            is_alpha, follows = channel == 3, channel in (0, 2)
            less = subtracts_green and follows
            base = (
                predicted(kind, *((each[channel] - less * each[1]) % 256 for each in around))
                + less * pixel[1]
            )
            goal = F(pixel[channel] + follows * greying * (pixel[1] - pixels[y, x, 1]))
            weight = weights[y, x] * (F(1) if is_alpha else opacity * opacity) * F(channel_weights[channel])
            allowed = np.arange(int(is_alpha), 256 - is_alpha)
            values = allowed[np.abs(allowed - np.clip(int(goal + 0.5), allowed[0], allowed[-1])) <= reach]
            pixel[channel] = values[np.argmin(BITS[(values - base) % 256] + weight * (F(values) - goal) ** 2)]
    return out[1:, 1:]


@pytest.mark.parametrize(("kind", "subtracts_green"), [(3, False), (3, True), (4, False)])
def test_rounding_equals_a_plain_loop(kind, subtracts_green):
    random = np.random.default_rng(kind)
    pixels = random.choice([0, 1, 2, 100, 103, 107, 253, 254, 255], (11, 13, 4)).astype("u1")
    weights, out = F(random.choice([0, 0.02, 0.3, 2], (11, 13))), np.empty_like(pixels)
    _core.round_residuals(pixels, weights, kind, subtracts_green, 5, BITS, (0.6, 1, 0.25, 0.7), 0.5, out)
    assert np.array_equal(
        out, plain_rounding(pixels, weights, kind, subtracts_green, 5, (0.6, 1, 0.25, 0.7), 0.5)
    )
    assert (out != pixels).mean() > 0.2
