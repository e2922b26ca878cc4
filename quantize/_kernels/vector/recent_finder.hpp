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
        for (; next_ + BATCH + KEY_BYTES - 1 <= at; next_ += BATCH) {
            if (load<u64>(shown_ + next_) == load<u64>(shown_ + next_ + 1)) continue;
            for (u32 place = next_; place < next_ + BATCH; ++place) {
                const u32 bytes = load<u32>(shown_ + place), is_run = u16(bytes ^ bytes >> 8) == 0;
                earlier_[place % WINDOW] = std::exchange(heads_[key(bytes) | is_run << HASH_BITS], place);
            }
        }
        u16 place = heads_[key(load<u32>(wanted))];
        for (int tries = 1; tries <= depth_; ++tries, place = earlier_[place % WINDOW]) {
            visit(place ? u16(at - place) : 0);
            if (tries % 8 == 0 && (!place || u16(at - place) > WINDOW)) break;
        }
    }

private:
    static constexpr int KEY_BYTES = 3, HASH_BITS = 13, BATCH = 4;

    static u32 key(u32 bytes) { return (bytes << 8) * 0x9E3779B1u >> (32 - HASH_BITS); }

    const u8* const shown_;
    const int depth_;
    // The low bits of places, where 0 stands for none. Runs go to the second half of the heads, which is not read.
    std::vector<u16> heads_ = std::vector<u16>(2 << HASH_BITS), earlier_ = std::vector<u16>(WINDOW);
    u32 next_ = 0;
};

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
