// One scale of one channel of SSIMULACRA2: its three error maps, summed over square tiles, as they are
// and to the fourth power.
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

    // `out` has a row for each sum, which holds the tiles of rows [first, last) in reading order.
    void sum(Size first, Size last, Size tile, float stabiliser, Grid<float> out) {
        std::vector<float> blurred(MOMENTS * stride_), columns(ERROR_SUMS * stride_);
        for (Size y = first - 2 * BLUR_REACH, done = 0; y < last; ++y) {
            blur_across(y + BLUR_REACH);
            blur_down(y, blurred.data());
            if (y < first) continue;
            add_row(y, blurred.data(), stabiliser, columns.data());
            if ((y + 1 - first) % tile && y + 1 < last) continue;
            for (Size left = 0; left < original_.columns; left += tile, ++done)
                for (int n = 0; n < ERROR_SUMS; ++n) {
                    const float* sums = &columns[n * stride_];
                    out[n][done] = std::accumulate(sums + left, sums + std::min(left + tile, original_.columns), 0.f);
                }
            std::fill(columns.begin(), columns.end(), 0.f);
        }
    }

private:
    static constexpr int SPAN = 2 * BLUR_REACH + 3, WAVES = 3;
    static constexpr int MOMENTS = 4;  // a, b, a^2 + b^2, a b

    float* ring_row(Size y) { return &across_[(y + 2 * SPAN) % SPAN * MOMENTS * stride_]; }

    // Adds the SSIM error, the edges added and the edges lost to each column's sums.
    void add_row(Size y, const float* blurred, float stabiliser, float* columns) const {
        const float *a = original_[y], *b = copy_[y];
        in_vectors(original_.columns, [&, stride = stride_](Size x, auto count) {
            auto moment = [&](int m) { return load<Floats>(blurred + m * stride + x); };
            const Floats mean_a = moment(0), mean_b = moment(1), squares = moment(2), products = moment(3);
            const Floats alike = 2 * (products - mean_a * mean_b) + stabiliser;
            const Floats spread = squares - (mean_a * mean_a + mean_b * mean_b) + stabiliser;
            const Floats ssim = (1 - (mean_a - mean_b) * (mean_a - mean_b)) * alike / spread;
            const Floats edge_a = load_some<Floats>(a + x, count) - mean_a;
            const Floats edge_b = load_some<Floats>(b + x, count) - mean_b;
            const Floats change = (1 + greater(edge_b, -edge_b)) / (1 + greater(edge_a, -edge_a)) - 1;
            const Floats errors[3] = {1 - ssim, change, -change};
            for (int map = 0; map < 3; ++map) {
                // Less is nothing, and its fourth power would be a slow subnormal number.
                const Floats error = errors[map] > 1e-9f ? errors[map] : Floats{}, square = error * error;
                float *plain = columns + map * stride + x, *fourth = plain + 3 * stride;
                store(plain, load<Floats>(plain) + error), store(fourth, load<Floats>(fourth) + square * square);
            }
        });
    }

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

inline void sum_errors(Grid<const float> original, Grid<const float> copy, Size first, Size last, Size tile,
                       const Blur& blur, float stabiliser, Grid<float> out) {
    ErrorMaps(original, copy, blur).sum(first, last, tile, stabiliser, out);
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
