// PNG's row filters: applying them, and moving pixels so that what they leave is cheap to store.
#pragma once

#include "common.hpp"

namespace quantize {

// The first five are PNG's own. The others give each row the one of those that leaves the least sum of
// magnitudes, or the fewest distinct pairs of bytes.
enum Filter { NONE, SUB, UP, AVERAGE, PAETH, LEAST_SUM, FEWEST_PAIRS };

// Each row of `out` is a filter's number and the residuals. A pixel takes `pixel_bytes`, or less than 1.
void filter_rows(Grid<const u8> rows, int pixel_bytes, Filter filter, Grid<u8> out);

struct Rounding {
    Filter filter;                 // one of PNG's own
    bool subtracts_green;          // from red and blue before the filter, as WebP does
    int reach;                     // how far a sample may move from its goal
    const float* bits;             // the cost of each of the 256 residuals
    std::array<float, 4> weights;  // the cost of a squared error in each channel
    float greying;                 // the share of green's error that red and blue aim to copy, to keep the hue
};

// Gives each sample the value of least cost, predicted from the values already given. `weights` multiply the
// cost of each pixel's error, and one of 0 holds it. Alpha neither leaves 0 or 255, nor reaches them.
void round_residuals(Grid<const Rgba> pixels, const float* weights, const Rounding& rounding, Rgba* out);

}  // namespace quantize
