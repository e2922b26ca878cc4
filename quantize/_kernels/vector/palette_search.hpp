// A palette laid out for searching. An opaque pixel is only ever given an opaque entry.
#pragma once

#include "../kernels.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

constexpr i32 INDEX_MASK = 255;  // a score's low bits carry its index, so one minimum finds both

class PaletteSearch {
public:
    PaletteSearch(const FixedPointColor* entries, Size count) : count_(count), padded_(round_up(count, MOST_LANES)) {
        const Size opaque_entries =
            std::count_if(entries, entries + count, [](const FixedPointColor& entry) { return entry.c[3] == 0; });
        any_opaque_ = opaque_entries > 0, all_opaque_ = opaque_entries == count;
        constexpr FixedPointColor UNREACHABLE = {{0, 0, 0, OUT_OF_REACH}};
        for (Size i = 0; i < 256; ++i) {
            entries_[i] = i < count ? entries[i] : UNREACHABLE;
            for (int opaque = 0; opaque < 2; ++opaque) {
                const FixedPointColor& entry = opaque && any_opaque_ && entries_[i].c[3] ? UNREACHABLE : entries_[i];
                for (int half = 0; half < 2; ++half) pairs_[opaque][half][i] = load<i32>(entry.c + 2 * half);
            }
        }
        if (padded_ > NEAR_ENTRIES) plan_bands();
    }

    Short4 operator[](int index) const { return load<Short4>(&entries_[index]); }
    bool any_opaque() const { return any_opaque_; }
    bool all_opaque() const { return all_opaque_; }

    int nearest(Short4 target, bool opaque) const {
        auto plain = [](Floats distance, Size) { return distance; };
        if (padded_ > NEAR_ENTRIES) {
            const Band& band = band_of(target);
            const i32 best = search(target, opaque, band.first, NEAR_ENTRIES, plain);
            if (best < band.sure_below) return best & INDEX_MASK;
        }
        return search(target, opaque, 0, padded_, plain) & INDEX_MASK;
    }

    // The entry with the least `weight * squared distance + bits[entry]`, among those that could be nearest.
    int cheapest(Short4 target, bool opaque, float weight, const float* bits) const {
        auto priced = [=](Floats distance, Size i) { return distance * weight + load<Floats>(bits + i); };
        if (padded_ > NEAR_ENTRIES) {
            const Band& band = band_of(target);
            const i32 best = search(target, opaque, band.first, NEAR_ENTRIES, priced);
            if (bits_of<float>(best) - bits[best & INDEX_MASK] < bits_of<float>(band.sure_below) * weight)
                return best & INDEX_MASK;
        }
        return search(target, opaque, 0, padded_, priced) & INDEX_MASK;
    }

    // Calls `visit` with each entry, in order, whose squared distance may be under `limit`.
    template <class Visit>
    void each_within(Short4 target, float limit, Visit visit) const {
        const Ints halves = Ints(repeat(target));
        const Shorts front = Shorts(evens(halves, halves)), back = Shorts(odds(halves, halves));
        for (int first = 0; first < padded_; first += LANES) {
            const Ints distance = pair_squares(front - load<Shorts>(&pairs_[0][0][first])) +
                                  pair_squares(back - load<Shorts>(&pairs_[0][1][first]));
            for (u32 near = lane_bits(to_floats(distance) < limit * 1.001f); near; near &= near - 1)
                if (const int index = first + __builtin_ctz(near); index < count_) visit(index);
        }
    }

private:
    // A fitted palette runs from dark to light, so the nearest entry is nearly always among the few of like
    // lightness. The answer stands if it is nearer than any other entry could be; else all are tried.
    static constexpr int NEAR_ENTRIES = 64, BANDS = 128, BAND_SHIFT = 5;

    struct Band {
        i32 first, sure_below;  // the latter is a float's bits
    };

    const Band& band_of(Short4 target) const { return bands_[std::clamp(target[0] >> BAND_SHIFT, 0, BANDS - 1)]; }

    void plan_bands() {
        constexpr int FAR = 30000, NEAR_BLOCKS = NEAR_ENTRIES / MOST_LANES;
        const int blocks = padded_ / MOST_LANES;
        for (int number = 0; number < BANDS; ++number) {
            const int low = number ? number << BAND_SHIFT : -FAR,
                      high = number + 1 < BANDS ? (number + 1) << BAND_SHIFT : FAR;
            // The least gap to the entries of each block, to those before it, and to those after the near ones.
            int gaps[256 / MOST_LANES], before[256 / MOST_LANES + 1] = {FAR}, after = FAR, widest = -1;
            for (int block = 0; block < blocks; ++block) {
                Ints least = Ints{} + FAR;
                for (int first = block * MOST_LANES; first < (block + 1) * MOST_LANES; first += LANES) {
                    const Ints lightness = Ints(load<Naturals>(&pairs_[0][0][first]) << 16) >> 16;
                    const Ints gap = greater(greater(low - lightness, lightness - high), Ints{});
                    least = LANE_NUMBERS + first < count_ ? lesser(least, gap) : least;
                }
                before[block + 1] = std::min(before[block], gaps[block] = least_lane(least));
            }
            for (int block = blocks - NEAR_BLOCKS; block >= 0; --block) {
                if (std::min(before[block], after) > widest) {
                    widest = std::min(before[block], after);
                    const i32 sure_below = bits_of<i32>(static_cast<float>(widest * widest)) & ~INDEX_MASK;
                    bands_[number] = {block * MOST_LANES, sure_below};
                }
                after = std::min(after, gaps[block + NEAR_BLOCKS - 1]);
            }
        }
    }

    template <class Score>
    __attribute__((always_inline)) i32 search(Short4 target, bool opaque, int first, int count, Score score) const {
        const Ints halves = Ints(repeat(target));
        const Shorts front = Shorts(evens(halves, halves)), back = Shorts(odds(halves, halves));
        Ints best = Ints{} + std::numeric_limits<i32>::max(), numbers = LANE_NUMBERS + first;
        for (int n = 0; n < count; n += LANES, numbers += LANES) {
            const Ints distance = pair_squares(front - load<Shorts>(&pairs_[opaque][0][first + n])) +
                                  pair_squares(back - load<Shorts>(&pairs_[opaque][1][first + n]));
            // Floats that are not negative sort as their bits do.
            best = lesser(best, (Ints(score(to_floats(distance), first + n)) & ~INDEX_MASK) | numbers);
        }
        return least_lane(best);
    }

    alignas(32) i32 pairs_[2][2][256];
    FixedPointColor entries_[256];
    Band bands_[BANDS];
    int count_, padded_;
    bool any_opaque_, all_opaque_;
};

inline float squared_length(Float4 a) {
    const Float4 squares = a * a;
    return (squares[0] + squares[1]) + (squares[2] + squares[3]);
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
