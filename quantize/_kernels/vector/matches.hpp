// Candidate matches for one place in a row, a vector lane each, and what they cost as they grow.
#pragma once

#include "../kernels.hpp"
#include "bit_costs.hpp"
#include "goal.hpp"
#include "match_finder.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

constexpr float NEVER = 1e30f;
constexpr float BARRED = 1e20f;  // a cost from here up stands for NEVER
constexpr int STRIDE = 8;        // bytes by which matches grow between prunings

// For each length in a stride, the cheapest match: its cost as a float's bits, with its distance in the low ones.
struct BestMatches {
    alignas(32) i32 scores[STRIDE];
};

// What some pixels show where the entry `clear` lands on them. Without an overlay, `colors` is null.
struct Underlay {
    const Short4* colors;
    Short4 clear;
};

template <int PER_BYTE>
class Matches {
public:
    static constexpr int MOST = MOST_CANDIDATES;
    // These come first in every list. They overlap themselves, so their pixels are laid out apart.
    static constexpr int REPEATERS = 2;

    i32* distances() { return distances_; }

    // Takes the first `count` distances, a multiple of 8. `here` is where the match's pixels would go.
    void start(int count, const Short4* here, i32 furthest, i32 room, Short4 error, const BitCosts& bit_costs) {
        count_ = count, grown_ = 0;
        for (int first = 0; first < count; first += LANES) {
            const Ints distance = lesser(load<Ints>(distances_ + first), Ints{} + furthest);
            store(distances_ + first, distance);
            store(costs_ + first, bit_costs.distance_bits(distance));
            store(limits_ + first, LANE_NUMBERS + first < REPEATERS ? Ints{} + room : lesser(distance, Ints{} + room));
            store(errors_ + first, repeat(error)), store(errors_ + first + LANES / 2, repeat(error));
        }
        for (int lane = 0; lane < count; ++lane) sources_[lane] = here - distances_[lane] * PER_BYTE;
        for (int n = 0; n < REPEATERS; ++n) {
            // Both repeat within a stride, so one stride serves for all.
            const Short4* period = sources_[n];
            const int mask = distances_[n] * PER_BYTE - 1;
            for (int i = 0; i < STRIDE * PER_BYTE; i += 2)
                store(repeats_[n] + i, join(period[i & mask], period[(i + 1) & mask]));
            sources_[n] = repeats_[n];
        }
    }

    // Grows each match by a stride. Only if `constrained` are the goals' strict bits checked.
    BestMatches grow(const Goal* goals, bool constrained, Underlay under) {
        BestMatches best;
        if (under.colors) grow_into<true, true>(goals, under, best.scores);
        else if (constrained) grow_into<true, false>(goals, under, best.scores);
        else grow_into<false, false>(goals, under, best.scores);
        return best;
    }

    // Keeps the matches that cost at most `limit`, and says whether there are any.
    bool keep_within(float limit) {
        int kept = 0;
        for (int base = 0; base < count_; base += 64) {
            u64 alive = 0;
            for (int first = base; first < std::min(count_, base + 64); first += LANES)
                alive |= u64{lane_bits(load<Floats>(costs_ + first) <= limit)} << (first - base);
            for (; alive; alive &= alive - 1, ++kept) {
                const int lane = base + __builtin_ctzll(alive);
                costs_[kept] = costs_[lane], limits_[kept] = limits_[lane];
                errors_[kept] = errors_[lane], distances_[kept] = distances_[lane];
                const bool repeats = sources_[lane] == repeats_[0] || sources_[lane] == repeats_[1];
                sources_[kept] = sources_[lane] + (repeats ? 0 : STRIDE * PER_BYTE);
            }
        }
        count_ = kept;
        for (int lane = kept; lane < kept + LANES; ++lane) costs_[lane] = NEVER, sources_[lane] = repeats_[0];
        return kept > 0;
    }

private:
    template <bool CONSTRAINED, bool LIES_OVER>
    void grow_into(const Goal* goals, Underlay under, i32* best) {
        Ints least[STRIDE];
        for (Ints& value : least) value = Ints(Floats{} + NEVER);
        for (int first = 0; first < count_; first += LANES) {
            Floats cost = load<Floats>(costs_ + first);
            const Ints limit = load<Ints>(limits_ + first) - grown_, tag = load<Ints>(distances_ + first) - 1;
            Shorts error[2] = {load<Shorts>(errors_ + first), load<Shorts>(errors_ + first + LANES / 2)};
            swap_middle_blocks(error[0], error[1]);
            Ints barred{};
            Shorts shown[2][2];
#pragma GCC unroll 8
            for (int byte = 0; byte < STRIDE; ++byte) {
                for (int i = byte * PER_BYTE; i < (byte + 1) * PER_BYTE; ++i) {
                    if (i % 2 == 0) load_two_pixels(sources_ + first, i, shown);
                    if (LIES_OVER)
                        for (Shorts& half : shown[i % 2])
                            half = Shorts(Longs(half) == Longs(repeat(under.clear)) ? Longs(repeat(under.colors[i]))
                                                                                    : Longs(half));
                    const Goal& goal = goals[i];
                    const Shorts gap[2] = {repeat(goal.target) - shown[i % 2][0],
                                           repeat(goal.target) - shown[i % 2][1]};
                    for (int half = 0; half < 2; ++half)
                        error[half] = gap[half] + scaled(error[half], repeat(goal.carry));
                    cost += to_floats(add_pairs(pair_squares(error[0]), pair_squares(error[1]))) * goal.weight;
                    if (CONSTRAINED)
                        barred |= or_pairs(Ints(gap[0] & repeat(goal.strict)), Ints(gap[1] & repeat(goal.strict)));
                }
                const Ints allowed = CONSTRAINED ? (limit > byte) & (barred == 0) : limit > byte;
                const Ints score = allowed ? (Ints(cost) & ~DISTANCE_MASK) | tag : Ints(Floats{} + NEVER);
                least[byte] = lesser(least[byte], score);
                if (byte == STRIDE - 1) cost = allowed ? cost : Floats{} + NEVER;
            }
            store(costs_ + first, cost);
            swap_middle_blocks(error[0], error[1]);
            store(errors_ + first, error[0]), store(errors_ + first + LANES / 2, error[1]);
        }
        for (int first = 0; first < STRIDE; first += LANES) store(best + first, least_of_each(least + first));
        grown_ += STRIDE;
    }

    // Laid out so that `add_pairs` of the two halves lists the matches in order.
    static void load_two_pixels(const Short4* const* sources, int at, Shorts (&out)[2][2]) {
        for (int half = 0; half < 2; ++half) {
            const Longs a = load_blocks(sources + 2 * half, at), b = load_blocks(sources + 2 * half + 1, at);
            out[0][half] = Shorts(interleave_low(a, b)), out[1][half] = Shorts(interleave_high(a, b));
        }
    }

    static constexpr int ROOM = MOST + MOST_LANES;
    alignas(32) float costs_[ROOM] = {};
    alignas(32) i32 limits_[ROOM] = {};  // bytes that may be matched
    alignas(32) i32 distances_[ROOM] = {};
    alignas(32) Short4 errors_[ROOM] = {};
    alignas(32) Short4 repeats_[REPEATERS][STRIDE * PER_BYTE] = {};
    const Short4* sources_[ROOM] = {};
    int count_ = 0, grown_ = 0;
};

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
