// The squared difference in 8-bit RGB between pixels and the palette entries written for them.
#pragma once

#include "../common.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// With alpha, the mean of the differences on a black page and on a white one.
inline double squared_error_on_pages(Rgba a, Rgba b) {
    double total = 0;
    for (int on_black : {a.r * a.a - b.r * b.a, a.g * a.a - b.g * b.a, a.b * a.a - b.b * b.a}) {
        const double black = on_black, white = on_black - 255 * (a.a - b.a);
        total += black * black + white * white;
    }
    return total / (2 * 255 * 255);
}

inline double squared_error(const Rgba* pixels, const u8* indices, Size count, const std::array<Rgba, 256>& palette) {
    constexpr Size BLOCK = 1024;  // few enough that a block's sum fits 32 bits
    double total = 0;
    for (Size first = 0; first < count; first += BLOCK) {
        const Size length = std::min(BLOCK, count - first);
        Rgba written[BLOCK];
        for (Size i = 0; i < length; ++i) written[i] = palette[indices[first + i]];
        u32 sum = 0, shared = ~0u;
        for (Size i = 0; i < length; ++i) {
            const u32 a = load<u32>(pixels + first + i), b = load<u32>(written + i);
            shared &= a & b;
            for (int shift = 0; shift < 24; shift += 8) {
                const int difference = static_cast<int>(a >> shift & 255) - static_cast<int>(b >> shift & 255);
                sum += difference * difference;
            }
        }
        if (shared >> 24 == 255) total += sum;
        else
            for (Size i = 0; i < length; ++i) total += squared_error_on_pages(pixels[first + i], written[i]);
    }
    return total;
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
