// Weighted sums over points and over clusters.
#pragma once

#include "assign.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

inline double weighted_sum(const double* values, const double* weights, Size count) {
    constexpr int PARTS = 8;  // separate sums, the same at every vector level
    Doubles parts[PARTS / DOUBLE_LANES] = {};
    Size i = 0;
    while (i + PARTS <= count)
        for (Doubles& part : parts) part += load<Doubles>(values + i) * load<Doubles>(weights + i), i += DOUBLE_LANES;
    double sum = 0;
    for (; i < count; ++i) sum += values[i] * weights[i];
    for (double part : load<std::array<double, PARTS>>(parts)) sum += part;
    return sum;
}

// Neighbours mostly share a cluster, so its sums stay in registers until the label changes.
template <int COLUMNS>
void sum_runs(Grid<const double> points, const double* weights, const i32* labels, Grid<double> sums) {
    for (Size i = 0; i < points.rows;) {
        const i32 label = labels[i];
        double unused[COLUMNS + 1] = {}, running[COLUMNS + 1];
        double* sum = label >= 0 && label < sums.rows ? sums[label] : unused;
        for (int a = 0; a <= COLUMNS; ++a) running[a] = sum[a];
        for (; i < points.rows && labels[i] == label; ++i) {
            for (int a = 0; a < COLUMNS; ++a) running[a] += weights[i] * points.data[COLUMNS * i + a];
            running[COLUMNS] += weights[i];
        }
        for (int a = 0; a <= COLUMNS; ++a) sum[a] = running[a];
    }
}

// Row j of `sums` gets cluster j's weighted sum of points and, in its last column, its weight.
inline void sum_clusters(Grid<const double> points, const double* weights, const i32* labels, Grid<double> sums) {
    std::fill_n(sums.data, sums.size(), 0.0);
    if (points.columns == 2) return sum_runs<2>(points, weights, labels, sums);
    if (points.columns == 3) return sum_runs<3>(points, weights, labels, sums);
    if (points.columns == 4) return sum_runs<4>(points, weights, labels, sums);
    for (Size i = 0; i < points.rows; ++i) {
        if (labels[i] < 0 || labels[i] >= sums.rows) continue;
        double* sum = sums[labels[i]];
        const double weight = weights[i], *point = points[i];
        Size a = 0;
        for (; a + DOUBLE_LANES <= points.columns; a += DOUBLE_LANES)
            store(sum + a, load<Doubles>(sum + a) + weight * load<Doubles>(point + a));
        for (; a < points.columns; ++a) sum[a] += weight * point[a];
        sum[points.columns] += weight;
    }
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
