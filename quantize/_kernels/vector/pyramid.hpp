// An image at each scale of SSIMULACRA2: halved again and again in linear light, then put into XYB.
#pragma once

#include "../kernels.hpp"
#include "simd.hpp"
#include "spaces.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// Works a row at a time, so that no scale is ever whole in linear light.
class PyramidBuilder {
public:
    PyramidBuilder(const Transform& transform, const std::vector<Planes>& scales)
        : convert_(transform),
          scales_(scales),
          stride_(round_up(scales[0].columns + 1, MOST_LANES)),
          light_(scales.size() * 2 * 3 * stride_) {}

    void add_row(const Rgba* pixels, Size y, int page) {
        Ints last{};
        FloatConverter::Triple light{}, color{};
        in_vectors(scales_[0].columns, [&](Size x, auto count) {
            const Ints now = load_some<Ints>(pixels + x, count);
            if (x == 0 || lane_bits(Ints(now != last))) {  // most of a graphic repeats the vector before
                light = light_on_page(last = now, page, convert_.curve);
                if (scales_[0].channels) color = convert_(light);
            }
            for (int c = 0; c < 3; ++c) {
                store(light_row(0, y, c) + x, light[c]);
                if (scales_[0].has(c)) std::memcpy(scales_[0].plane(c)[y] + x, &color[c], count * sizeof(float));
            }
        });
        for (std::size_t scale = 1; scale < scales_.size() && (y % 2 || y + 1 == scales_[scale - 1].rows); ++scale)
            halve(scale, y), y /= 2;
    }

private:
    float* light_row(Size scale, Size y, int channel) { return &light_[((scale * 2 + y % 2) * 3 + channel) * stride_]; }

    // Means of the 2 x 2 blocks that end on row `y` of the scale before. An odd last row or column is repeated.
    void halve(Size scale, Size y) {
        const Planes& out = scales_[scale];
        const Size width = scales_[scale - 1].columns;
        for (int c = 0; c < 3; ++c) {
            float *top = light_row(scale - 1, y & ~1, c), *bottom = light_row(scale - 1, y, c);
            float* __restrict row = light_row(scale, y / 2, c);
            top[width] = top[width - 1], bottom[width] = bottom[width - 1];
            for (Size x = 0, end = out.columns; x < end; ++x)
                row[x] = ((top[2 * x] + bottom[2 * x]) + (top[2 * x + 1] + bottom[2 * x + 1])) / 4;
        }
        if (!out.channels) return;
        in_vectors(out.columns, [&](Size x, auto count) {
            FloatConverter::Triple values;
            for (int c = 0; c < 3; ++c) values[c] = load<Floats>(light_row(scale, y / 2, c) + x);
            values = convert_(values);
            for (int c = 0; c < 3; ++c)
                if (out.has(c)) std::memcpy(out.plane(c)[y / 2] + x, &values[c], count * sizeof(float));
        });
    }

    const FloatConverter convert_;
    const std::vector<Planes>& scales_;
    const Size stride_;
    std::vector<float> light_;  // the last two rows of each scale
};

// The pixels are laid on a grey page first.
inline void build_pyramid(Grid<const Rgba> pixels, const Transform& transform, int page,
                          const std::vector<Planes>& scales) {
    PyramidBuilder builder(transform, scales);
    for (Size y = 0; y < pixels.rows; ++y) builder.add_row(pixels[y], y, page);
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
