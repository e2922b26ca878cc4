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

constexpr double UNREACHED = std::numeric_limits<double>::infinity();

// Calls `use` with the number of columns as a constant where it is small, so that loops over them unroll; else 0.
template <class Use>
inline auto by_columns(Size columns, Use use) {
    if (columns == 2) return use(std::integral_constant<int, 2>{});
    if (columns == 3) return use(std::integral_constant<int, 3>{});
    if (columns == 4) return use(std::integral_constant<int, 4>{});
    return use(std::integral_constant<int, 0>{});
}

// Writes the block of points from `first` on, column by column. The last point fills a short block.
template <int COLUMNS>
inline void gather_block(Grid<const double> points, Size first, double* block) {
    const Size d = COLUMNS ? COLUMNS : points.columns;
    for (Size i = 0; i < ASSIGN_BLOCK; ++i) {
        const double* point = points.data + std::min(first + i, points.rows - 1) * d;
        for (Size a = 0; a < d; ++a) block[a * ASSIGN_BLOCK + i] = point[a];
    }
}

// Writes the least and the greatest value of each of a block's columns.
inline void bound_block(const double* block, Size columns, double* box) {
    for (Size a = 0; a < columns; ++a, block += ASSIGN_BLOCK) {
        Doubles least = load<Doubles>(block), most = least;
        for (int i = DOUBLE_LANES; i < ASSIGN_BLOCK; i += DOUBLE_LANES)
            least = lesser(least, load<Doubles>(block + i)), most = greater(most, load<Doubles>(block + i));
        double low = least[0], high = most[0];
        for (int lane = 1; lane < DOUBLE_LANES; ++lane)
            low = lesser(low, least[lane]), high = greater(high, most[lane]);
        box[2 * a] = low, box[2 * a + 1] = high;
    }
}

// Writes the centres column by column, each padded to whole vectors by the last centre.
inline void transpose_centres(Grid<const double> centres, std::vector<double>& by_axis) {
    const Size padded = round_up(centres.rows, DOUBLE_LANES);
    by_axis.resize(centres.columns * padded);
    for (Size j = 0; j < padded; ++j)
        for (Size a = 0; a < centres.columns; ++a) by_axis[a * padded + j] = centres[std::min(j, centres.rows - 1)][a];
}

constexpr int VECTORS_AT_ONCE = 4;  // independent sums, to hide latency

// The distances from a centre to VECTORS_AT_ONCE vectors of a block's points.
template <bool MANHATTAN>
inline void measure_block(const double* block, const double* centre, Size columns, Doubles* sums) {
    for (int v = 0; v < VECTORS_AT_ONCE; ++v)
        sums[v] = distance_term<MANHATTAN>(load<Doubles>(block + v * DOUBLE_LANES) - centre[0]);
    for (Size a = 1; a < columns; ++a)
        for (int v = 0; v < VECTORS_AT_ONCE; ++v)
            sums[v] += distance_term<MANHATTAN>(load<Doubles>(block + a * ASSIGN_BLOCK + v * DOUBLE_LANES) - centre[a]);
}

template <bool MANHATTAN, int COLUMNS>
class BlockAssigner {
public:
    void aim_at(Grid<const double> centres) {
        centres_ = centres;
        transpose_centres(centres, by_axis_);
        closest_.resize(round_up(centres.rows, DOUBLE_LANES)), candidates_.resize(closest_.size());
    }

    // Labels the first `count` points of a block.
    void assign(const double* block, const double* box, Size count, i32* labels, double* distances) {
        const Size d = COLUMNS ? COLUMNS : centres_.columns, tried = find_candidates(box);
        double best_distance[ASSIGN_BLOCK];
        i64 best_label[ASSIGN_BLOCK];
        for (Size i = 0; i < ASSIGN_BLOCK; i += VECTORS_AT_ONCE * DOUBLE_LANES) {
            Doubles best[VECTORS_AT_ONCE], sum[VECTORS_AT_ONCE];
            Longs label[VECTORS_AT_ONCE] = {};
            for (Doubles& value : best) value = Doubles{} + UNREACHED;
            for (Size n = 0; n < tried; ++n) {
                measure_block<MANHATTAN>(block + i, centres_.data + candidates_[n] * d, d, sum);
                for (int v = 0; v < VECTORS_AT_ONCE; ++v) {
                    label[v] = sum[v] < best[v] ? Longs{} + candidates_[n] : label[v];
                    best[v] = lesser(sum[v], best[v]);
                }
            }
            for (int v = 0; v < VECTORS_AT_ONCE; ++v)
                store(best_distance + i + v * DOUBLE_LANES, best[v]),
                    store(best_label + i + v * DOUBLE_LANES, label[v]);
        }
        for (Size i = 0; i < count; ++i) labels[i] = best_label[i], distances[i] = best_distance[i];
    }

private:
    Size find_candidates(const double* box) {
        const Size d = COLUMNS ? COLUMNS : centres_.columns, k = centres_.rows, padded = closest_.size();
        Doubles bounds = Doubles{} + UNREACHED;
        for (Size j = 0; j < padded; j += DOUBLE_LANES) {
            Doubles near{}, far{};
            for (Size a = 0; a < d; ++a) {
                const Doubles centre = load<Doubles>(&by_axis_[a * padded + j]);
                const Doubles below = box[2 * a] - centre, above = centre - box[2 * a + 1];
                near += distance_term<MANHATTAN>(greater(greater(below, above), Doubles{}));
                far += distance_term<MANHATTAN>(lesser(below, above));
            }
            store(&closest_[j], near);
            bounds = lesser(bounds, far);
        }
        double bound = UNREACHED;
        for (int lane = 0; lane < DOUBLE_LANES; ++lane) bound = lesser(bound, bounds[lane]);
        Size tried = 0;
        for (Size base = 0; base < padded; base += 64) {
            u64 within = 0;
            for (Size j = base; j < std::min(padded, base + 64); j += DOUBLE_LANES)
                within |= u64{lane_bits(load<Doubles>(&closest_[j]) <= bound)} << (j - base);
            if (k - base < 64) within &= (u64{1} << (k - base)) - 1;
            for (; within; within &= within - 1) candidates_[tried++] = base + __builtin_ctzll(within);
        }
        return tried;
    }

    Grid<const double> centres_{};
    std::vector<double> by_axis_, closest_;
    std::vector<i32> candidates_;
};

template <bool MANHATTAN, int COLUMNS>
void assign_blocks(Grid<const double> points, Grid<const double> centres, i32* labels, double* distances) {
    const Size d = COLUMNS ? COLUMNS : points.columns;
    std::vector<double> block(d * ASSIGN_BLOCK), box(2 * d);
    BlockAssigner<MANHATTAN, COLUMNS> assigner;
    assigner.aim_at(centres);
    for (Size first = 0; first < points.rows; first += ASSIGN_BLOCK) {
        gather_block<COLUMNS>(points, first, block.data());
        bound_block(block.data(), d, box.data());
        assigner.assign(block.data(), box.data(), std::min<Size>(ASSIGN_BLOCK, points.rows - first), labels + first,
                        distances + first);
    }
}

inline void assign(Grid<const double> points, Grid<const double> centres, bool manhattan, i32* labels,
                   double* distances) {
    if (manhattan) return assign_blocks<true, 0>(points, centres, labels, distances);
    by_columns(points.columns,
               [&](auto columns) { assign_blocks<false, columns.value>(points, centres, labels, distances); });
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
