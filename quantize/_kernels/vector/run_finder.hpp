// Hash chains over a stream's runs of equal bytes, not over its bytes, which in a graphic are mostly alike.
// A place's key is what is left of its run and the next few runs. So a chain holds only places whose run
// ends at the same offset, and a flat area of any size takes a few entries.
#pragma once

#include "../kernels.hpp"
#include "level.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// Where each run starts, and then the stream's size.
inline std::vector<i32> run_starts(const u8* stream, Size size) {
    std::vector<i32> starts{0};
    for (Size at = 1; at < size; ++at) {
        while (at + 8 < size && !std::memcmp(stream + at, stream + at - 1, 8)) at += 8;
        if (stream[at] != stream[at - 1]) starts.push_back(at);
    }
    starts.push_back(size);
    return starts;
}

class RunFinder {
public:
    RunFinder(const u8* stream, Size size, const RunSearch& search)
        : stream_(stream),
          starts_(run_starts(stream, size)),
          runs_(starts_.size() - 1),
          hash_bits_(std::clamp(floor_log2(runs_) + 1, 8, MOST_HASH_BITS)),
          prefixes_(runs_ + 1) {
        for (Size run = 0; run < runs_; ++run)
            prefixes_[run + 1] = prefixes_[run] * BASE + (stream[starts_[run]] + 1 + (length_of(run) << 9));
        for (const auto& [span, depth] : search) {
            u32 power = 1;
            for (int n = 1; n < span; ++n) power *= BASE;
            chains_.push_back({span, depth, power, std::vector<i32>(Size{1} << hash_bits_), {{-2 * WINDOW, 0}}});
            chains_.back().entries.reserve(2 * runs_);
        }
    }

    const std::vector<i32>& starts() const { return starts_; }

    // Calls `visit` with the distances of earlier places like `at`, which only ever grows.
    template <class Visit>
    void find(Size at, Visit visit) {
        add_before(at);
        Size run = run_;
        while (starts_[run] > at) --run;
        const i32 left = keyed_length(starts_[run + 1] - at), place = starts_[run + 1] - left;
        const i32 earliest = place - std::min<Size>(at, WINDOW);
        for (const Chain& chain : chains_) {
            const Entry* entry = &chain.entries[chain.heads[key(chain, run, left)]];
            for (int tries = chain.depth; tries && entry->place >= earliest; --tries) {
                visit(place - entry->place);
                entry = &chain.entries[entry->earlier];
            }
        }
    }

private:
    static constexpr int MOST_HASH_BITS = 12;  // few runs fit the window, and a larger table misses the cache
    static constexpr u32 BASE = 0x9E3779B1;

    struct Entry {
        i32 place, earlier;
    };
    struct Chain {
        int span, depth;
        u32 power;
        std::vector<i32> heads;
        std::vector<Entry> entries;  // the first stands for none
    };

    u32 length_of(Size run) const { return starts_[run + 1] - starts_[run]; }

    // Of a long run, only the places that lie a power of two before its end have keys.
    static i32 keyed_length(i32 left) { return left < 4 ? left : 1 << floor_log2(std::min(left, 128)); }

    u32 key(const Chain& chain, Size run, i32 left) const {
        const Size last = std::min<Size>(run + chain.span, runs_ - 1);
        const u32 between = last > run ? prefixes_[last] - prefixes_[run + 1] * chain.power : 0;
        u32 ends = stream_[starts_[run]] | stream_[starts_[last]] << 8 | left << 16;
        if (chain.span == 1 && left == 1 && last + 1 < runs_) ends |= stream_[starts_[last] + 1] << 24;  // three bytes
        return (between * 0x85EBCA6Bu + ends) * BASE >> (32 - hash_bits_);
    }

    void add_before(Size at) {
        while (next_ < at) {
            while (starts_[run_ + 1] <= next_) ++run_;
            const i32 end = starts_[run_ + 1], left = keyed_length(end - next_);
            if ((next_ = end - left) >= at) break;
            for (Chain& chain : chains_) {
                i32& head = chain.heads[key(chain, run_, left)];
                chain.entries.push_back({next_, head});
                head = chain.entries.size() - 1;
            }
            ++next_;
        }
        while (starts_[run_ + 1] <= at) ++run_;
    }

    const u8* const stream_;
    const std::vector<i32> starts_;
    const Size runs_;
    const int hash_bits_;
    std::vector<u32> prefixes_;  // a rolling hash of the runs before each
    std::vector<Chain> chains_;
    Size run_ = 0;
    i32 next_ = 0;  // the first place that has not been considered for the chains
};

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
