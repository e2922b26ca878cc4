// Reading, counting and converting colours.
#pragma once

#include "../count.hpp"
#include "arrays.hpp"

namespace quantize::bindings {

inline void bind_colors(nb::module_& m) {
    nb::class_<Transform>(m, "Transform")
        .def(nb::init<std::array<double, 256>, bool, Affine, Affine, double, double, double>());

    expose(
        m, "unfilter", +[](Array<const u8, -1, -1> rows, Array<u8, -1, -1, 4> out) {
            const std::size_t width = out.shape(1), length = rows.shape(1);
            require(rows.shape(0) == out.shape(0) && width > 0 && (length == 1 + 3 * width || length == 1 + 4 * width));
            return kernels->unfilter(grid<const u8>(rows), grid<Rgba>(out));
        });

    expose(
        m, "count_colors", +[](Pixels pixels, Size first, Size last, Size flat_run) {
            require(0 <= first && first <= last && last <= static_cast<Size>(pixels.shape(0)));
            ColorCounts found = count_colors(grid<const Rgba>(pixels), first, last, flat_run);
            return std::tuple(to_numpy<u8>(std::move(found.colors)), to_numpy<i64>(std::move(found.counts)),
                              to_numpy<i64>(std::move(found.flat)));
        });

    expose(
        m, "look_up", +[](Pixels pixels, Colors colors, Array<const u8, -1> indices, Indices out) {
            require(indices.size() == colors.shape(0) && same_grid(pixels, out));
            look_up(grid<const Rgba>(pixels), rgba(colors), indices.data(), indices.size(), out.data());
        });

    expose(
        m, "mark_flat", +[](Pixels pixels, Colors colors, Array<const u8, -1> indices, Array<i16, -1, -1> out) {
            require(indices.size() == colors.shape(0) && same_grid(pixels, out));
            mark_flat(grid<const Rgba>(pixels), rgba(colors), indices.data(), indices.size(), out.data());
        });

    expose(
        m, "to_vectors", +[](Colors colors, const Transform& transform, Array<double, -1, -1> out) {
            require(out.shape(0) == colors.shape(0) && out.shape(1) >= 3);
            kernels->to_vectors(rgba(colors), transform, grid<double>(out));
        });

    expose(
        m, "to_fixed_point",
        +[](Colors colors, const Transform& transform, std::array<u8, 2> pages, Array<i16, -1, 4> out) {
            require(out.shape(0) == colors.shape(0));
            kernels->to_fixed_point(rgba(colors), colors.shape(0), transform, {pages[0], pages[1]},
                                    reinterpret_cast<FixedPointColor*>(out.data()));
        });
}

}  // namespace quantize::bindings
