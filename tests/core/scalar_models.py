"""What `scalar_parse` asks of others: each pixel's goal, each token's bits, and where to look for matches.

These are the twins of goal.hpp, bit_costs.hpp and match_finder.hpp.
"""

from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from quantize._core import CELL

f32 = np.float32


def rounded_down(cost, bits):
    """The kernels keep an index or a distance in a cost's low bits, so that one minimum finds both."""
    return (f32(cost).view(np.int32) >> bits << bits).view(f32)


class Goal(NamedTuple):
    target: np.ndarray  # the pixel's colour, plus its share of the errors in the row above
    carry: np.ndarray  # its share of the error just behind, in 32768ths
    strict: slice  # the channels in which what is shown must equal the target
    weight: f32  # the bits that a unit of squared error is worth
    held: int  # the index that it must have, or -1

    def allows(self, color):
        return color[self.strict].tolist() == self.target[self.strict].tolist()


def scaled(error, share):
    return (error * share + 16384) >> 15


def wanted(goal, error_behind):
    return goal.target + scaled(error_behind, goal.carry)


def goals_of_row(y, pixels, held, palette, weights, shares, error_limit, above):
    """`above[x + 1]` is the error left in the pixel above `x`."""
    ahead, *below = (int(f32(share) * 32767) for share in shares)
    goals = []
    for x, color in enumerate(pixels[y]):
        if held is not None and held[y, x] >= 0:
            goals.append(Goal(palette[held[y, x]], 0, slice(4), f32(0), int(held[y, x])))
            continue
        # An opaque pixel, whose last channel is 0, takes only opaque entries and no error in alpha.
        diffused = np.array([1, 1, 1, color[3] != 0])
        strict = slice(3, 4) if color[3] == 0 and (palette[:, 3] == 0).any() else slice(0)
        inherited = sum(scaled(above[x + 2 - n], share) for n, share in enumerate(below))
        target = color + inherited.clip(-error_limit, error_limit) * diffused
        goals.append(Goal(target, ahead * diffused, strict, weights[y // CELL, x // CELL], -1))
    # What fills up the last byte is free.
    return goals + [Goal(goals[-1].target, 0, slice(0), f32(0), 0)] * 8


# The first length and the first distance of each code, and its extra bits (RFC 1951, section 3.2.5).
LENGTH_EXTRA = [max(code // 4 - 1, 0) for code in range(28)] + [0]
DISTANCE_EXTRA = [max(code // 2 - 1, 0) for code in range(30)]
LENGTHS = [3 + sum(2**extra for extra in LENGTH_EXTRA[:code]) for code in range(28)] + [258]
DISTANCES = [1 + sum(2**extra for extra in DISTANCE_EXTRA[:code]) for code in range(30)]
FIRST_LENGTH, FIRST_DISTANCE = 257, 286  # in one table of symbols, after the literals


def code_of(value, firsts):
    return bisect_right(firsts, value) - 1


def rough_log2_of_sum(weights):
    mantissa, exponent = np.frexp(np.cumsum(weights)[-1])
    fraction = 2 * mantissa - 1
    return f32(exponent - 1) + fraction * (f32(1.3466) - f32(0.3466) * fraction)


class BitCosts:
    """A symbol costs the logarithm of how rare it has lately been."""

    def __init__(self, depth):
        self.depth, self.counts = depth, np.zeros(316, f32)
        self.prior = np.array([0.1125] * 256 + [0] * 30 + [2] * 30, f32)
        for length in range(3, 259):
            self.prior[FIRST_LENGTH + code_of(length, LENGTHS)] += f32(256) / length**2 + f32(0.01)
        self.weights, self.seen, self.due = self.prior, 0, 128

    def count(self, token):
        length, value = token
        if length:
            self.counts[FIRST_LENGTH + code_of(length, LENGTHS)] += 1
            self.counts[FIRST_DISTANCE + code_of(value, DISTANCES)] += 1
        else:
            self.counts[value] += 1
        self.seen += 1
        if self.seen == self.due:
            self.weights, self.counts = self.counts + self.prior, self.counts * f32(0.85)
            self.seen, self.due = 0, min(2 * self.due, 1024)

    def length(self, length):
        code = code_of(length, LENGTHS)
        return self.bits(self.weights[:FIRST_DISTANCE], FIRST_LENGTH + code) + LENGTH_EXTRA[code]

    def distance(self, distance):
        code = code_of(distance, DISTANCES)
        return self.bits(self.weights[FIRST_DISTANCE:], code) + DISTANCE_EXTRA[code]

    def literal(self, place, prefix):
        """The bits of pixel number `place` in a byte that starts with `prefix`, that pixel included."""
        starts = self.weights[:256].reshape(2 ** (self.depth * place), 2**self.depth, -1)
        given = starts[prefix >> self.depth]
        whole = given.ravel() if place else self.weights[:FIRST_DISTANCE]
        return max(rough_log2_of_sum(whole) - rough_log2_of_sum(given[prefix % 2**self.depth]), f32(0))

    @staticmethod
    def bits(weights, symbol):
        bits = rough_log2_of_sum(weights) - rough_log2_of_sum(weights[symbol : symbol + 1])
        return min(max(bits, f32(1)), f32(15))


def signature_of(colors):
    """Return six features of six pixels, and their mean lightness, which chooses a bucket."""
    light = [color[0] for color in colors]
    mean, *chroma, _ = 2 * ((sum(colors[0:6:2]) >> 2) + (sum(colors[1:6:2]) >> 2))
    pairs = [light[0] + light[1], light[2] + light[3], light[4] + light[5]]
    return np.array([*pairs, light[0] - light[1], *chroma]), int(mean)


class MatchFinder:
    """Each bucket is a ring of the newest positions of one lightness, `depth` blocks of eight long."""

    def __init__(self, search, colors_of):
        self.search, self.colors_of, self.added = search, colors_of, 1
        self.rings = defaultdict(lambda: [(0, 0)] * (8 * search.depth))
        self.counts = defaultdict(int)

    def catch_up(self, stream, batch):
        new = range(self.added, len(stream) - 6)
        if len(new) < batch:
            return
        for position in new:
            if len(set(stream[position - 1 : position + 6])) > 1:  # not inside a run
                signature, mean = signature_of(self.colors_of(stream[position : position + 6]))
                bucket = (mean >> 7) % 128
                self.rings[bucket][self.counts[bucket] % (8 * self.search.depth)] = signature, position
                self.counts[bucket] += 1
        self.added = new.stop

    def find(self, colors, stream):
        """Yield distances: for each round's blocks, and each of the eight slots in a block, the likest."""
        signature, mean = signature_of(colors)
        nearest = sorted(range((mean >> 7) - 64, (mean >> 7) + 64), key=lambda b: abs(128 * b + 63.5 - mean))
        buckets = [bucket % 128 for bucket in nearest[: self.search.buckets]]
        span = 8 * self.search.depth // self.search.rounds
        for first in range(0, 8 * self.search.depth, span):
            for slot in range(8):
                found = [
                    (rounded_down(((signature - other) ** 2).sum(), 15), len(stream) - position)
                    for bucket in buckets
                    if first < self.counts[bucket]
                    for other, position in self.rings[bucket][first + slot : first + span : 8]
                ]
                yield min(found)[1] if found else len(stream)
