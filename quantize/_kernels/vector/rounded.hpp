// k-means on a table rounded to 16-bit integers. A squared distance is then |x|^2 + |c|^2 - 2 x.c exactly, and
// a vector instruction does four times the products that it does of doubles, on a quarter of the memory.
// The caller keeps the lengths of a row and a centre to a sum under 46,000, so that 32 bits hold every result.
#pragma once

#include "../kernels.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// The sum of the products of each neighbouring pair.
inline Naturals pair_products(Ints a, Ints b) {
#if QUANTIZE_AVX2
    return Naturals(_mm256_madd_epi16(__m256i(a), __m256i(b)));
#else
    auto low = [](Ints pairs) { return Ints(Naturals(pairs) << 16) >> 16; };
    return Naturals((a >> 16) * (b >> 16)) + Naturals(low(a) * low(b));
#endif
}

// The greatest squared distance of a row from `origin`.
inline double squared_radius(Grid<const double> values, const double* origin) {
    constexpr int PARTS = 8;  // separate sums, the same at every vector level
    double most = 0;
    for (Size i = 0; i < values.rows; ++i) {
        const double* row = values[i];
        Doubles parts[PARTS / DOUBLE_LANES] = {};
        Size a = 0;
        while (a + PARTS <= values.columns)
            for (Doubles& part : parts) {
                const Doubles offset = load<Doubles>(row + a) - load<Doubles>(origin + a);
                part += offset * offset, a += DOUBLE_LANES;
            }
        double sum = 0;
        for (; a < values.columns; ++a) sum += (row[a] - origin[a]) * (row[a] - origin[a]);
        for (double part : load<std::array<double, PARTS>>(parts)) sum += part;
        most = greater(most, sum);
    }
    return most;
}

// Writes (value - origin) * scale to the nearest integer, and each row's squared length. Spare columns get 0.
inline void round_rows(Grid<const double> values, const double* origin, double scale, Grid<i16> out, i32* squares) {
    constexpr double ROUNDER = 0x1.8p52;
    for (Size i = 0; i < values.rows; ++i) {
        const double* row = values[i];
        i16* rounded = out[i];
        rounded[out.columns - 1] = 0;
        // Adding ROUNDER leaves the nearest integer in the lowest bits of a double.
        for (Size a = 0; a < values.columns; ++a) rounded[a] = bits_of<u64>((row[a] - origin[a]) * scale + ROUNDER);
        u32 square = 0;
        for (Size a = 0; a < values.columns; ++a) square += rounded[a] * rounded[a];
        squares[i] = square;
    }
}

// Calls `use(row, distances)` with each row's squared distances, padded to whole vectors by the last centre's.
template <class Use>
void for_each_row(const RoundedRows& rows, const RoundedRows& centres, Use use) {
    constexpr int AT_ONCE = 4;  // rows, by up to two vectors of centres: that fills the registers
    const Size n = rows.values.rows, pairs = rows.values.columns / 2;
    const Size k = centres.values.rows, padded = round_up(k, LANES);
    std::vector<i32> panels(padded * pairs), squares(padded), distances(AT_ONCE * padded);
    for (Size j = 0; j < padded; ++j) {
        const Size centre = std::min(j, k - 1);
        squares[j] = centres.squares[centre];
        for (Size p = 0; p < pairs; ++p)
            panels[(j / LANES * pairs + p) * LANES + j % LANES] = load<i32>(centres.values[centre] + 2 * p);
    }
    for (Size first = 0; first < n; first += AT_ONCE) {
        const i16* row[AT_ONCE];
        for (int r = 0; r < AT_ONCE; ++r) row[r] = rows.values[std::min(first + r, n - 1)];
        // The processor does not foresee short rows that are read side by side.
        const i16* later = rows.values[std::max<Size>(std::min(first + 4 * AT_ONCE, n - AT_ONCE), 0)];
        auto measure = [&](Size j, auto vectors) {
            constexpr int VECTORS = decltype(vectors)::value;
            Naturals dots[AT_ONCE][VECTORS] = {};
            const i32* panel = &panels[j * pairs];
            for (Size p = 0; p < pairs; ++p) {
                __builtin_prefetch(later + 2 * AT_ONCE * p);
#pragma GCC unroll 4
                for (int r = 0; r < AT_ONCE; ++r) {
                    const Ints pair = Ints{} + load<i32>(row[r] + 2 * p);
#pragma GCC unroll 2
                    for (int v = 0; v < VECTORS; ++v)
                        dots[r][v] += pair_products(pair, load<Ints>(panel + (v * pairs + p) * LANES));
                }
            }
#pragma GCC unroll 4
            for (int r = 0; r < AT_ONCE; ++r) {
                const u32 square = rows.squares[std::min(first + r, n - 1)];
#pragma GCC unroll 2
                for (int v = 0; v < VECTORS; ++v)
                    store(&distances[r * padded + j + v * LANES],
                          square + load<Naturals>(&squares[j + v * LANES]) - 2 * dots[r][v]);
            }
        };
        Size j = 0;
        for (; j + 2 * LANES <= padded; j += 2 * LANES) measure(j, std::integral_constant<int, 2>{});
        if (j < padded) measure(j, std::integral_constant<int, 1>{});
        for (Size r = 0; r < AT_ONCE && first + r < n; ++r) use(first + r, &distances[r * padded]);
    }
}

