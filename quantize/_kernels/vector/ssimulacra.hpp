// One scale of one channel of SSIMULACRA2: its three error maps, summed as they are and to the fourth power.
#pragma once

#include "../kernels.hpp"
#include "simd.hpp"
#include "spaces.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

class ErrorMaps {
public:
    ErrorMaps(Grid<const float> original, Grid<const float> copy, const Blur& blur)
        : original_(original),
          copy_(copy),
          blur_(blur),
          stride_(round_up(original.columns, MOST_LANES)),
          line_(MOMENTS * (stride_ + 2 * BLUR_REACH)),
          across_(SPAN * MOMENTS * stride_),
          waves_(2 * WAVES * MOMENTS * stride_) {}

    std::array<double, 6> sum(Size first, Size last, float stabiliser) {
        std::array<double, 6> totals{};
        std::vector<float> maps(3 * stride_), own(2 * stride_), blurred(MOMENTS * stride_);
        const Size width = original_.columns;
        for (Size y = first - 2 * BLUR_REACH; y < last; ++y) {
            blur_across(y + BLUR_REACH);
            blur_down(y, blurred.data());
            if (y < first) continue;
            std::copy_n(original_[y], width, own.data());
            std::copy_n(copy_[y], width, own.data() + stride_);
            for (Size x = 0; x < stride_; x += LANES) {
                auto moment = [&](int m) { return load<Floats>(&blurred[m * stride_ + x]); };
                const Floats mean_a = moment(0), mean_b = moment(1), squares = moment(2), products = moment(3);
                const Floats alike = 2 * (products - mean_a * mean_b) + stabiliser;
                const Floats spread = squares - (mean_a * mean_a + mean_b * mean_b) + stabiliser;
                const Floats ssim = (1 - (mean_a - mean_b) * (mean_a - mean_b)) * alike / spread;
                store(&maps[x], greater(1 - ssim, Floats{}));
                const Floats edge_a = load<Floats>(&own[x]) - mean_a, edge_b = load<Floats>(&own[stride_ + x]) - mean_b;
                const Floats change = (1 + greater(edge_b, -edge_b)) / (1 + greater(edge_a, -edge_a)) - 1;
                store(&maps[stride_ + x], greater(change, Floats{}));
                store(&maps[2 * stride_ + x], greater(-change, Floats{}));
            }
            for (int map = 0; map < 3; ++map) {
                float* values = &maps[map * stride_];
                std::fill(values + width, values + stride_, 0.f);
                Float4 plain{}, fourth{};
                for (Size x = 0; x < stride_; x += 4) {
                    const Float4 value = load<Float4>(values + x), square = value * value;
                    plain += value, fourth += square * square;
                }
                for (int lane = 0; lane < 4; ++lane) totals[map] += plain[lane], totals[3 + map] += fourth[lane];
            }
        }
        return totals;
    }

private:
    static constexpr int SPAN = 2 * BLUR_REACH + 3, WAVES = 3;
    static constexpr int MOMENTS = 4;  // a, b, a^2 + b^2, a b

    float* ring_row(Size y) { return &across_[(y + 2 * SPAN) % SPAN * MOMENTS * stride_]; }

    // Beyond the edges the planes are 0, as in the reference program.
    void blur_across(Size y) {
        float* out = ring_row(y);
        if (y < 0 || y >= original_.rows) return std::fill(out, out + MOMENTS * stride_, 0.f);
        const Size length = stride_ + 2 * BLUR_REACH, width = original_.columns;
        float* line = &line_[BLUR_REACH];
        const float *a = original_[y], *b = copy_[y];
        std::copy_n(a, width, line);
        std::copy_n(b, width, line + length);
        for (Size x = 0; x < width; ++x) line[2 * length + x] = a[x] * a[x] + b[x] * b[x];
        for (Size x = 0; x < width; ++x) line[3 * length + x] = a[x] * b[x];
        for (int m = 0; m < MOMENTS; ++m)
            for (Size x = 0; x < stride_; x += LANES) {
                const float* centre = line + m * length + x;
                Floats total = load<Floats>(centre) * blur_.taps[0];
                for (int n = 1; n <= BLUR_REACH; ++n)
                    total += (load<Floats>(centre - n) + load<Floats>(centre + n)) * blur_.taps[n];
                store(out + m * stride_ + x, total);
            }
    }

    // The same blur as three cosines, each a recurrence (Charalampidis, 2016). That is how the metric is
    // defined, and the recurrence's rounding is worth half a point on scores above 90.
    void blur_down(Size y, float* out) {
        const Size size = MOMENTS * stride_;
        const float *entering = ring_row(y + BLUR_REACH), *leaving = ring_row(y - BLUR_REACH - 2);
        float *last = &waves_[(y & 1) * WAVES * size], *before = &waves_[(~y & 1) * WAVES * size];
        for (Size x = 0; x < size; x += LANES) {
            const Floats input = load<Floats>(entering + x) + load<Floats>(leaving + x);
            Floats total{};
            for (int wave = 0; wave < WAVES; ++wave) {
                const Size at = wave * size + x;
                const Floats now = load<Floats>(last + at);
                const Floats next =
                    now + ((now - load<Floats>(before + at)) + (input * blur_.gains[wave] - now * blur_.turns[wave]));
                store(before + at, next);
                total += next;
            }
            store(out + x, total);
        }
    }

    Grid<const float> original_, copy_;
    Blur blur_;
    Size stride_;
    std::vector<float> line_, across_, waves_;
};

inline std::array<double, 6> sum_errors(Grid<const float> original, Grid<const float> copy, Size first, Size last,
                                        const Blur& blur, float stabiliser) {
    return ErrorMaps(original, copy, blur).sum(first, last, stabiliser);
}

// Pixels laid on a grey page, as three planes of linear light.
inline void to_light(const Rgba* pixels, Size total, const Transform& transform, int page, float* planes) {
    const FloatConverter convert(transform);
    in_vectors(total, [&](Size first, auto count) {
        const auto light = light_on_page(load_some<Ints>(pixels + first, count), page, convert.curve);
        for (int c = 0; c < 3; ++c) std::memcpy(planes + c * total + first, &light[c], count * sizeof(float));
    });
}

inline void transform_planes(const float* planes, Size total, const Transform& transform, float* out) {
    const FloatConverter convert(transform);
    in_vectors(total, [&](Size first, auto count) {
        FloatConverter::Triple values;
        for (int c = 0; c < 3; ++c) values[c] = load_some<Floats>(planes + c * total + first, count);
        values = convert(values);
        for (int c = 0; c < 3; ++c) std::memcpy(out + c * total + first, &values[c], count * sizeof(float));
    });
}

// Means of 2 x 2 blocks; an odd last row or column is repeated.
inline void halve(Grid<const float> plane, Grid<float> out) {
    for (Size y = 0; y < out.rows; ++y) {
        const float *top = plane[2 * y], *bottom = plane[std::min(2 * y + 1, plane.rows - 1)];
        float* row = out[y];
        const Size pairs = plane.columns / 2;
        for (Size x = 0; x < pairs; ++x)
            row[x] = ((top[2 * x] + bottom[2 * x]) + (top[2 * x + 1] + bottom[2 * x + 1])) / 4;
        if (pairs < out.columns) row[pairs] = (top[2 * pairs] + bottom[2 * pairs]) / 2;
    }
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
