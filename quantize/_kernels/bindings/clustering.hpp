// k-means, on exact rows and on rounded ones.
#pragma once

#include "../collapse.hpp"
#include "../split.hpp"
#include "../ward.hpp"
#include "arrays.hpp"

namespace quantize::bindings {

using Column = Array<const double, -1>;
using Rules = std::tuple<Size, Size, double, double, bool>;  // the fields of LloydRules

inline LloydRules lloyd_rules(const Rules& rules) {
    require(std::get<0>(rules) >= 0);
    return std::apply([](auto... fields) { return LloydRules{fields...}; }, rules);
}

inline Fit fit_of(const Column& weights, const Array<double, -1, -1>& centres, const Array<i32, -1>& labels,
                  const Array<double, -1>& distances) {
    require(weights.size() > 0 && centres.size() > 0);
    require(labels.size() == weights.size() && distances.size() == weights.size());
    return {grid<double>(centres), labels.data(), distances.data()};
}

template <class T>
void bind_merge_lattice(nb::module_& m) {
    expose(
        m, "merge_lattice",
        +[](Array<const T, -1, -1> values, Column weights, Array<double, -1, -1> distinct, Array<double, -1> sums,
            Array<i64, -1> numbers) {
            const std::size_t n = values.shape(0);
            require(values.size() > 0 && values.shape(1) <= 3 && same_grid(values, distinct));
            require(weights.size() == n && sums.size() == n && numbers.size() == n);
            return merge_lattice(grid<const T>(values), weights.data(), distinct.data(), sums.data(), numbers.data());
        });
}

inline void bind_clustering(nb::module_& m) {
    expose(
        m, "run_lloyd",
        +[](Table points, Column weights, Rules rules, Array<double, -1, -1> centres, Array<i32, -1> labels,
            Array<double, -1> distances) {
            require(weights.size() == points.shape(0) && centres.shape(1) == points.shape(1));
            return kernels->cluster.run_lloyd(grid<const double>(points), weights.data(), lloyd_rules(rules),
                                              fit_of(weights, centres, labels, distances));
        });

    expose(
        m, "add_seeds",
        +[](Table points, Column weights, bool manhattan, Table marks, Array<double, -1> distances,
            Array<i64, -1> chosen) {
            require(points.size() > 0 && weights.size() == points.shape(0) && distances.size() == points.shape(0));
            require(marks.shape(1) > 0 && chosen.size() == marks.shape(0));
            kernels->cluster.add_seeds(grid<const double>(points), weights.data(), manhattan, grid<const double>(marks),
                                       distances.data(), chosen.data());
        });

    expose(
        m, "move_points",
        +[](Table points, Column weights, Size k, Size max_passes, double least_gain, Array<i32, -1> labels) {
            require(points.size() > 0 && weights.size() == points.shape(0) && labels.size() == points.shape(0));
            require(std::all_of(labels.data(), labels.data() + labels.size(), [&](i32 j) { return j >= 0 && j < k; }));
            kernels->cluster.move_points(grid<const double>(points), weights.data(), k, max_passes, least_gain,
                                         labels.data());
        });

    expose(
        m, "merge_centres", +[](Array<double, -1, -1> centres, Array<double, -1> inverse_weights, Size k, Size locked) {
            require(inverse_weights.size() == centres.shape(0) && k > 0 && locked >= 0 && locked <= k);
            merge_centres(grid<double>(centres), inverse_weights.data(), k, locked);
        });

    expose(
        m, "cheapest_merge", +[](Table centres, Column inverse_weights) {
            require(inverse_weights.size() == centres.shape(0) && inverse_weights.size() > 0);
            return cheapest_merge(grid<const double>(centres), inverse_weights.data());
        });

    expose(
        m, "weighted_sum", +[](Column values, Column weights) {
            require(values.size() == weights.size());
            return kernels->cluster.weighted_sum(values.data(), weights.data(), values.size());
        });

    expose(
        m, "assign",
        +[](Table points, Table centres, bool manhattan, Array<i32, -1> labels, Array<double, -1> distances) {
            require(points.shape(1) == centres.shape(1) && centres.size() > 0);
            require(labels.size() == points.shape(0) && distances.size() == points.shape(0));
            kernels->cluster.assign(grid<const double>(points), grid<const double>(centres), manhattan, labels.data(),
                                    distances.data());
        });

    expose(
        m, "sum_clusters",
        +[](Table points, Array<const double, -1> weights, Array<const i32, -1> labels, Array<double, -1, -1> sums) {
            require(weights.size() == points.shape(0) && labels.size() == points.shape(0) &&
                    sums.shape(1) == points.shape(1) + 1);
            kernels->cluster.sum_clusters(grid<const double>(points), weights.data(), labels.data(),
                                          grid<double>(sums));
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

    bind_merge_lattice<float>(m), bind_merge_lattice<double>(m);
}

using Integers = Array<const i16, -1, -1>;
using Squares = Array<const i32, -1>;

inline RoundedRows rounded_rows(const Integers& rows, const Squares& squares) {
    require(rows.shape(1) % 2 == 0 && squares.size() == rows.shape(0));
    return {grid<const i16>(rows), squares.data()};
}

inline std::array<RoundedRows, 2> rounded_pair(const Integers& rows, const Squares& squares, const Integers& centres,
                                               const Squares& centre_squares) {
    require(centres.size() > 0 && rows.shape(1) == centres.shape(1));
    return {rounded_rows(rows, squares), rounded_rows(centres, centre_squares)};
}

inline void bind_rounded_clustering(nb::module_& m) {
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
        m, "run_lloyd_rounded",
        +[](Integers rows, Squares squares, Column weights, double reach, Rules rules, Array<double, -1, -1> centres,
            Array<i32, -1> labels, Array<double, -1> distances) {
            require(weights.size() == rows.shape(0) && rows.shape(1) == (centres.shape(1) + 1) / 2 * 2);
            return kernels->cluster.run_lloyd_rounded(rounded_rows(rows, squares), weights.data(), reach,
                                                      lloyd_rules(rules), fit_of(weights, centres, labels, distances));
        });

    expose(
        m, "add_seeds_rounded",
        +[](Integers rows, Squares squares, Column weights, Table marks, Array<double, -1> distances,
            Array<i64, -1> chosen) {
            require(rows.size() > 0 && weights.size() == rows.shape(0) && distances.size() == rows.shape(0));
            require(marks.shape(1) > 0 && chosen.size() == marks.shape(0));
            kernels->cluster.add_seeds_rounded(rounded_rows(rows, squares), weights.data(), grid<const double>(marks),
                                               distances.data(), chosen.data());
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
