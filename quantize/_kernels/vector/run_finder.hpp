// Hash chains over a stream's runs of equal bytes, not over its bytes, which in a graphic are mostly alike.
// A place's key is what is left of its run and the next few runs. So a chain holds only places whose run
// ends at the same offset, and a flat area of any size takes a few entries.
#pragma once

#include "../kernels.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// Where each run starts, and then the stream's size. The stream may be read a word further.
inline std::vector<i32> run_starts(const u8* stream, Size size) {
    const std::unique_ptr<i32[]> starts(new i32[size + 9]);
    Size count = 1;
    starts[0] = 0;
    for (Size at = 1; at < size; at += 8)
        if (const u64 changes = load<u64>(stream + at) ^ load<u64>(stream + at - 1))
            for (int n = 0; n < 8; ++n) starts[count] = at + n, count += u8(changes >> 8 * n) != 0;
    while (starts[count - 1] >= size) --count;
    starts[count] = size;
    return {&starts[0], &starts[count + 1]};
}

// Every place's candidates are found beforehand, in loops that wait for nothing, and a search only copies them.
class RunFinder {
public:
    RunFinder(const u8* stream, Size size, const RunSearch& search)
        : starts_(run_starts(stream, size)), runs_(starts_.size() - 1), first_entries_(runs_ + 1) {
        std::vector<u32> prefixes(runs_ + 1);  // a rolling hash of the runs before each
        for (Size run = 0; run < runs_; ++run) {
            const u32 length = starts_[run + 1] - starts_[run];
            prefixes[run + 1] = prefixes[run] * BASE + (stream[starts_[run]] + 1 + (length << 9));
            first_entries_[run + 1] = first_entries_[run] + keys_within(length);
        }
        const Size entries = first_entries_[runs_];
        std::vector<u32> places(entries + KEYS), keys(entries + KEYS);
        for (Size run = 0; run < runs_; ++run)
            for (int n = 0; n < KEYS; ++n) places[first_entries_[run] + n] = starts_[run + 1] - KEYED_LENGTHS[n];
        for (const auto& chain : search) candidates_ += chain.second;
        distances_.reset(new u16[entries * candidates_ + MOST_LANES]);
        std::fill_n(&distances_[entries * candidates_], MOST_LANES, 0);
        u16* column = distances_.get();
        for (const auto& [span, depth] : search) {
            make_keys(stream, prefixes, span, keys.data());
            depth <= 4 ? link<4>(keys.data(), places.data(), depth, column)
                       : link<MOST_CHAINED>(keys.data(), places.data(), depth, column);
            column += depth;
        }
    }

    // Writes the distances of earlier places like `at`, which only ever grows, and returns their end.
    // Some are too far. May write up to a vector more.
    i32* find(Size at, i32* out) {
        while (starts_[run_ + 1] <= at) ++run_;
        const Size entry = first_entries_[run_] + keys_within(starts_[run_ + 1] - at) - 1;
        for (int first = 0; first < candidates_; first += 4)
            store(out + first, to_ints(load<Short4>(&distances_[entry * candidates_ + first])));
        return out + candidates_;
    }

private:
    static constexpr int MOST_HASH_BITS = 12;  // few runs fit the window, and a larger table misses the cache
    static constexpr u32 BASE = 0x9E3779B1;
    // Of a long run, only the places that lie so far before its end have keys.
    static constexpr int KEYS = 9, KEYED_LENGTHS[KEYS] = {1, 2, 3, 4, 8, 16, 32, 64, 128};

    static int keys_within(u32 length) { return floor_log2(std::min(length, 128u)) + 1 + (length > 2); }

    void make_keys(const u8* stream, const std::vector<u32>& prefixes, int span, u32* keys) const {
        u32 power = 1;
        for (int n = 1; n < span; ++n) power *= BASE;
        for (Size run = 0; run < runs_; ++run) {
            const Size last = std::min<Size>(run + span, runs_ - 1);
            const u32 between = last > run ? prefixes[last] - prefixes[run + 1] * power : 0;
            const u32 key = between * 0x85EBCA6Bu + (stream[starts_[run]] | stream[starts_[last]] << 8);
            u32* const own = keys + first_entries_[run];
            for (int n = 1; n < KEYS; ++n) own[n] = key + (KEYED_LENGTHS[n] << 16);
            own[0] = key + (1 << 16) + (span == 1 ? u32{stream[starts_[last] + 1]} << 24 : 0);  // three bytes
        }
    }

    // A bucket holds the last places with its key, the newest first.
    template <int HELD>
    void link(const u32* keys, const u32* places, int depth, u16* column) const {
        const int hash_bits = std::clamp(floor_log2(runs_) + 1, 8, MOST_HASH_BITS);
        std::vector<std::array<Int4, HELD / 4>> buckets(Size{1} << hash_bits);
        for (Size entry = 0, end = first_entries_[runs_]; entry < end; ++entry, column += candidates_) {
            Int4 newer = Int4{} + static_cast<i32>(places[entry] + WINDOW);  // so that an empty slot is too far
            const Int4 place = newer;
            Short4 distances[HELD / 4];
            auto& bucket = buckets[keys[entry] * BASE >> (32 - hash_bits)];
            for (int n = 0; n < HELD / 4; ++n) {
                distances[n] = to_shorts((place - bucket[n] < WINDOW) & (place - bucket[n]));
                newer = std::exchange(bucket[n], __builtin_shufflevector(newer, bucket[n], 3, 4, 5, 6));
            }
            for (int n = 0; n < HELD; ++n)
                if (n < depth) column[n] = distances[n / 4][n % 4];
        }
    }

    const std::vector<i32> starts_;
    const Size runs_;
    std::vector<i32> first_entries_;    // of each run
    std::unique_ptr<u16[]> distances_;  // of each entry's candidates
    int candidates_ = 0;
    Size run_ = 0;
};

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
