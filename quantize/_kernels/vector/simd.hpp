// Vectors of the level's own width. No kernel's result may depend on that width.
#pragma once

#include "../common.hpp"
#include "level.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

constexpr int VECTOR_BYTES = QUANTIZE_AVX2 ? 32 : 16;
constexpr int LANES = VECTOR_BYTES / 4;
constexpr int DOUBLE_LANES = VECTOR_BYTES / 8;
constexpr int MOST_LANES = 8;  // arrays are padded to this

using Doubles = double __attribute__((vector_size(VECTOR_BYTES)));
using Floats = float __attribute__((vector_size(VECTOR_BYTES)));
using Longs = i64 __attribute__((vector_size(VECTOR_BYTES)));
using Ints = i32 __attribute__((vector_size(VECTOR_BYTES)));
using Naturals = u32 __attribute__((vector_size(VECTOR_BYTES)));
using Shorts = i16 __attribute__((vector_size(VECTOR_BYTES)));
using Float4 = float __attribute__((vector_size(16)));
using Int4 = i32 __attribute__((vector_size(16)));
using Short8 = i16 __attribute__((vector_size(16)));
using Short4 = i16 __attribute__((vector_size(8)));

template <class Vector>
inline Vector load(const void* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
}

template <class Vector>
inline void store(void* to, Vector vector) {
    std::memcpy(to, &vector, sizeof vector);
}

template <class Vector>
inline Vector lesser(Vector a, Vector b) {
    return a < b ? a : b;
}

template <class Vector>
inline Vector greater(Vector a, Vector b) {
    return a > b ? a : b;
}

inline Size round_up(Size value, Size step) { return (value + step - 1) / step * step; }
inline Ints to_ints(Floats values) { return __builtin_convertvector(values, Ints); }
inline Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }
inline Shorts repeat(Short4 values) { return Shorts(Longs{} + load<i64>(&values)); }

#if QUANTIZE_AVX2

constexpr Ints LANE_NUMBERS = {0, 1, 2, 3, 4, 5, 6, 7};

inline Int4 to_ints(Short4 a) { return Int4(_mm_cvtepi16_epi32(_mm_cvtsi64_si128(i64(a)))); }
inline Short4 to_shorts(Int4 a) { return Short4(_mm_cvtsi128_si64(_mm_packs_epi32(__m128i(a), __m128i(a)))); }
inline Short8 from_bytes(u32 a) { return Short8(_mm_cvtepu8_epi16(_mm_cvtsi32_si128(a))); }
inline u32 to_bytes(Short8 a) { return _mm_cvtsi128_si32(_mm_packus_epi16(__m128i(a), __m128i(a))); }

// The sum of the squares of each neighbouring pair.
inline Ints pair_squares(Shorts a) { return Ints(_mm256_madd_epi16(__m256i(a), __m256i(a))); }
// a * b / 32768, rounded.
inline Shorts scaled(Shorts a, Shorts b) { return Shorts(_mm256_mulhrs_epi16(__m256i(a), __m256i(b))); }
inline Short8 scaled(Short8 a, Short8 b) { return Short8(_mm_mulhrs_epi16(__m128i(a), __m128i(b))); }

// A bit for each lane where a comparison held. Which integer type its lanes have differs between platforms.
template <class Mask>
inline u32 lane_bits(Mask mask) {
    if constexpr (sizeof mask[0] == 4) return _mm256_movemask_ps(__m256(mask));
    else return _mm256_movemask_pd(__m256d(mask));
}

inline std::array<Ints, 2> interleave(Ints a, Ints b) {
    return {__builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11),
            __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15)};
}

// These work on each 128-bit block by itself, which is what the processor is quick at.
inline Longs interleave_low(Longs a, Longs b) { return __builtin_shufflevector(a, b, 0, 4, 2, 6); }
inline Longs interleave_high(Longs a, Longs b) { return __builtin_shufflevector(a, b, 1, 5, 3, 7); }
inline Ints evens(Ints a, Ints b) { return Ints(_mm256_shuffle_ps(__m256(a), __m256(b), 0x88)); }
inline Ints odds(Ints a, Ints b) { return Ints(_mm256_shuffle_ps(__m256(a), __m256(b), 0xDD)); }

// Each lane plus all before it.
inline Ints running_sums(Ints a) {
    a += Ints(_mm256_slli_si256(__m256i(a), 4)), a += Ints(_mm256_slli_si256(__m256i(a), 8));
    return a + __builtin_shufflevector(Ints{}, a, 0, 0, 0, 0, 11, 11, 11, 11);
}

inline Floats gather(const float* table, Ints indices) { return _mm256_i32gather_ps(table, __m256i(indices), 4); }

// One block from every fourth source.
inline Longs load_blocks(const Short4* const* sources, Size at) {
    return Longs(_mm256_set_m128i(load<__m128i>(sources[4] + at), load<__m128i>(sources[0] + at)));
}

