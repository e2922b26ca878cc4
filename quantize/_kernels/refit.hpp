// Least squares for a palette's entries, given the indices that were really chosen.
#pragma once

#include <functional>

#include "common.hpp"

namespace quantize {

// A graphic's colours, and the entries that it was given.
struct Mapping {
    const Rgba *colors, *palette;
    const FixedPointColor *points, *entries;  // the same two, for measuring errors
    const u8* is_free;                        // for each entry
    Size palette_size;
};

// Some of its rows, as the colour's number, the weight and the index of each pixel. No square spans two bands.
struct MappedBand {
    Grid<const i32> numbers;
    const float* weights;
    const u8* indices;
};

// The errors of the means of squares with this side, to the second and to the fourth power. Each of the two
// sums is scaled to come to its share. A square weighs as the mean of its pixels.
struct Scale {
    int side;
    double squares, fourths;
};

// Takes one Newton step on those sums. `moves` gets that of each entry, in premultiplied RGBA.
// `next_band` gives the bands in turn, and then one without rows.
void solve_entries(const Mapping& mapping, const std::vector<Scale>& scales,
                   const std::function<MappedBand()>& next_band, std::array<double, 4>* moves);

}  // namespace quantize
