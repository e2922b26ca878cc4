// A whole run of Lloyd's iteration, for tables on which a pass takes less than the calls that would drive it.
#pragma once

#include "../kernels.hpp"
#include "rounded.hpp"
#include "sums.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// Gives each empty cluster one of the points that add most error, the worst first.
template <class T>
void fill_empty(Grid<const T> points, const double* weights, const std::vector<Size>& empty, const Fit& fit) {
    std::vector<double> errors(points.rows);
    for (Size i = 0; i < points.rows; ++i) errors[i] = fit.distances[i] * weights[i];
    for (Size n = 0; n < static_cast<Size>(empty.size()); ++n) {
        double* centre = fit.centres[empty[n]];
        if (n >= points.rows) {
            std::copy_n(fit.centres[empty[n - points.rows]], fit.centres.columns, centre);
            continue;
        }
        const auto worst = std::max_element(errors.begin(), errors.end());
        std::copy_n(points[worst - errors.begin()], fit.centres.columns, centre);
        *worst = -1;
    }
}

// `assign()` fills the fit's labels and distances, and `sum(sums)` does as `sum_clusters` for those labels.
template <class T, class Assign, class Sum>
Run iterate(Grid<const T> points, const double* weights, const LloydRules& rules, const Fit& fit, Assign assign,
            Sum sum) {
    const Size n = points.rows, k = fit.centres.rows, d = fit.centres.columns;
    std::vector<double> storage(k * (d + 1));
    const Grid<double> sums{storage.data(), k, d + 1};
    std::vector<i32> earlier(n);
    std::vector<Size> empty;
    assign();
    double inertia = weighted_sum(fit.distances, weights, n);
    bool settling = rules.settling;
    Size passes = 0;
    while (passes < rules.max_passes) {
        const bool plain = ++passes == rules.max_passes || settling;
        sum(sums);
        empty.clear();
        for (Size j = rules.locked; j < k; ++j) {
            if (!(sums[j][d] > 0)) {
                empty.push_back(j);
                continue;
            }
            for (Size a = 0; a < d; ++a) {
                const double mean = sums[j][a] / sums[j][d], centre = fit.centres[j][a];
                fit.centres[j][a] = plain ? mean : centre + rules.overshoot * (mean - centre);
            }
        }
        if (!empty.empty()) fill_empty(points, weights, empty, fit);
        std::copy_n(fit.labels, n, earlier.begin());
        assign();
        const double before = std::exchange(inertia, weighted_sum(fit.distances, weights, n));
        const bool stalled =
            before - inertia <= rules.tolerance * inertia || std::equal(earlier.begin(), earlier.end(), fit.labels);
        if (stalled && plain) break;
        settling |= stalled;
    }
    return {inertia, passes};
}

template <int COLUMNS>
Run run_on_blocks(Grid<const double> points, const double* weights, const LloydRules& rules, const Fit& fit) {
    const Size d = COLUMNS ? COLUMNS : points.columns, box = d * ASSIGN_BLOCK, stride = box + 2 * d;
    const std::unique_ptr<double[]> blocks(new double[round_up(points.rows, ASSIGN_BLOCK) / ASSIGN_BLOCK * stride]);
    for (Size first = 0; first < points.rows; first += ASSIGN_BLOCK) {
        double* block = &blocks[first / ASSIGN_BLOCK * stride];
        gather_block<COLUMNS>(points, first, block);
        bound_block(block, d, block + box);
    }
    BlockAssigner<false, COLUMNS> assigner;
    auto assign_all = [&] {
        assigner.aim_at({fit.centres.data, fit.centres.rows, d});
        for (Size first = 0; first < points.rows; first += ASSIGN_BLOCK) {
            const double* block = &blocks[first / ASSIGN_BLOCK * stride];
            assigner.assign(block, block + box, std::min<Size>(ASSIGN_BLOCK, points.rows - first), fit.labels + first,
                            fit.distances + first);
        }
    };
    return iterate(points, weights, rules, fit, assign_all,
                   [&](Grid<double> sums) { sum_clusters(points, weights, fit.labels, sums); });
}

inline Run run_lloyd(Grid<const double> points, const double* weights, const LloydRules& rules, const Fit& fit) {
    return by_columns(points.columns,
                      [&](auto columns) { return run_on_blocks<columns.value>(points, weights, rules, fit); });
}

// The same in the units of rounded rows. A centre is measured as if it lay no further out than `reach`.
inline Run run_lloyd_rounded(const RoundedRows& rows, const double* weights, double reach, const LloydRules& rules,
                             const Fit& fit) {
    const Size n = rows.values.rows, k = fit.centres.rows, d = fit.centres.columns, even = rows.values.columns;
    const std::vector<double> origin(d);
    std::vector<i16> rounded(k * even);
    std::vector<i32> squares(k), summed(n, -1);
    auto assign_all = [&] {
        for (Size j = 0; j < k; ++j) {
            const Grid<const double> centre{fit.centres[j], 1, d};
            const double scale = reach / greater(std::sqrt(squared_radius(centre, origin.data())), reach);
            round_rows(centre, origin.data(), scale, {&rounded[j * even], 1, even}, &squares[j]);
        }
        assign_rounded(rows, {{rounded.data(), k, even}, squares.data()}, fit.labels, fit.distances);
    };
    std::vector<Size> members(k);
    auto sum_moved = [&](Grid<double> sums) {
        move_rounded(rows.values, weights, summed.data(), fit.labels, sums);
        for (Size i = 0; i < n; ++i) {
            if (summed[i] == fit.labels[i]) continue;
            if (summed[i] >= 0) --members[summed[i]];
            ++members[summed[i] = fit.labels[i]];
        }
        for (Size j = 0; j < k; ++j)
            if (!members[j]) std::fill_n(sums[j], d + 1, 0.0);  // not what rounding has left
    };
    return iterate(rows.values, weights, rules, fit, assign_all, sum_moved);
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
