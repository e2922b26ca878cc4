// PNG's row filters.
#pragma once

#include "../filters.hpp"
#include "arrays.hpp"

namespace quantize::bindings {

inline void bind_filters(nb::module_& m) {
    expose(
        m, "filter_rows", +[](Array<const u8, -1, -1> rows, int pixel_bytes, int filter, Array<u8, -1, -1> out) {
            require(out.shape(0) == rows.shape(0) && out.shape(1) == rows.shape(1) + 1);
            require(pixel_bytes > 0 && filter >= NONE && filter <= FEWEST_PAIRS);
            filter_rows(grid<const u8>(rows), pixel_bytes, Filter(filter), grid<u8>(out));
        });

    expose(
        m, "round_residuals",
        +[](Pixels pixels, Weights weights, int filter, bool subtracts_green, int reach, Array<const float, 256> bits,
            Four channel_weights, float greying, Array<u8, -1, -1, 4> out) {
            require(same_grid(pixels, weights) && same_grid(pixels, out) && filter >= NONE && filter <= PAETH);
            require(reach >= 0 && reach < 256 && greying >= 0 && greying <= 1);
            round_residuals(grid<const Rgba>(pixels), weights.data(),
                            {Filter(filter), subtracts_green, reach, bits.data(), channel_weights, greying},
                            reinterpret_cast<Rgba*>(out.data()));
        });
}

}  // namespace quantize::bindings
