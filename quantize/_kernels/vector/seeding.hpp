// Greedy k-means++. Each row of `marks`, which lie from 0 to 1, draws some points in proportion to their error,
// and the one that leaves least error is chosen. `distances` are those to the nearest centre so far.
#pragma once

#include "../kernels.hpp"
#include "rounded.hpp"
#include "sums.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// `measure(drawn, table)` fills a row of the table with the distances to each drawn point.
template <class Measure>
void choose_seeds(const double* weights, Size n, Grid<const double> marks, double* distances, i64* chosen,
                  Measure measure) {
    const Size trials = marks.columns, padded = round_up(n, ASSIGN_BLOCK);
    std::vector<double> running(n), storage(trials * padded);
    const Grid<double> table{storage.data(), trials, padded};
    std::vector<Size> drawn(trials);
    for (Size step = 0; step < marks.rows; ++step) {
        double total = 0, least = UNREACHED;
        for (Size i = 0; i < n; ++i) running[i] = total += distances[i] * weights[i];
        for (Size t = 0; t < trials; ++t)
            drawn[t] = std::upper_bound(running.begin(), running.end() - 1, marks[step][t] * total) - running.begin();
        measure(drawn, table);
        Size best = 0;
        for (Size t = 0; t < trials; ++t) {
            for (Size i = 0; i < n; ++i) table[t][i] = lesser(table[t][i], distances[i]);
            const double error = weighted_sum(table[t], weights, n);
            if (error < least) least = error, best = t;
        }
        chosen[step] = drawn[best];
        std::copy_n(table[best], n, distances);
    }
}

template <bool MANHATTAN>
void measure_drawn(Grid<const double> points, const std::vector<Size>& drawn, Grid<double> table) {
    std::vector<double> block(points.columns * ASSIGN_BLOCK);
    for (Size first = 0; first < points.rows; first += ASSIGN_BLOCK) {
        by_columns(points.columns, [&](auto columns) { gather_block<columns.value>(points, first, block.data()); });
        for (Size t = 0; t < table.rows; ++t)
            for (Size i = 0; i < ASSIGN_BLOCK; i += VECTORS_AT_ONCE * DOUBLE_LANES) {
                Doubles sums[VECTORS_AT_ONCE];
                measure_block<MANHATTAN>(&block[i], points[drawn[t]], points.columns, sums);
                for (int v = 0; v < VECTORS_AT_ONCE; ++v) store(table[t] + first + i + v * DOUBLE_LANES, sums[v]);
            }
    }
}

inline void add_seeds(Grid<const double> points, const double* weights, bool manhattan, Grid<const double> marks,
                      double* distances, i64* chosen) {
    choose_seeds(weights, points.rows, marks, distances, chosen, [&](const auto& drawn, Grid<double> table) {
        (manhattan ? measure_drawn<true> : measure_drawn<false>)(points, drawn, table);
    });
}

inline void add_seeds_rounded(const RoundedRows& rows, const double* weights, Grid<const double> marks,
                              double* distances, i64* chosen) {
    const Size trials = marks.columns, d = rows.values.columns;
    std::vector<i16> centres(trials * d);
    std::vector<i32> squares(trials);
    choose_seeds(weights, rows.values.rows, marks, distances, chosen, [&](const auto& drawn, Grid<double> table) {
        for (Size t = 0; t < trials; ++t)
            std::copy_n(rows.values[drawn[t]], d, &centres[t * d]), squares[t] = rows.squares[drawn[t]];
        for_each_row(rows, {{centres.data(), trials, d}, squares.data()}, [&](Size i, const i32* row) {
            for (Size t = 0; t < trials; ++t) table[t][i] = row[t];
        });
    });
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
