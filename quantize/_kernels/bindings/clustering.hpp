// k-means, on exact rows and on rounded ones.
#pragma once

#include "../collapse.hpp"
#include "../split.hpp"
#include "arrays.hpp"

namespace quantize::bindings {

inline void bind_clustering(nb::module_& m) {
    expose(
        m, "assign",
        +[](Table points, Table centres, bool manhattan, Array<i32, -1> labels, Array<double, -1> distances) {
            require(points.shape(1) == centres.shape(1) && centres.size() > 0);
            require(labels.size() == points.shape(0) && distances.size() == points.shape(0));
            kernels->assign(grid<const double>(points), grid<const double>(centres), manhattan, labels.data(),
                            distances.data());
        });

    expose(
        m, "sum_clusters",
        +[](Table points, Array<const double, -1> weights, Array<const i32, -1> labels, Array<double, -1, -1> sums) {
            require(weights.size() == points.shape(0) && labels.size() == points.shape(0) &&
                    sums.shape(1) == points.shape(1) + 1);
            sum_clusters(grid<const double>(points), weights.data(), labels.data(), grid<double>(sums));
        });

    expose(
        m, "split_clusters", +[](Table points, Array<const double, -1> weights, Size k, Array<i32, -1> labels) {
            require(points.size() > 0 && weights.size() == points.shape(0) && labels.size() == points.shape(0));
            return split_clusters(grid<const double>(points), weights.data(), k, labels.data());
        });

    expose(
        m, "tag_rows", +[](Table values, Array<u64, -1> tags) {
            require(values.size() > 0 && tags.size() == values.shape(0) && tags.size() >> 32 == 0);
            tag_rows(grid<const double>(values), tags.data());
        });

    expose(
        m, "merge_rows",
        +[](Table values, Array<const double, -1> weights, Array<const u64, -1> tags, Array<double, -1, -1> distinct,
            Array<double, -1> sums, Array<i64, -1> numbers) {
            const std::size_t n = values.shape(0);
            require(weights.size() == n && tags.size() == n && same_grid(values, distinct));
            require(sums.size() == n && numbers.size() == n);
            require(std::all_of(tags.data(), tags.data() + n, [&](u64 tag) { return static_cast<u32>(tag) < n; }));
            return merge_rows(grid<const double>(values), weights.data(), tags.data(), distinct.data(), sums.data(),
                              numbers.data());
        });
}

using Integers = Array<const i16, -1, -1>;
using Squares = Array<const i32, -1>;

inline std::array<RoundedRows, 2> rounded_pair(const Integers& rows, const Squares& squares, const Integers& centres,
                                               const Squares& centre_squares) {
    require(centres.size() > 0 && rows.shape(1) == centres.shape(1) && rows.shape(1) % 2 == 0);
    require(squares.size() == rows.shape(0) && centre_squares.size() == centres.shape(0));
    return {{{grid<const i16>(rows), squares.data()}, {grid<const i16>(centres), centre_squares.data()}}};
}

inline void bind_rounded_clustering(nb::module_& m) {
    using Column = Array<const double, -1>;
    expose(
        m, "squared_radius", +[](Table values, Column origin) {
            require(origin.size() == values.shape(1));
            return kernels->rounded.squared_radius(grid<const double>(values), origin.data());
        });

    expose(
        m, "round_rows",
        +[](Table values, Column origin, double scale, Array<i16, -1, -1> out, Array<i32, -1> squares) {
            require(origin.size() > 0 && origin.size() == values.shape(1) && squares.size() == values.shape(0));
            require(out.shape(0) == values.shape(0) && out.shape(1) == (origin.size() + 1) / 2 * 2);
            kernels->rounded.round_rows(grid<const double>(values), origin.data(), scale, grid<i16>(out),
                                        squares.data());
        });

    expose(
        m, "measure_rounded",
        +[](Integers rows, Squares squares, Integers centres, Squares centre_squares, Array<double, -1, -1> out) {
            const auto [from, to] = rounded_pair(rows, squares, centres, centre_squares);
            require(out.shape(0) == centres.shape(0) && out.shape(1) == rows.shape(0));
            kernels->rounded.measure(from, to, grid<double>(out));
        });

    expose(
        m, "assign_rounded",
        +[](Integers rows, Squares squares, Integers centres, Squares centre_squares, Array<i32, -1> labels,
            Array<double, -1> distances) {
            const auto [from, to] = rounded_pair(rows, squares, centres, centre_squares);
            require(labels.size() == rows.shape(0) && distances.size() == rows.shape(0));
            kernels->rounded.assign(from, to, labels.data(), distances.data());
        });

    expose(
        m, "reassign_rounded",
        +[](Integers rows, Squares squares, Integers centres, Squares centre_squares, Column shares, Column sizes,
            Array<i32, -1> labels) {
            const auto [from, to] = rounded_pair(rows, squares, centres, centre_squares);
            require(labels.size() == rows.shape(0) && shares.size() == rows.shape(0) &&
                    sizes.size() == centres.shape(0));
            kernels->rounded.reassign(from, to, shares.data(), sizes.data(), labels.data());
        });

    expose(
        m, "assign_screened",
        +[](Integers rows, Squares squares, Integers centres, Squares centre_squares, Table points, Table means,
            Array<i32, -1> labels, Array<double, -1> distances) {
            const auto [from, to] = rounded_pair(rows, squares, centres, centre_squares);
            require(points.shape(0) == rows.shape(0) && means.shape(0) == centres.shape(0));
            require(points.shape(1) == means.shape(1));
            require(labels.size() == rows.shape(0) && distances.size() == rows.shape(0));
            kernels->rounded.assign_screened(from, to, grid<const double>(points), grid<const double>(means),
                                             labels.data(), distances.data());
        });

    expose(
        m, "move_rounded",
        +[](Integers rows, Column weights, Array<const i32, -1> before, Array<const i32, -1> after,
            Array<double, -1, -1> sums) {
            require(weights.size() == rows.shape(0) && before.size() == rows.shape(0) && after.size() == rows.shape(0));
            require(sums.shape(1) >= 1 && sums.shape(1) <= rows.shape(1) + 1);
            kernels->rounded.move(grid<const i16>(rows), weights.data(), before.data(), after.data(),
                                  grid<double>(sums));
        });
}

}  // namespace quantize::bindings
