// The plain types and standard headers that kernels share.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace quantize {

using u8 = std::uint8_t;
using i16 = std::int16_t;
using u16 = std::uint16_t;
using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using u64 = std::uint64_t;
using Size = std::ptrdiff_t;

// A row-major table that someone else owns.
template <class T>
struct Grid {
    T* data;
    Size rows, columns;
    T* operator[](Size row) const { return data + row * columns; }
    Size size() const { return rows * columns; }
};

struct Rgba {
    u8 r, g, b, a;
};

// A colour as the remappers see it: lightness, two of chroma, and how much of the page shows through
// (0 exactly when opaque).
struct FixedPointColor {
    i16 c[4];
};

template <class To, class From>
inline To bits_of(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

inline u32 word(Rgba color) { return bits_of<u32>(color); }

constexpr u64 GOLDEN = 0x9E3779B97F4A7C15u;  // for Fibonacci hashing

inline int floor_log2(u32 value) { return 31 - __builtin_clz(value); }

// Within 0.01, and the same on every machine.
inline float rough_log2(float value) {
    const u32 bits = bits_of<u32>(value);
    const float fraction = (bits & 0x7FFFFF) * (1.f / (1 << 23));
    return static_cast<int>(bits >> 23) - 127 + fraction * (1.3466f - 0.3466f * fraction);
}

}  // namespace quantize
