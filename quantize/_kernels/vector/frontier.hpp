// The cheapest known path to each place in a stream: its cost and its last token. A vector lane is a place.
#pragma once

#include "../kernels.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

class Frontier {
public:
    static constexpr i32 UNREACHED = 1 << 30;

    // A place's baseline is `per_run` for each run that starts before it.
    Frontier(const std::vector<i32>& run_starts, i32 per_run, i32 shortest)
        : size_(run_starts.back()),
          shortest_(shortest),
          baseline_(new i32[size_ + PADDING]),
          excess_(size_ + PADDING, UNREACHED),
          last_tokens_(new Token[size_ + PADDING]) {
        baseline_[0] = excess_[0] = 0, last_tokens_[0] = {};
        for (std::size_t run = 0; run + 1 < run_starts.size(); ++run)
            for (Size at = run_starts[run] + 1; at <= run_starts[run + 1]; at += LANES)
                store(&baseline_[at], Ints{} + static_cast<i32>(run + 1) * per_run);
        std::fill_n(&baseline_[size_ + 1], PADDING - 1, 0);
    }

    i32 cost(Size at) const { return excess_[at] + baseline_[at]; }
    i32 baseline(Size at) const { return baseline_[at]; }
    Token last_token(Size at) const { return last_tokens_[at]; }
    Size place_before(Size at) const { return at - std::max<int>(last_tokens_[at].length, 1); }

    void offer_literal(Size at, u8 byte, i32 path_cost) {
        if (path_cost < cost(at + 1)) excess_[at + 1] = path_cost - baseline_[at + 1], last_tokens_[at + 1] = {0, byte};
        reached_ = std::max(reached_, at + 1);
    }

    // Offers one match at each length from `shortest` to `longest`, for `base` and the cost of that length.
    void offer_match(Size at, i32 distance, i32 shortest, i32 longest, i32 base, const i32* length_costs) {
        for (i32 length = shortest; length <= longest; length += LANES)
            offer_lengths(at, Ints{} + distance, length, longest, Ints{} + base, length_costs);
    }

    // The same for a vector of lengths from `first` on, each with a distance and a base of its own.
    void offer_lengths(Size at, Ints distances, i32 first, i32 longest, Ints bases, const i32* length_costs) {
        const Ints lengths = LANE_NUMBERS + first, known = load<Ints>(&excess_[at + first]);
        const Ints excess = bases + load<Ints>(length_costs + first) - load<Ints>(&baseline_[at + first]);
        const Ints better = Ints(excess < known) & Ints(lengths <= longest) & Ints(lengths >= shortest_);
        const Ints tokens = Ints(Naturals(lengths) | Naturals(distances) << 16);
        store(&excess_[at + first], better ? excess : known);
        store(&last_tokens_[at + first], better ? tokens : load<Ints>(&last_tokens_[at + first]));
        reached_ = std::max(reached_, at + std::min(first + LANES - 1, longest));
    }

    // Of the places after `at`, the first that is within `margin` of the least excess over the baseline, and
    // from which the next place is not reached as cheaply.
    Size next_after(Size at, i32 margin) const {
        Ints least = load<Ints>(&excess_[++at]);
        for (Size first = at + LANES; first <= reached_; first += LANES)
            least = lesser(least, load<Ints>(&excess_[first]));
        for (const i32 limit = least_lane(least) + margin;; at += LANES) {
            const Ints excess = load<Ints>(&excess_[at]);
            if (const u32 found = lane_bits(Ints((excess <= limit) & (excess < load<Ints>(&excess_[at + 1])))))
                return at + __builtin_ctz(found);
        }
    }

private:
    static constexpr int PADDING = 2 * MOST_LANES + 2;

    const Size size_;
    const i32 shortest_;  // match
    Size reached_ = 0;    // no path ends further on
    std::unique_ptr<i32[]> baseline_;
    std::vector<i32> excess_;
    std::unique_ptr<Token[]> last_tokens_;
};

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
