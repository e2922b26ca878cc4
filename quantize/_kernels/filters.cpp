#include "filters.hpp"

namespace quantize {
namespace {

inline u8 predict(Filter filter, u8 left, u8 above, u8 corner) {
    if (filter != PAETH) return filter == NONE ? 0 : filter == SUB ? left : filter == UP ? above : (left + above) / 2;
    const i16 pivot = 3 * corner - above - left;  // as in unfilter.hpp
    const u8 low = std::min(left, above), high = std::max(left, above);
    return pivot > low ? (high > pivot ? corner : low) : high;
}

template <Filter FILTER>
void filter_row(const u8* row, const u8* above, Size length, Size pixel_bytes, u8* out) {
    *out++ = FILTER;
    for (Size x = 0; x < std::min(pixel_bytes, length); ++x) out[x] = row[x] - predict(FILTER, 0, above[x], 0);
    for (Size x = pixel_bytes; x < length; ++x)
        out[x] = row[x] - predict(FILTER, row[x - pixel_bytes], above[x], above[x - pixel_bytes]);
}

constexpr std::array ROW_FILTERS{filter_row<NONE>, filter_row<SUB>, filter_row<UP>, filter_row<AVERAGE>,
                                 filter_row<PAETH>};

Size sum_of_magnitudes(const std::vector<u8>& row) {
    Size sum = 0;
    for (std::size_t x = 1; x < row.size(); ++x) sum += std::min<u8>(row[x], -row[x]);
    return sum;
}

// `seen` has a 0 for each pair, before and after.
Size distinct_pairs(const std::vector<u8>& row, u8* seen) {
    const u8 *first = row.data(), *last = first + row.size() - 1;
    Size count = 0;
    for (const u8* at = first; at < last; ++at) count += !std::exchange(seen[at[0] << 8 | at[1]], 1);
    for (const u8* at = first; at < last; ++at) seen[at[0] << 8 | at[1]] = 0;
    return count;
}

// Returns the value of least cost around `goal`, and at least `margin` from 0 and 255.
inline int cheapest(float goal, int predicted, float weight, int margin, const Rounding& rounding) {
    const int nearest = std::clamp(static_cast<int>(goal + 0.5f), margin, 255 - margin);
    const int last = std::min(nearest + rounding.reach, 255 - margin);
    int best = nearest;
    float least = std::numeric_limits<float>::infinity();
    for (int value = std::max(nearest - rounding.reach, margin); value <= last; ++value) {
        const float cost = rounding.bits[(value - predicted) & 255] + weight * ((value - goal) * (value - goal));
        best = cost < least ? value : best, least = std::min(cost, least);
    }
    return best;
}

}  // namespace

void filter_rows(Grid<const u8> rows, int pixel_bytes, Filter filter, Grid<u8> out) {
    std::vector<u8> nothing(rows.columns), trial(out.columns), seen(filter == FEWEST_PAIRS ? 1 << 16 : 0);
    for (Size y = 0; y < rows.rows; ++y) {
        const u8* above = y ? rows[y - 1] : nothing.data();
        if (filter <= PAETH) {
            ROW_FILTERS[filter](rows[y], above, rows.columns, pixel_bytes, out[y]);
            continue;
        }
        Size least = std::numeric_limits<Size>::max();
        for (auto apply : ROW_FILTERS) {
            apply(rows[y], above, rows.columns, pixel_bytes, trial.data());
            const Size cost = filter == LEAST_SUM ? sum_of_magnitudes(trial) : distinct_pairs(trial, seen.data());
            if (cost < least) least = cost, std::copy(trial.begin(), trial.end(), out[y]);
        }
    }
}

void round_residuals(Grid<const Rgba> pixels, const float* weights, const Rounding& rounding, Rgba* out) {
    using Samples = std::array<u8, 4>;
    constexpr int RED = 0, GREEN = 1, BLUE = 2, ALPHA = 3;
    const Size width = pixels.columns;
    for (Size at = 0; at < pixels.size(); ++at) {
        out[at] = pixels.data[at];
        if (!weights[at] || !out[at].a) continue;
        auto given = [&](bool exists, Size back) { return exists ? bits_of<Samples>(out[at - back]) : Samples{}; };
        const bool has_left = at % width, has_above = at >= width;
        const Samples left = given(has_left, 1), above = given(has_above, width);
        const Samples corner = given(has_left && has_above, width + 1);
        Samples samples = bits_of<Samples>(out[at]);
        const float opacity = samples[ALPHA] / 255.f;
        auto move = [&](int c, float shift, float weight, bool less_green) {
            auto stored = [&](const Samples& pixel) -> u8 { return pixel[c] - less_green * pixel[GREEN]; };
            const int predicted =
                predict(rounding.filter, stored(left), stored(above), stored(corner)) + less_green * samples[GREEN];
            samples[c] = cheapest(samples[c] + shift, predicted, weight * rounding.weights[c], c == ALPHA, rounding);
        };
        const float weight = weights[at] * (opacity * opacity);
        move(GREEN, 0, weight, false);
        for (int c : {RED, BLUE})
            move(c, rounding.greying * (samples[GREEN] - out[at].g), weight, rounding.subtracts_green);
        if (samples[ALPHA] < 255) move(ALPHA, 0, weights[at], false);
        out[at] = bits_of<Rgba>(samples);
    }
}

}  // namespace quantize
