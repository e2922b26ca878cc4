// What deflate's tokens cost in bits, learnt from the tokens chosen so far.
#pragma once

#include "../coding.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

class BitCosts {
public:
    explicit BitCosts(int depth) : depth_(depth) {
        // A few dozen imagined tokens: short matches are likelier than long ones, and nothing is impossible.
        for (int length = SHORTEST_MATCH; length <= LONGEST_MATCH; ++length)
            prior_[length_symbol(length).code] += 256.f / (length * length) + 0.01f;
        std::fill_n(prior_, 256, 0.1125f);
        std::fill_n(prior_ + LENGTH_SYMBOLS, DISTANCE_SYMBOLS, 2.f);
        refresh();
    }

    void count(Token token) {
        count_token(counts_, token);
        if (++seen_ == due_) refresh();
    }

    const float* length_bits() const { return length_bits_; }

    // From 3 up, a distance's code is the exponent and first fraction bit of one less than it.
    Floats distance_bits(Ints distance) const {
        return gather(distance_bits_, distance > 2 ? (Ints(to_floats(distance - 1)) >> 22) - 254 : distance - 1);
    }

    // For each index, its bits as pixel number `place` of a literal byte that starts with `prefix`.
    const float* literal_bits(int place, int prefix) const { return &literal_bits_[place][prefix << depth_]; }

private:
    static constexpr int LONGEST_WAIT = 1024;  // tokens between refreshes
    static constexpr float MEMORY = 0.85f;     // so about one block's tokens count

    void refresh() {
        float weight[LENGTH_SYMBOLS + DISTANCE_SYMBOLS];
        for (int s = 0; s < LENGTH_SYMBOLS + DISTANCE_SYMBOLS; ++s)
            weight[s] = counts_[s] + prior_[s], counts_[s] *= MEMORY;
        const float total = rough_log2(std::accumulate(weight, weight + LENGTH_SYMBOLS, 0.f));
        const float matches = rough_log2(std::accumulate(weight + LENGTH_SYMBOLS, std::end(weight), 0.f));
        auto bits = [](float whole, float part) { return std::clamp(whole - rough_log2(part), 1.f, 15.f); };
        for (int length = SHORTEST_MATCH; length <= LONGEST_MATCH; ++length) {
            const Symbol symbol = length_symbol(length);
            length_bits_[length] = bits(total, weight[symbol.code]) + symbol.extra_bits;
        }
        for (int code = 0; code < DISTANCE_SYMBOLS; ++code)
            distance_bits_[code] = bits(matches, weight[LENGTH_SYMBOLS + code]) + std::max(code / 2 - 1, 0);

        // A packed byte's bits are split among its pixels by the chain rule.
        float before[256] = {total}, now[256];
        for (int place = 0; place < 8 / depth_; ++place) {
            const int prefixes = 1 << (depth_ * (place + 1)), span = 256 / prefixes;
            for (int p = 0; p < prefixes; ++p) {
                now[p] = rough_log2(std::accumulate(weight + p * span, weight + (p + 1) * span, 0.f));
                literal_bits_[place][p] = std::max(before[p >> depth_] - now[p], 0.f);
            }
            std::copy_n(now, prefixes, before);
        }
        seen_ = 0, due_ = std::min(2 * due_, LONGEST_WAIT);
    }

    int depth_, seen_ = 0, due_ = 64;
    float counts_[LENGTH_SYMBOLS + DISTANCE_SYMBOLS] = {}, prior_[LENGTH_SYMBOLS + DISTANCE_SYMBOLS] = {};
    float length_bits_[LONGEST_MATCH + 2 * MOST_LANES] = {}, distance_bits_[DISTANCE_SYMBOLS];
    float literal_bits_[8][256 + MOST_LANES] = {};
};

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
