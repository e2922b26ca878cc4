// From 8-bit colours to a colour space's coordinates: a curve, a matrix, a cube root, a matrix.
#pragma once

#include "../kernels.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// About 1 / cbrt(x): the exponent negated and divided by three.
inline Floats first_guess(Floats x) { return Floats(0x54A21D2A - to_ints(to_floats(Ints(x)) * (1.f / 3))); }

inline Doubles first_guess(Doubles x) {
    Floats narrowed{};
    for (int lane = 0; lane < DOUBLE_LANES; ++lane) narrowed[lane] = x[lane];
    narrowed = first_guess(narrowed);
    for (int lane = 0; lane < DOUBLE_LANES; ++lane) x[lane] = narrowed[lane];
    return x;
}

// A Transform's arithmetic after the curve, on three vectors of coordinates.
template <class Real, class Vector>
class Converter {
public:
    using Triple = std::array<Vector, 3>;

    explicit Converter(const Transform& transform)
        : rooted_(transform.rooted), toe_(transform.toe), slope_(transform.toe_slope), base_(transform.toe_base) {
        std::copy_n(transform.curve.begin(), 256, curve);
        for (int row = 0; row < 3; ++row) {
            std::copy_n(transform.before[row].begin(), 4, before_[row]);
            std::copy_n(transform.after[row].begin(), 4, after_[row]);
        }
    }

    __attribute__((always_inline)) Triple operator()(Triple values) const {
        if (rooted_) {
            values = times(before_, values);
            for (Vector& value : values) value = value > toe_ ? cube_root(value) : value * slope_ + base_;
        }
        return times(after_, values);
    }

    Real curve[256];

private:
    // Newton's method on 1 / cbrt(x), which needs no division. libm's result differs between machines.
    static Vector cube_root(Vector x) {
        Vector y = first_guess(x);
        for (int step = 0; step < (sizeof(Real) == 4 ? 2 : 4); ++step)
            y *= Real(4) / 3 - (x * (Real(1) / 3) * y) * (y * y);
        return x * y * y;
    }

    static Triple times(const Real (&m)[3][4], const Triple& v) {
        Triple out;
        for (int row = 0; row < 3; ++row)
            out[row] = (m[row][0] * v[0] + m[row][1] * v[1]) + (m[row][2] * v[2] + m[row][3]);
        return out;
    }

    bool rooted_;
    Real toe_, slope_, base_, before_[3][4], after_[3][4];
};

using FloatConverter = Converter<float, Floats>;

// Calls `step(first, count)` on each vector's worth, with a constant count for all but the last.
template <class Step>
inline void in_vectors(Size total, Step step) {
    Size first = 0;
    for (; first + LANES <= total; first += LANES) step(first, std::integral_constant<Size, LANES>{});
    if (first < total) step(first, total - first);
}

template <class Vector>
inline Vector load_some(const void* from, Size lanes) {
    Vector vector{};
    std::memcpy(&vector, from, lanes * 4);
    return vector;
}

// Pixels laid on a grey page, blending 8-bit values as browsers do, and put through the curve.
__attribute__((always_inline)) inline FloatConverter::Triple light_on_page(Ints pixels, int page, const float* curve) {
    const Ints alpha = pixels >> 24 & 255;
    const bool blends = lane_bits(alpha < 255);
    auto light = [&](Ints level) {
        return gather(curve, blends ? (level * alpha + page * (255 - alpha) + 127) / 255 : level);
    };
    return {light(pixels & 255), light(pixels >> 8 & 255), light(pixels >> 16 & 255)};
}

inline void to_vectors(const Rgba* colors, const Transform& transform, Grid<double> out) {
    const Converter<double, Doubles> convert(transform);
    for (Size first = 0; first < out.rows; first += DOUBLE_LANES) {
        std::array<Doubles, 3> values{};
        for (int lane = 0; lane < DOUBLE_LANES; ++lane) {
            const Rgba color = colors[std::min(first + lane, out.rows - 1)];
            values[0][lane] = convert.curve[color.r], values[1][lane] = convert.curve[color.g],
            values[2][lane] = convert.curve[color.b];
        }
        values = convert(values);
        for (int lane = 0; lane < DOUBLE_LANES; ++lane)
            for (int c = 0; c < 3; ++c) out[std::min(first + lane, out.rows - 1)][c] = values[c][lane];
    }
}

// A translucent colour is laid on a dark and on a light page. It becomes the mean of the two, with
// their difference in lightness as the fourth coordinate, scaled so that an error in a shadow, which
// shows on the light page alone, counts in full.
inline void to_fixed_point(const Rgba* colors, Size total, const Transform& transform, std::array<int, 2> pages,
                           FixedPointColor* out) {
    const FloatConverter convert(transform);
    constexpr float HALF_ROOT_THREE = 0.866f;
    auto rounded = [](Floats value) { return Naturals(to_ints(value + 32768.5f) - 32768); };
    in_vectors(total, [&](Size first, auto count) {
        const Ints pixels = load_some<Ints>(colors + first, count), translucent = (pixels >> 24 & 255) < 255;
        if (first && !lane_bits(pixels != load<Ints>(colors + first - LANES))) {  // a flat area
            std::memcpy(out + first, out + first - LANES, count * sizeof(FixedPointColor));
            return;
        }
        auto color = convert(light_on_page(pixels, pages[0], convert.curve));
        Naturals through{};
        if (lane_bits(translucent)) {
            const auto light = convert(light_on_page(pixels, pages[1], convert.curve));
            through = Naturals(greater(Ints(rounded((light[0] - color[0]) * HALF_ROOT_THREE)), -translucent));
            for (int c = 0; c < 3; ++c) color[c] = (color[c] + light[c]) / 2;
        }
        const Ints front = Ints((rounded(color[0]) & 0xFFFF) | rounded(color[1]) << 16);
        const Ints back = Ints((rounded(color[2]) & 0xFFFF) | through << 16);
        const std::array<Ints, 2> packed = interleave(front, back);
        std::memcpy(out + first, &packed, count * sizeof(FixedPointColor));
    });
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
