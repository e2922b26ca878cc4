"""The search of `_kernels/vector/parse.hpp`, one pixel at a time: its oracle, and the place to learn it.

Deflate stores a row as tokens. A literal is one byte, and a match repeats `length` bytes from `distance`
back. Any bytes will do if they look right, so a token costs its bits plus its pixels' weighted squared
error. The best tokens are then a shortest path over the places between the row's bytes. `parse_row` finds
it from left to right, and each comment that starts with "Prune" marks a way in which it saves time.

Costs are single precision and are added in the kernel's order, so the tokens are equal, ties included.
The image must fit in deflate's window, and the palette has at most 64 entries.
"""

from typing import NamedTuple

import numpy as np

from core.scalar_models import BitCosts, MatchFinder, f32, goals_of_row, rounded_down, wanted

NEVER = f32(1e30)
NO_ERROR = np.zeros(4, int)
SHORTEST, LONGEST, STRIDE = 3, 258, 8


class Path(NamedTuple):
    """A way to reach a place in the row."""

    cost: f32 = NEVER
    tokens: tuple = ()  # (length, distance) for a match, (0, byte) for a literal
    stream: bytes = b""  # all that is decoded, earlier rows included
    errors: tuple = (NO_ERROR,)  # before the row's first pixel, then at each pixel

    @property
    def last_length(self):
        return self.tokens[-1][0] if self.tokens else 0