inline void swap_middle_blocks(Shorts& a, Shorts& b) {
    const Shorts first = Shorts(_mm256_permute2x128_si256(__m256i(a), __m256i(b), 0x20));
    b = Shorts(_mm256_permute2x128_si256(__m256i(a), __m256i(b), 0x31)), a = first;
}

#else

constexpr Ints LANE_NUMBERS = {0, 1, 2, 3};

inline Int4 to_ints(Short4 a) { return __builtin_convertvector(a, Int4); }
inline Short4 to_shorts(Int4 a) { return __builtin_convertvector(a, Short4); }

using Byte8 = u8 __attribute__((vector_size(8)));
inline Short8 from_bytes(u32 a) { return __builtin_convertvector(Byte8(u64{a}), Short8); }
inline u32 to_bytes(Short8 a) { return u64(__builtin_convertvector(a, Byte8)); }

inline Ints pair_squares(Shorts a) {
    const Ints high = Ints(a) >> 16, low = Ints(Naturals(a) << 16) >> 16;
    return high * high + low * low;
}

inline Shorts scaled(Shorts a, Shorts b) {
    using Wide = i32 __attribute__((vector_size(2 * VECTOR_BYTES)));
    const Wide product = __builtin_convertvector(a, Wide) * __builtin_convertvector(b, Wide);
    return __builtin_convertvector((product + 16384) >> 15, Shorts);
}

template <class Mask>
inline u32 lane_bits(Mask mask) {
    if constexpr (sizeof mask[0] == 4) return (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8);
    else return (mask[0] & 1) | (mask[1] & 2);
}

inline Longs interleave_low(Longs a, Longs b) { return __builtin_shufflevector(a, b, 0, 2); }
inline Longs interleave_high(Longs a, Longs b) { return __builtin_shufflevector(a, b, 1, 3); }
inline Ints evens(Ints a, Ints b) { return __builtin_shufflevector(a, b, 0, 2, 4, 6); }
inline Ints odds(Ints a, Ints b) { return __builtin_shufflevector(a, b, 1, 3, 5, 7); }
inline Longs load_blocks(const Short4* const* sources, Size at) { return load<Longs>(sources[0] + at); }
inline Floats gather(const float* table, Ints at) {
    return Floats{table[at[0]], table[at[1]], table[at[2]], table[at[3]]};
}
inline void swap_middle_blocks(Shorts&, Shorts&) {}

inline Ints running_sums(Ints a) {
    a += __builtin_shufflevector(Ints{}, a, 0, 4, 5, 6);
    return a + __builtin_shufflevector(Ints{}, a, 0, 0, 4, 5);
}

inline std::array<Ints, 2> interleave(Ints a, Ints b) {
    return {__builtin_shufflevector(a, b, 0, 4, 1, 5), __builtin_shufflevector(a, b, 2, 6, 3, 7)};
}

#endif

inline Float4 widen(Short4 a) { return __builtin_convertvector(to_ints(a), Float4); }
inline Short4 narrow(Float4 a) { return to_shorts(__builtin_convertvector(a, Int4)); }
inline Ints add_pairs(Ints a, Ints b) { return evens(a, b) + odds(a, b); }
inline Short8 join(Short4 a, Short4 b) { return __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7); }
inline Short4 scaled(Short4 a, Short4 b) {
    const Short8 product = scaled(__builtin_shufflevector(a, a, 0, 1, 2, 3, -1, -1, -1, -1),
                                  __builtin_shufflevector(b, b, 0, 1, 2, 3, -1, -1, -1, -1));
    return __builtin_shufflevector(product, product, 0, 1, 2, 3);
}
inline Ints or_pairs(Ints a, Ints b) { return evens(a, b) | odds(a, b); }

template <class Vector>
inline auto least_lane(Vector a) {
    using Quad = std::conditional_t<std::is_same_v<Vector, Floats>, Float4, Int4>;
    const auto blocks = load<std::array<Quad, LANES / 4>>(&a);
    Quad least = lesser(blocks.front(), blocks.back());
    least = lesser(least, __builtin_shufflevector(least, least, 2, 3, 0, 1));
    return lesser(least, __builtin_shufflevector(least, least, 1, 0, 3, 2))[0];
}

// Lane n is the least lane of `vectors[n]`.
inline Ints least_of_each(const Ints* vectors) {
    auto fold = [](Ints a, Ints b) { return lesser(evens(a, b), odds(a, b)); };
    auto fold_four = [&](const Ints* four) { return Shorts(fold(fold(four[0], four[1]), fold(four[2], four[3]))); };
    Shorts first = fold_four(vectors), last = fold_four(vectors + LANES - 4);
    swap_middle_blocks(first, last);
    return lesser(Ints(first), Ints(last));
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
