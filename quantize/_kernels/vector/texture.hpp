// How busy each cell of CELL x CELL pixels is: the mean distance of its lightness from the cell's mean.
#pragma once

#include "../kernels.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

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

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
