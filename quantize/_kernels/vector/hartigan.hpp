// Hartigan's method: one point at a time goes where it adds least error, and both centres follow it at once.
#pragma once

#include "sums.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

template <int COLUMNS>
void move_points_of(Grid<const double> points, const double* weights, Size k, Size max_passes, double least_gain,
                    i32* labels) {
    const Size d = COLUMNS ? COLUMNS : points.columns, padded = round_up(k, DOUBLE_LANES);
    std::vector<double> sums(k * (d + 1)), by_axis(d * padded, UNREACHED), sizes(padded, 1);
    std::vector<Size> members(k);
    sum_clusters(points, weights, labels, {sums.data(), k, d + 1});
    for (Size i = 0; i < points.rows; ++i) ++members[labels[i]];
    for (Size j = 0; j < k; ++j) {
        sizes[j] = sums[j * (d + 1) + d];
        for (Size a = 0; a < d; ++a) by_axis[a * padded + j] = members[j] ? sums[j * (d + 1) + a] / sizes[j] : 0;
    }
    for (Size pass = 0; pass < max_passes; ++pass) {
        double gain = 0;
        for (Size i = 0; i < points.rows; ++i) {
            const Size own = labels[i];
            const double weight = weights[i], *point = points.data + i * d;
            if (members[own] < 2 || !(sizes[own] > weight)) continue;
            double staying = 0;
            for (Size a = 0; a < d; ++a)
                staying += (point[a] - by_axis[a * padded + own]) * (point[a] - by_axis[a * padded + own]);
            staying *= sizes[own] / (sizes[own] - weight);
            double least = staying;
            Size best = own;
            for (Size j = 0; j < padded; j += DOUBLE_LANES) {
                Doubles gap{};
                for (Size a = 0; a < d; ++a)
                    gap += distance_term<false>(point[a] - load<Doubles>(&by_axis[a * padded + j]));
                const Doubles size = load<Doubles>(&sizes[j]), joining = gap * (size / (size + weight));
                const u32 others = own >= j && own < j + DOUBLE_LANES ? ~(1u << (own - j)) : ~0u;
                if (!(lane_bits(joining < least) & others)) continue;
                for (int lane = 0; lane < DOUBLE_LANES; ++lane)
                    if (j + lane != own && joining[lane] < least) least = joining[lane], best = j + lane;
            }
            if (best == own) continue;
            for (const auto& [j, change] : {std::pair{own, -weight}, std::pair{best, weight}}) {
                const double pull = change / (sizes[j] += change);
                for (Size a = 0; a < d; ++a) by_axis[a * padded + j] += pull * (point[a] - by_axis[a * padded + j]);
            }
            --members[own], ++members[best], labels[i] = best;
            gain += weight * (staying - least);
        }
        if (!(gain > least_gain)) return;
    }
}

// Changes `labels`, of k clusters, until a pass removes no more error than `least_gain`.
inline void move_points(Grid<const double> points, const double* weights, Size k, Size max_passes, double least_gain,
                        i32* labels) {
    by_columns(points.columns, [&](auto columns) {
        move_points_of<columns.value>(points, weights, k, max_passes, least_gain, labels);
    });
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