// The first of k centres whose cost is least. `costs(j)` gives those of a vector of centres from j on.
template <class Costs>
inline i32 cheapest(Size k, Costs costs) {
    auto best = costs(0);
    Ints labels = LANE_NUMBERS;
    for (i32 j = LANES; j < k; j += LANES) {
        const auto cost = costs(j);
        labels = cost < best ? LANE_NUMBERS + j : labels;
        best = lesser(cost, best);
    }
    const i32 last = k - 1;
    return lesser(least_lane(Ints(best == least_lane(best) ? labels : Ints{} + last)), last);
}

inline void assign_rounded(const RoundedRows& rows, const RoundedRows& centres, i32* labels, double* nearest) {
    for_each_row(rows, centres, [&](Size i, const i32* distances) {
        labels[i] = cheapest(centres.values.rows, [&](Size j) { return load<Ints>(distances + j); });
        nearest[i] = distances[labels[i]];
    });
}

// Hartigan's rule: a row goes where it adds least error, given that both centres will follow it.
// `shares` are the rows' weights and `sizes` the clusters', as parts of the whole.
inline void reassign_rounded(const RoundedRows& rows, const RoundedRows& centres, const double* shares,
                             const double* sizes, i32* labels) {
    const Size k = centres.values.rows;
    std::vector<float> size(round_up(k, LANES)), factors(size.size());
    for (std::size_t j = 0; j < size.size(); ++j) size[j] = sizes[std::min<Size>(j, k - 1)];
    double factored = -1;  // most rows weigh the same as the one before
    for_each_row(rows, centres, [&](Size i, const i32* distances) {
        const i32 own = labels[i];
        if (own < 0 || own >= k || !(sizes[own] > shares[i])) return;
        if (shares[i] != factored) {
            const float share = factored = shares[i];
            for (std::size_t j = 0; j < size.size(); ++j) factors[j] = size[j] / (size[j] + share);
        }
        const float staying = distances[own] * (sizes[own] / (sizes[own] - shares[i]));
        labels[i] = cheapest(k, [&](i32 j) {
            const Floats joining = to_floats(load<Ints>(distances + j)) * load<Floats>(&factors[j]);
            return lesser(LANE_NUMBERS + j, Ints{} + i32(k - 1)) == own ? Floats{} + staying : joining;
        });
    });
}

// Exactly what `assign` gives for the unrounded `points` and `means`. Rounding moves a distance by at most the
// root of the number of columns, so only the centres within twice that of the nearest are measured again.
inline void assign_screened(const RoundedRows& rows, const RoundedRows& centres, Grid<const double> points,
                            Grid<const double> means, i32* labels, double* nearest) {
    constexpr int AT_ONCE = 4;  // independent sums, to hide latency
    const double slack = 2 * std::sqrt(points.columns) + 1;
    Size row[AT_ONCE] = {}, centre[AT_ONCE] = {};
    int waiting = 0;
    auto settle = [&] {
        double sums[AT_ONCE] = {};
        const double* later = points[std::max<Size>(std::min(row[0] + AT_ONCE, points.rows - AT_ONCE), 0)];
        for (Size a = 0; a < points.columns; ++a) {
            __builtin_prefetch(later + AT_ONCE * a);
#pragma GCC unroll 4
            for (int w = 0; w < AT_ONCE; ++w) {
                const double difference = points[row[w]][a] - means[centre[w]][a];
                sums[w] += difference * difference;
            }
        }
        for (int w = 0; w < waiting; ++w)
            if (sums[w] < nearest[row[w]]) nearest[row[w]] = sums[w], labels[row[w]] = centre[w];
        waiting = 0;
    };
    for_each_row(rows, centres, [&](Size i, const i32* distances) {
        const i32 least = distances[cheapest(means.rows, [&](Size j) { return load<Ints>(distances + j); })];
        const double reach = std::sqrt(greater(least, 0)) + slack;
        labels[i] = 0, nearest[i] = std::numeric_limits<double>::infinity();
        for (Size j = 0; j < means.rows; ++j) {
            if (distances[j] > reach * reach) continue;
            row[waiting] = i, centre[waiting] = j;
            if (++waiting == AT_ONCE) settle();
        }
    });
    if (waiting) settle();
}

// Moves the rows whose label has changed between the clusters' weighted sums, whose last column is the weight.
// A label out of range is no cluster.
inline void move_rounded(Grid<const i16> rows, const double* weights, const i32* before, const i32* after,
                         Grid<double> sums) {
    auto add = [&](const i16* row, i32 label, double weight) {
        if (label < 0 || label >= sums.rows) return;
        double* sum = sums[label];
        for (Size a = 0; a < sums.columns - 1; ++a) sum[a] += weight * row[a];
        sum[sums.columns - 1] += weight;
    };
    for (Size i = 0; i < rows.rows; ++i)
        if (before[i] != after[i]) add(rows[i], before[i], -weights[i]), add(rows[i], after[i], weights[i]);
}

constexpr RoundedKernels ROUNDED_KERNELS = {
    squared_radius, round_rows, assign_rounded, reassign_rounded, assign_screened, move_rounded,
};

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
