// Each point's nearest centre. Points go in blocks, and a centre is tried only if it could be the
// nearest to somewhere in the block's bounding box, so points in spatial order are many times quicker.
// Rounding is monotonic and the bounds add their terms in the same order, so the pruning is exact.
#pragma once

#include "../common.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

constexpr int ASSIGN_BLOCK = 32;

template <bool MANHATTAN>
inline Doubles distance_term(Doubles difference) {
    return MANHATTAN ? greater(difference, -difference) : difference * difference;
}

// COLUMNS is the number of columns where that is known, so that loops over them unroll; else 0.
template <bool MANHATTAN, int COLUMNS>
void assign_blocks(Grid<const double> points, Grid<const double> centres, i32* labels, double* distances) {
    constexpr double FAR = std::numeric_limits<double>::infinity();
    constexpr int AT_ONCE = 4;  // independent vectors, to hide latency
    const Size d = COLUMNS ? COLUMNS : points.columns, k = centres.rows, padded = round_up(k, DOUBLE_LANES);
    std::vector<double> by_axis(d * padded), block(d * ASSIGN_BLOCK), low(d), high(d), closest(padded);
    std::vector<i32> candidates(padded);
    for (Size j = 0; j < padded; ++j)
        for (Size a = 0; a < d; ++a) by_axis[a * padded + j] = centres[std::min(j, k - 1)][a];

    for (Size first = 0; first < points.rows; first += ASSIGN_BLOCK) {
        const Size count = std::min<Size>(ASSIGN_BLOCK, points.rows - first);
        for (Size a = 0; a < d; ++a) {
            double least = FAR, most = -FAR;
            for (Size i = 0; i < ASSIGN_BLOCK; ++i) {
                const double value = points.data[(first + std::min(i, count - 1)) * d + a];
                block[a * ASSIGN_BLOCK + i] = value;
                least = lesser(least, value), most = greater(most, value);
            }
            low[a] = least, high[a] = most;
        }

        Doubles bounds = Doubles{} + FAR;
        for (Size j = 0; j < padded; j += DOUBLE_LANES) {
            Doubles near{}, far{};
            for (Size a = 0; a < d; ++a) {
                const Doubles centre = load<Doubles>(&by_axis[a * padded + j]);
                const Doubles below = low[a] - centre, above = centre - high[a];
                near += distance_term<MANHATTAN>(greater(greater(below, above), Doubles{}));
                far += distance_term<MANHATTAN>(lesser(below, above));
            }
            store(&closest[j], near);
            bounds = lesser(bounds, far);
        }
        double bound = FAR;
        for (int lane = 0; lane < DOUBLE_LANES; ++lane) bound = lesser(bound, bounds[lane]);
        Size tried = 0;
        for (Size base = 0; base < padded; base += 64) {
            u64 within = 0;
            for (Size j = base; j < std::min(padded, base + 64); j += DOUBLE_LANES)
                within |= u64{lane_bits(load<Doubles>(&closest[j]) <= bound)} << (j - base);
            for (; within; within &= within - 1) candidates[tried++] = std::min(base + __builtin_ctzll(within), k - 1);
        }

        double best_distance[ASSIGN_BLOCK];
        i64 best_label[ASSIGN_BLOCK];
        for (Size i = 0; i < ASSIGN_BLOCK; i += AT_ONCE * DOUBLE_LANES) {
            Doubles best[AT_ONCE];
            Longs label[AT_ONCE] = {};
            for (Doubles& value : best) value = Doubles{} + FAR;
            for (Size n = 0; n < tried; ++n) {
                const double* centre = centres.data + candidates[n] * d;
                Doubles sum[AT_ONCE] = {};
                for (Size a = 0; a < d; ++a)
                    for (int v = 0; v < AT_ONCE; ++v)
                        sum[v] += distance_term<MANHATTAN>(
                            load<Doubles>(&block[a * ASSIGN_BLOCK + i + v * DOUBLE_LANES]) - centre[a]);
                for (int v = 0; v < AT_ONCE; ++v) {
                    label[v] = sum[v] < best[v] ? Longs{} + candidates[n] : label[v];
                    best[v] = lesser(sum[v], best[v]);
                }
            }
            std::memcpy(best_distance + i, best, sizeof best);
            std::memcpy(best_label + i, label, sizeof label);
        }
        for (Size i = 0; i < count; ++i) labels[first + i] = best_label[i], distances[first + i] = best_distance[i];
    }
}

inline void assign(Grid<const double> points, Grid<const double> centres, bool manhattan, i32* labels,
                   double* distances) {
    if (manhattan) assign_blocks<true, 0>(points, centres, labels, distances);
    else if (points.columns == 3) assign_blocks<false, 3>(points, centres, labels, distances);
    else assign_blocks<false, 0>(points, centres, labels, distances);
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
