// Hash chains over each three bytes that a stream shows, for the short matches that RunFinder passes over.
#pragma once

#include "../kernels.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

class RecentFinder {
public:
    // A key is only a hint, so it does no harm if `shown` changes under it later.
    RecentFinder(const u8* shown, int depth) : shown_(shown), depth_(depth) {}

    // Calls `visit` with the distances of places before `at` that may show the bytes `wanted`.
    template <class Visit>
    void find(Size at, const u8* wanted, Visit visit) {
        if (!depth_) return;
        for (; next_ + KEY_BYTES <= at; ++next_) {
            const u8* bytes = shown_ + next_;
            if (bytes[0] != bytes[1] || bytes[0] != bytes[2])
                earlier_[next_ % WINDOW] = std::exchange(heads_[key(bytes)], next_);
            else
                while (next_ + 16 < at && load<u64>(bytes) == load<u64>(bytes + 2)) next_ += 7, bytes += 7;
        }
        i32 place = heads_[key(wanted)];
        for (int tries = depth_; tries && place && at - place < WINDOW; --tries, place = earlier_[place % WINDOW])
            visit(at - place);
    }

private:
    static constexpr int KEY_BYTES = 3, HASH_BITS = 13;

    static u32 key(const u8* bytes) { return (load<u32>(bytes) << 8) * 0x9E3779B1u >> (32 - HASH_BITS); }

    const u8* const shown_;
    const int depth_;
    std::vector<i32> heads_ = std::vector<i32>(1 << HASH_BITS);  // 0 stands for none
    std::unique_ptr<i32[]> earlier_{new i32[WINDOW]};
    i32 next_ = 0;
};

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
