// Undoes PNG's row filters for 8-bit RGB and RGBA, straight into RGBA pixels.
#pragma once

#include "../common.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// Of the three, the one nearest to left + above - corner. That is the corner only if it lies between the
// other two, so two comparisons settle it.
inline Short8 paeth(Short8 left, Short8 above, Short8 corner) {
    const Short8 pivot = (3 * corner - above) - left, low = lesser(left, above), high = greater(left, above);
    return pivot > low ? (high > pivot ? corner : low) : high;
}

template <int CHANNELS, class Predict>
void unfilter_row(const u8* stored, const Rgba* above, Rgba* out, Size width, Predict predict) {
    constexpr u32 OPAQUE = CHANNELS == 3 ? 0xFF000000 : 0;
    Short8 left{}, corner{};
    auto restore = [&](Size x, u32 bytes) {
        const Short8 up = from_bytes(load<u32>(above + x));
        left = (from_bytes(bytes) + predict(left, up, corner)) & 255, corner = up;
        store(out + x, to_bytes(left) | OPAQUE);
    };
    for (Size x = 0; x + 1 < width; ++x) restore(x, load<u32>(stored + x * CHANNELS));
    u32 last = 0;  // read apart, since four bytes from there may pass the end
    std::memcpy(&last, stored + (width - 1) * CHANNELS, CHANNELS);
    restore(width - 1, last);
}

template <int CHANNELS>
bool unfilter_rows(Grid<const u8> rows, Grid<Rgba> out) {
    const std::vector<Rgba> nothing(out.columns);
    for (Size y = 0; y < out.rows; ++y) {
        auto run = [&](auto predict) {
            unfilter_row<CHANNELS>(rows[y] + 1, y ? out[y - 1] : nothing.data(), out[y], out.columns, predict);
        };
        switch (rows[y][0]) {
            case 0: run([](Short8, Short8, Short8) { return Short8{}; }); break;
            case 1: run([](Short8 left, Short8, Short8) { return left; }); break;
            case 2: run([](Short8, Short8 above, Short8) { return above; }); break;
            case 3: run([](Short8 left, Short8 above, Short8) { return (left + above) >> 1; }); break;
            case 4: run([](Short8 left, Short8 above, Short8 corner) { return paeth(left, above, corner); }); break;
            default: return false;
        }
    }
    return true;
}

// Returns false at a filter type that does not exist.
inline bool unfilter(Grid<const u8> rows, Grid<Rgba> out) {
    return rows.columns == 1 + 3 * out.columns ? unfilter_rows<3>(rows, out) : unfilter_rows<4>(rows, out);
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
