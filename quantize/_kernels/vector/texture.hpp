// What each cell of CELL x CELL pixels holds: texture, which hides error, or strokes, which must stay.
#pragma once

#include "../kernels.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// The mean distance of a cell's lightness from its mean.
inline void measure_texture(Grid<const FixedPointColor> pixels, Grid<float> out) {
    const Size width = pixels.columns, padded = out.columns * CELL;
    std::vector<i16> lightness(CELL * padded);
    for (Size cell_y = 0; cell_y < out.rows; ++cell_y) {
        for (int n = 0; n < CELL; ++n) {
            const FixedPointColor* row = pixels[std::min(cell_y * CELL + n, pixels.rows - 1)];
            i16* line = &lightness[n * padded];
            for (Size x = 0; x < width; ++x) line[x] = row[x].c[0];
            std::fill(line + width, line + padded, line[width - 1]);
        }
        for (Size cell_x = 0; cell_x < out.columns; ++cell_x) {
            Int4 rows[CELL], sum{}, spread{};
            for (int n = 0; n < CELL; ++n)
                sum += rows[n] = to_ints(load<Short4>(&lightness[n * padded + cell_x * CELL]));
            const i32 total = sum[0] + sum[1] + sum[2] + sum[3];
            for (Int4 row : rows) spread += greater(row * (CELL * CELL) - total, total - row * (CELL * CELL));
            out[cell_y][cell_x] = (spread[0] + spread[1] + spread[2] + spread[3]) * (1.f / (CELL * CELL * CELL * CELL));
        }
    }
}

// For each cell with the eight around it: the squared range of the colours, and their variance over the most
// that such a range and mean allow. That is 1 where there are just two tones. Also each cell's own extremes of
// lightness.
inline void measure_contrast(Grid<const FixedPointColor> pixels, Grid<float> ranges, Grid<float> two_toned,
                             float* darkest, float* lightest) {
    struct Summary {
        Float4 low = Float4{} + 1e9f, high = Float4{} - 1e9f, sum{}, squares{};
        void add(const Summary& more) {
            low = lesser(low, more.low), high = greater(high, more.high), sum += more.sum, squares += more.squares;
        }
    };
    auto total = [](Float4 each) { return (each[0] + each[1]) + (each[2] + each[3]); };
    const Size rows = ranges.rows, columns = ranges.columns;
    std::vector<Summary> cells(3 * columns);  // a ring of rows
    auto row = [&](Size y) { return &cells[std::clamp<Size>(y, 0, rows - 1) % 3 * columns]; };
    auto summarize = [&](Size y) {
        for (Size x = 0; x < columns; ++x) {
            Summary cell;
            const Size left = x * CELL, last = pixels.columns - 1;
            for (int down = 0; down < CELL; ++down) {
                const FixedPointColor* line = pixels[std::min(y * CELL + down, pixels.rows - 1)];
                auto at = [&](int across) { return widen(load<Short4>(line + std::min(left + across, last))); };
                const Float4 a = at(0), b = at(1), c = at(2), d = at(3);  // in pairs, so that few sums wait
                cell.add({lesser(lesser(a, b), lesser(c, d)), greater(greater(a, b), greater(c, d)), (a + b) + (c + d),
                          (a * a + b * b) + (c * c + d * d)});
            }
            row(y)[x] = cell;
            darkest[y * columns + x] = cell.low[0], lightest[y * columns + x] = cell.high[0];
        }
    };
    summarize(0);
    for (Size y = 0; y < rows; ++y) {
        if (y + 1 < rows) summarize(y + 1);
        const Summary* const lines[] = {row(y - 1), row(y), row(y + 1)};
        for (Size x = 0; x < columns; ++x) {
            Summary all;
            for (const Summary* line : lines)
                for (Size at : {std::max<Size>(x - 1, 0), x, std::min(x + 1, columns - 1)}) all.add(line[at]);
            constexpr float COUNT = 9 * CELL * CELL;
            const Float4 mean = all.sum / COUNT, range = all.high - all.low;
            ranges[y][x] = total(range * range);
            two_toned[y][x] =
                total(all.squares / COUNT - mean * mean) / std::max(total((all.high - mean) * (mean - all.low)), 1.f);
        }
    }
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
