// An index of deflate's window for finding pixels that look alike, not ones that are equal.
// A place goes into a bucket by the lightness of the pixels from there on, under a short signature of them.
// A bucket keeps its newest entries. A search reads them eight at a time, and each lane keeps its best.
#pragma once

#include "../kernels.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

constexpr int SIGNATURE_PIXELS = 6;
constexpr i32 DISTANCE_MASK = WINDOW - 1;  // a score's low bits carry a distance, less one

// Six features: the lightness of three pairs of pixels, the step within the first, and the two mean chromas.
// Then comes the mean lightness, which chooses the bucket.
using Signature = Short8;

// Each argument is a pair of pixels.
inline Signature signature_of(Short8 first, Short8 second, Short8 third) {
    const Short8 left = __builtin_shufflevector(first, second, 0, 8, 1, 9, 2, 10, 3, 11);
    const Short8 right = __builtin_shufflevector(first, second, 4, 12, 5, 13, 6, 14, 7, 15);
    const Short8 total = (first + second + third) >> 2;
    const Short8 flip = __builtin_shufflevector(first, third, 4, 12, 12, 12, 12, 12, 12, 12);
    const Short8 stay = __builtin_shufflevector(first, third, 0, 8, 8, 8, 8, 8, 8, 8);
    const Short8 ends = stay + flip * Short8{-1, 1, 0, 0, 0, 0, 0, 0};
    const Short8 sums = total + __builtin_shufflevector(total, total, 4, 5, 6, 7, 0, 1, 2, 3);
    const Short8 rest = __builtin_shufflevector(sums, sums, 1, 2, 0, 0, 4, 5, 6, 7);
    const Int4 lightness = __builtin_shufflevector(Int4(left + right), Int4(ends), 0, 4, 1, 5);
    return Short8(__builtin_shufflevector(lightness, Int4(rest + rest), 0, 1, 4, 5));
}

class MatchFinder {
public:
    explicit MatchFinder(const Search& search) : search_(search), blocks_(BUCKETS * search.depth) {}

    void add(Signature signature, i32 position) {
        const int bucket = bucket_of(signature);
        const u32 slot = counts_[bucket]++;
        Block& block = blocks_[bucket * search_.depth + (slot / 8 & (search_.depth - 1))];
        for (int pair = 0; pair < PAIRS; ++pair) block.pairs[pair][slot % 8] = Int4(signature)[pair];
        block.positions[slot % 8] = position;
    }

    // Writes the distances from `position` of likely matches, in eights, and returns their end.
    i32* find(Signature signature, i32 position, i32* out) const {
        const int home = bucket_of(signature), side = (signature[6] >> (BUCKET_SHIFT - 1) & 1) * 2 - 1;
        Shorts wanted[PAIRS];
        for (int pair = 0; pair < PAIRS; ++pair) wanted[pair] = Shorts(Ints{} + Int4(signature)[pair]);
        const int step = search_.depth / search_.rounds;
        for (int first = 0; first < search_.depth; first += step)
            for (int lane = 0; lane < 8; lane += LANES, out += LANES) {
                Naturals best = ~Naturals{};
                for (int n = 0; n < search_.buckets; ++n) {
                    const int bucket = (home + (n % 2 ? side : -side) * ((n + 1) / 2)) & (BUCKETS - 1);
                    if (8u * first >= counts_[bucket]) continue;
                    best = lesser(best, scan(&blocks_[bucket * search_.depth + first], step, lane, wanted, position));
                }
                store(out, (best & DISTANCE_MASK) + 1);
            }
        return out;
    }

private:
    static constexpr int PAIRS = 3;
    static constexpr int BUCKET_SHIFT = 7, BUCKETS = 128;  // a bucket spans 2.7 levels

    // An empty entry reads as position 0, which at worst is a poor candidate.
    struct alignas(64) Block {
        i32 pairs[PAIRS][8];
        i32 positions[8];
    };

    static int bucket_of(Signature signature) { return signature[6] >> BUCKET_SHIFT & (BUCKETS - 1); }

    static Naturals scan(const Block* blocks, int count, int lane, const Shorts* wanted, i32 position) {
        Naturals best = ~Naturals{};
        for (const Block* block = blocks; block < blocks + count; ++block) {
            Ints unlike{};
            for (int pair = 0; pair < PAIRS; ++pair)
                unlike += pair_squares(wanted[pair] - load<Shorts>(block->pairs[pair] + lane));
            const Ints back = (position - 1) - load<Ints>(block->positions + lane);
            best = lesser(best, Naturals((Ints(to_floats(unlike)) & ~DISTANCE_MASK) | back | (back > DISTANCE_MASK)));
        }
        return best;
    }

    const Search search_;
    std::vector<Block> blocks_;
    u32 counts_[BUCKETS] = {};
};

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
