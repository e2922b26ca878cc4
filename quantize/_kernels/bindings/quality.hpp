// Comparing two images.
#pragma once

#include "arrays.hpp"

namespace quantize::bindings {

inline void bind_quality(nb::module_& m) {
    using Plane = Array<const float, -1, -1>;
    nb::class_<Blur>(m, "Blur").def(
        nb::init<std::array<float, BLUR_REACH + 1>, std::array<float, 3>, std::array<float, 3>>());

    expose(
        m, "squared_error", +[](Colors pixels, Array<const u8, -1> indices, Colors palette) {
            require(indices.size() == pixels.shape(0) && palette.shape(0) <= 256);
            std::array<Rgba, 256> table{};
            std::copy_n(rgba(palette), palette.shape(0), table.begin());
            return kernels->squared_error(rgba(pixels), indices.data(), indices.size(), table);
        });

    m.attr("SSIM_WINDOW") = SSIM_WINDOW;
    expose(
        m, "sum_ssim", +[](Pixels original, Pixels copy, u8 page) {
            require(same_grid(original, copy) && copy.shape(1) >= SSIM_WINDOW);
            return kernels->sum_ssim(grid<const Rgba>(original), grid<const Rgba>(copy), page);
        });

    expose(
        m, "ciede2000",
        +[](Array<const double, -1, 3> first, Array<const double, -1, 3> second, Array<double, -1> out) {
            require(same_grid(first, second) && out.size() == first.shape(0));
            kernels->ciede2000(grid<const double>(first), grid<const double>(second), out.data());
        });

    expose(
        m, "build_pyramid", +[](Pixels pixels, const Transform& transform, u8 page, Pyramid out) {
            std::vector<Planes> scales;
            Size rows = pixels.shape(0), columns = pixels.shape(1);
            require(pixels.size() > 0 && !out.empty());
            for (const auto& planes : out) {
                require(static_cast<Size>(planes.shape(1)) == rows && static_cast<Size>(planes.shape(2)) == columns);
                require(planes.shape(0) == 3 || planes.shape(0) <= 1);
                scales.push_back({planes.data(), rows, columns, static_cast<Size>(planes.shape(0))});
                rows = (rows + 1) / 2, columns = (columns + 1) / 2;
            }
            kernels->build_pyramid(grid<const Rgba>(pixels), transform, page, scales);
        });

    expose(
        m, "sum_errors",
        +[](Plane original, Plane copy, Size first, Size last, Size tile, const Blur& blur, float stabiliser,
            Array<float, ERROR_SUMS, -1, -1> out) {
            const Size rows = copy.shape(0), columns = copy.shape(1), down = out.shape(1), across = out.shape(2);
            require(same_grid(original, copy) && copy.size() > 0 && 0 <= first && first < last && last <= rows);
            require(tile > 0 && down == (last - first + tile - 1) / tile && across == (columns + tile - 1) / tile);
            kernels->sum_errors(grid<const float>(original), grid<const float>(copy), first, last, tile, blur,
                                stabiliser, {out.data(), ERROR_SUMS, down * across});
        });
}

}  // namespace quantize::bindings
