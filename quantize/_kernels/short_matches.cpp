#include "short_matches.hpp"

namespace quantize {
namespace {

constexpr int KEYS = 7, KEY_BYTES[KEYS] = {3, 4, 5, 6, 7, 9, 14}, HASH_BITS = 15;
constexpr int MOST_CUT = 2;        // bytes by which the longest match at a place is also tried shorter
constexpr u32 LONG_ENOUGH = 32;    // inside such a match, no other is followed far
constexpr i32 UNUSABLE = 1 << 20;  // the cost of a length under the shortest

// A length in the high half, and WINDOW less the distance in the low. So the greatest is the longest and nearest.
using Match = u32;
constexpr Match ONE_BYTE = 1 << 16;

// One for each key, and then the longest of those and of what is left of the place before's.
using Offers = std::array<Match, KEYS + 1>;

u64 eight_bytes(const u8* at) {
    u64 bytes;
    std::memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

class Finder {
public:
    Finder(const u8* bytes, Size count)
        : count_(count), padded_(WINDOW + count + 2 * LONGEST_MATCH), newest_(KEYS << HASH_BITS) {
        std::copy_n(bytes, count, &padded_[WINDOW]);
    }

    // Every place must be asked for, in order.
    void find(Size at, Offers& offers) {
        const u8* here = &padded_[WINDOW + at];
        const u64 first = eight_bytes(here);
        const u32 room = std::min<Size>(LONGEST_MATCH, count_ - at), furthest = std::min<Size>(at, WINDOW);
        Match longest = longest_ < ONE_BYTE ? 0 : longest_ - ONE_BYTE;
        const bool follows = longest < LONG_ENOUGH * ONE_BYTE;
#pragma GCC unroll 8
        for (int n = 0; n < KEYS; ++n) {
            const int size = KEY_BYTES[n];
            const u64 key =
                size <= 8 ? first & ~u64{0} >> (64 - 8 * size) : first + (eight_bytes(here + size - 8) * GOLDEN >> 7);
            u16& newest = newest_[(n << HASH_BITS) + (key * GOLDEN >> (64 - HASH_BITS))];
            const u32 distance = ((at - std::exchange(newest, at) - 1) & (WINDOW - 1)) + 1;
            u64 unlike = first ^ eight_bytes(here - distance);
            u32 length = 0;
            while (!unlike && follows && length + 8 < room)
                length += 8, unlike = eight_bytes(here + length) ^ eight_bytes(here + length - distance);
            length += __builtin_ctzll(unlike | u64{1} << 63) / 8 + !unlike;
            offers[n] = (distance <= furthest) * std::min(length, room) * ONE_BYTE + (WINDOW - distance);
            longest = std::max(longest, offers[n]);
        }
        offers[KEYS] = longest_ = longest;
    }

private:
    const Size count_;
    std::vector<u8> padded_;
    std::vector<u16> newest_;  // for each key's hashes, the low bits of a place
    Match longest_ = 0;
};

// A step is the number of an offer, then that of the longest plus the bytes cut from it, or else a literal.
constexpr int STEPS = 16, LITERAL = STEPS - 1;

// Gives each place the cost of the cheapest path from there, times STEPS, plus its first step.
void find_paths(const u8* bytes, const Offers* offers, Size count, TokenCosts costs, i32* paths) {
    std::fill_n(costs.lengths.begin(), SHORTEST_MATCH, UNUSABLE);
    i32 by_distance[512];  // beyond 256, a symbol spans whole multiples of 128
    for (int n = 0; n < 256; ++n) {
        by_distance[n] = costs.distances[distance_symbol(n + 1).code];
        by_distance[256 + n] = costs.distances[distance_symbol(128 * n + 1).code];
    }
    std::fill_n(paths + count, LONGEST_MATCH, 0);
    for (Size at = count; at--;) {
        auto cost_after = [&](int length) { return paths[at + length] & -STEPS; };
        i32 best = std::numeric_limits<i32>::max();
#pragma GCC unroll 16
        for (int step = 0; step <= KEYS + MOST_CUT; ++step) {
            const Match match = offers[at][std::min(step, KEYS)];
            const int length = std::max<int>(match / ONE_BYTE - std::max(step - KEYS, 0), 0),
                      back = ~match & (WINDOW - 1);
            const i32 own = costs.lengths[length] + by_distance[std::min(back, 256 + (back >> 7))];
            best = std::min(best, cost_after(std::max(length, SHORTEST_MATCH)) + own * STEPS + step);
        }
        paths[at] = std::min(best, cost_after(1) + costs.literals[bytes[at]] * STEPS + LITERAL);
    }
}

}  // namespace

std::vector<Token> parse_short_matches(const u8* bytes, Size count, Size chunk, u32 memory) {
    constexpr int FIRST_PASSES = 3;  // over the first chunk, which has no tokens before it
    Finder finder(bytes, count);
    std::vector<Offers> offers;  // from `start` on
    std::vector<i32> paths(chunk + LONGEST_MATCH);
    std::vector<Token> tokens;
    TokenCounts counts{};
    for (Size at = 0; at < std::min(count, chunk / 2); ++at) ++counts[bytes[at]];
    for (int length = SHORTEST_MATCH; length < 20; ++length)
        counts[length_symbol(length).code] += 16 * chunk / (length * length * length);
    for (Size start = 0, pass = 1; start < count; ++pass) {
        const Size size = std::min(chunk, count - start), known = offers.size();
        offers.resize(size);
        for (Size at = known; at < size; ++at) finder.find(start + at, offers[at]);
        find_paths(bytes + start, offers.data(), size, TokenCosts(counts), paths.data());
        for (u32& each : counts) each = each * memory / 100;
        Size at = 0;
        // Near a chunk's end the paths know nothing of what follows, so that part waits for the next.
        while (at < size - (start + size < count ? LONGEST_MATCH : 0)) {
            const int step = paths[at] & (STEPS - 1);
            const Match match = offers[at][std::min(step, KEYS)];
            const Token copy{u16(match / ONE_BYTE - std::max(step - KEYS, 0)), u16(WINDOW - match % ONE_BYTE)};
            tokens.push_back(step == LITERAL ? Token{0, bytes[start + at]} : copy);
            count_token(counts, tokens.back());
            at += std::max<int>(tokens.back().length, 1);
        }
        if (pass < FIRST_PASSES) tokens.clear();
        else start += at, offers.erase(offers.begin(), offers.begin() + at);
    }
    return tokens;
}

}  // namespace quantize
