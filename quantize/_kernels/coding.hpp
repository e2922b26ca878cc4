// Turning tokens that are already chosen into bits: deflate (RFC 1951) and GIF's LZW.
#pragma once

#include "common.hpp"

namespace quantize {

struct Token {
    u16 length;  // 0 for a literal
    u16 value;   // the literal, or the distance
};

constexpr int SHORTEST_MATCH = 3, LONGEST_MATCH = 258, WINDOW = 32768;
constexpr int END_OF_BLOCK = 256, LENGTH_SYMBOLS = 286, DISTANCE_SYMBOLS = 30;

struct Symbol {
    int code, extra_bits;
};

inline Symbol length_symbol(int length) {
    if (length == LONGEST_MATCH) return {285, 0};
    const u32 offset = length - SHORTEST_MATCH;
    const int extra = floor_log2(offset | 4) - 2;
    return {257 + 4 * extra + static_cast<int>(offset >> extra), extra};
}

inline Symbol distance_symbol(int distance) {
    const u32 offset = distance - 1;
    const int extra = floor_log2(offset | 2) - 1;
    return {2 * extra + static_cast<int>(offset >> extra), extra};
}

// Of each literal and length symbol, and then of each distance symbol.
using TokenCounts = std::array<u32, LENGTH_SYMBOLS + DISTANCE_SYMBOLS>;

template <class Counts>
void count_token(Counts& counts, Token token) {
    ++counts[token.length ? length_symbol(token.length).code : token.value];
    if (token.length) ++counts[LENGTH_SYMBOLS + distance_symbol(token.value).code];
}

constexpr int COST_UNIT = 32;  // to a bit

// The entropy of each symbol among those counted.
std::vector<i32> symbol_costs(const u32* counts, int symbols);

// The entropy of each token among those counted, with its extra bits.
struct TokenCosts {
    explicit TokenCosts(const TokenCounts& counts);

    std::array<i32, 256> literals;
    std::array<i32, LONGEST_MATCH + 19> lengths{};  // padded for vectors
    std::array<i32, DISTANCE_SYMBOLS> distances;
};

// Blocks that end on a byte boundary, so that the pieces of one stream can be joined.
std::vector<u8> write_deflate(const Token* tokens, Size count, bool last);

// Packs codes that start with a clear code, and adds the end code.
std::vector<u8> write_lzw(const u16* codes, Size count, int root_bits);

}  // namespace quantize
