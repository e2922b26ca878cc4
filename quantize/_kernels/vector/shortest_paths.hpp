// The cheapest known path to each place in a row: its cost and its last token. A vector lane is a place.
#pragma once

#include "../coding.hpp"
#include "bit_costs.hpp"
#include "match_finder.hpp"
#include "matches.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// How the matches from one place stand after a stride. No cost here counts the bits of a length.
struct Standing {
    float leader;               // the cheapest match that is as long as any
    float rival;                // what it had to beat, to be the best path to its end
    float least_over_baseline;  // the least, within the stride, of a match's cost less the baseline at its end
};

class ShortestPaths {
public:
    explicit ShortestPaths(Size bytes)
        : bytes_(bytes), last_tokens_(bytes + PADDING), costs_(bytes + PADDING), baseline_(bytes + PADDING) {}

    void start_row(const std::vector<float>& baseline_per_byte) {
        std::partial_sum(baseline_per_byte.begin(), baseline_per_byte.end(), baseline_.begin() + 1);
        std::fill(baseline_.begin() + bytes_, baseline_.end(), baseline_[bytes_]);
        std::fill(costs_.begin(), costs_.end(), NEVER);
        costs_[0] = 0, reached_ = 0;
    }

    // Both costs run from the start of the row.
    float cost(Size at) const { return costs_[at]; }
    float baseline(Size at) const { return baseline_[at]; }
    Token last_token(Size at) const { return last_tokens_[at]; }
    Size place_before(Size at) const { return at - std::max<int>(last_tokens_[at].length, 1); }

    // Of the places from `at` on, the first whose excess cost is within `margin` of the least.
    Size first_near_best(Size at, float margin) const {
        auto excess = [&](Size first) { return load<Floats>(&costs_[first]) - load<Floats>(&baseline_[first]); };
        Floats least = lesser(excess(at), excess(at + LANES));
        for (Size first = at + 2 * LANES; first <= reached_; first += LANES) least = lesser(least, excess(first));
        const float limit = least_lane(least) + margin;
        u32 within;
        while (!(within = lane_bits(excess(at) <= limit) | lane_bits(excess(at + LANES) <= limit) << LANES))
            at += 2 * LANES;
        return at + __builtin_ctz(within);
    }

    void offer_literal(Size at, u8 byte, float path_cost) {
        offer(at + 1, LANE_NUMBERS == 0 ? Floats{} + path_cost : Floats{} + NEVER,
              Ints{} + bits_of<i32>(Token{0, byte}));
        reached_ = std::max(reached_, at + 1);
    }

    // Offers the matches from `at` with lengths from `grown + 1` to `grown + STRIDE`.
    Standing offer_matches(Size at, Size grown, const BestMatches& best, const BitCosts& bit_costs) {
        const float base = costs_[at];
        float leader = NEVER, rival = NEVER;
        Floats least = Floats{} + NEVER;
        for (int lane = 0; lane < STRIDE; lane += LANES) {
            const Size length = grown + 1 + lane;
            const Ints scores = load<Ints>(best.scores + lane), lengths = LANE_NUMBERS + static_cast<i32>(length);
            const Floats own = Floats(scores & ~DISTANCE_MASK), bits = load<Floats>(bit_costs.length_bits() + length);
            const Ints usable = (lengths >= SHORTEST_MATCH) & (own < BARRED);
            const Ints tokens = Ints(Naturals(lengths) | Naturals((scores & DISTANCE_MASK) + 1) << 16);
            const Floats known = offer(at + length, usable ? base + own + bits : Floats{} + NEVER, tokens);
            least = lesser(least, usable ? own - load<Floats>(&baseline_[at + length]) : least);
            leader = own[LANES - 1], rival = (known - bits)[LANES - 1] - base;
        }
        reached_ = std::max(reached_, std::min(at + grown + STRIDE, bytes_));
        return {leader, rival, least_lane(least)};
    }

private:
    static constexpr int PADDING = 2 * STRIDE;

    // Offers a token to each of the places from `first` on. Returns what the best paths there cost before.
    Floats offer(Size first, Floats costs, Ints tokens) {
        const Floats known = load<Floats>(&costs_[first]);
        store(&last_tokens_[first], costs < known ? tokens : load<Ints>(&last_tokens_[first]));
        store(&costs_[first], lesser(costs, known));
        return known;
    }

    const Size bytes_;
    Size reached_ = 0;  // no path ends further on
    std::vector<Token> last_tokens_;
    std::vector<float> costs_, baseline_;
};

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
