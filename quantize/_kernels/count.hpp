// Hash-table loops: counting distinct colours, and looking colours up.
#pragma once

#include "common.hpp"

namespace quantize {

struct ColorCounts {
    std::vector<u32> colors;
    std::vector<i64> counts, flat;
};

// Counts rows [first, last). A pixel is flat when it lies in a run of at least `flat_run` equal
// pixels and the one above it is equal too.
ColorCounts count_colors(Grid<const Rgba> pixels, Size first, Size last, Size flat_run);

// Gives each pixel the index that goes with its colour, or 0 for a colour not listed.
void look_up(Grid<const Rgba> pixels, const Rgba* colors, const u8* indices, Size count, u8* out);

// Gives a pixel its colour's index if that colour is listed and a neighbour shares it, else -1.
void mark_flat(Grid<const Rgba> pixels, const Rgba* colors, const u8* indices, Size count, i16* out);

// Gives each pixel its colour's place among distinct `colors`, or 0 for a colour not listed.
void number_pixels(const Rgba* pixels, Size size, const Rgba* colors, Size count, i32* out);

}  // namespace quantize