class Parser:
    def __init__(self, palette, search, depth):
        self.palette, self.search, self.depth = palette.astype(int), search, depth
        self.bits, self.finder = BitCosts(depth), MatchFinder(search, self.colors_of)

    def parse(self, pixels, held, weights, shares, error_limit):
        """Return the tokens, and the stream that they decode to."""
        self.end = -(-pixels.shape[1] * self.depth // 8)
        tokens, best = [], Path(errors=(NO_ERROR,) * (pixels.shape[1] + 1))
        per_byte = np.full(self.end, f32(self.search.first_guess))
        for y in range(len(pixels)):
            above = [*best.errors, NO_ERROR]
            self.goals = goals_of_row(y, pixels, held, self.palette, weights, shares, error_limit, above)
            # The baseline is what it cost to reach each place in the rows just above.
            self.baseline = np.cumsum([0, *per_byte], dtype=f32)
            self.bits.count((0, 0))  # each row starts with the literal 0, for "no filter"
            best, at = self.parse_row(best.stream + b"\0"), 0
            for token in best.tokens:
                self.bits.count(token)
                to = at + max(token[0], 1)
                each = (self.paths[to].cost - self.paths[at].cost) / (to - at)
                per_byte[at:to] += (each - per_byte[at:to]) * f32(self.search.learning)
                at = to
            self.finder.catch_up(best.stream, batch=1)
            tokens += [(0, 0), *best.tokens]
        return tokens, best.stream

    def parse_row(self, stream):
        self.paths = [Path(f32(0), (), stream)] + [Path()] * (self.end + 1)
        at, skip_match_at = 0, None
        while at < self.end:
            # Prune: where matches were poor, they will be poor one literal later too.
            if at == skip_match_at and self.paths[at].last_length == 0:
                self.try_literal(at)
            else:
                excess = self.try_matches(at)
                # Prune: where a match is about as cheap as the baseline, no literal will beat it.
                if excess > self.search.skip_literal_below:
                    self.try_literal(at)
                if excess > self.search.skip_match_above:
                    skip_match_at = at + 1
            at = self.next_place(at + 1)
        return self.paths[self.end]

    def next_place(self, at):
        while True:
            # Prune: pass over places whose excess cost, over the baseline, trails the best one ahead.
            excess = [self.paths[p].cost - self.baseline[p] for p in range(at, self.end + 1)]
            limit = min(excess) + self.search.margin
            at += next(n for n, value in enumerate(excess) if value <= limit)
            if not self.continues_freely(at):
                return at
            # Prune: do not break off a match that could go on for next to nothing.
            while self.continues_freely(at):
                at += 1

    def continues_freely(self, at):
        here, ahead = self.paths[at : at + 2]
        if ahead.last_length != here.last_length + 1:
            return False
        bits = self.bits.length(ahead.last_length) - self.bits.length(here.last_length)
        share, more = f32(self.search.free_share), f32(self.search.free_bits)
        allowance = share * (self.baseline[at + 1] - self.baseline[at]) + more
        return ahead.cost - here.cost - bits < allowance

    def try_literal(self, at):
        """Offer the next place a byte whose pixels are each the cheapest in error plus bits."""
        (cost, tokens, stream, errors), byte = self.paths[at], 0
        for place, goal in enumerate(self.goals_at(at)[: 8 // self.depth]):
            misses = wanted(goal, errors[-1]) - self.palette
            prices = {
                index: goal.weight * f32(miss @ miss) + self.bits.literal(place, byte << self.depth | index)
                for index, miss in enumerate(misses)
                if goal.allows(self.palette[index])
            }
            index = goal.held if goal.held >= 0 else min(prices, key=lambda i: rounded_down(prices[i], 8))
            bits = self.bits.literal(place, byte := byte << self.depth | index)
            cost += bits + goal.weight * f32(misses[index] @ misses[index])
            errors += (misses[index],)
        self.offer(at + 1, Path(cost, (*tokens, (0, byte)), stream + bytes([byte]), errors))

    def try_matches(self, at):
        """Offer each place ahead its cheapest match from here. Return the least excess cost of any."""
        start, least = self.paths[at], NEVER
        matches = {d: start._replace(cost=self.bits.distance(d)) for d in self.candidates(at)}
        for length in range(1, min(LONGEST, self.end - at) + 1):
            to = at + length
            # Only the two nearest matches may overlap the bytes that they make.
            grown = {d: self.grow(m, d, to - 1) for d, m in matches.items() if d <= 2 or length <= d}
            if not (matches := {d: match for d, match in grown.items() if match}):
                break
            leader, distance = min((rounded_down(match.cost, 15), d) for d, match in matches.items())
            if length < SHORTEST:
                continue
            rival = self.paths[to].cost - self.bits.length(length) - start.cost
            cost, tokens = start.cost + leader + self.bits.length(length), (*start.tokens, (length, distance))
            self.offer(to, matches[distance]._replace(cost=cost, tokens=tokens))
            least = min(least, leader - self.baseline[to])
            if length % STRIDE == 0:
                # Prune: drop matches that trail the best way to here, or have passed their own best length.
                past_its_best = least + self.baseline[to] + self.search.patience
                limit = min(min(leader, rival) + self.search.beam, past_its_best)
                matches = {d: match for d, match in matches.items() if match.cost <= limit}
        return least + self.baseline[at]

    def candidates(self, at):
        """Prune: of all distances, try those just behind, just above, and to pixels that look alike."""
        _, _, stream, errors = self.paths[at]
        goals, above = self.goals_at(at), self.end + 1
        self.finder.catch_up(stream, self.search.indexing_batch)
        alike = self.finder.find(
            [wanted(goals[0], errors[-1]), *(goal.target for goal in goals[1:6])], stream
        )
        return {min(d, len(stream)) for d in (1, 2, 4, 8, above - 1, above, above + 1, 2 * above, *alike)}

    def grow(self, match, distance, at):
        """Return the match with one more byte, or None if a pixel may not take that byte's colour."""
        cost, tokens, stream, errors = match
        byte = stream[-distance]
        for color, goal in zip(self.colors_of([byte]), self.goals_at(at), strict=False):
            if not goal.allows(color):
                return None
            errors += (wanted(goal, errors[-1]) - color,)
            cost += goal.weight * f32(errors[-1] @ errors[-1])
        return Path(cost, tokens, stream + bytes([byte]), errors)

    def offer(self, place, path):
        if path.cost < self.paths[place].cost:
            self.paths[place] = path

    def goals_at(self, at):
        return self.goals[at * 8 // self.depth :]

    def colors_of(self, data):
        shifts = range(8 - self.depth, -1, -self.depth)
        return [self.palette[(byte >> shift) % 2**self.depth] for byte in data for shift in shifts]
