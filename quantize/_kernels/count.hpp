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

// For each colour, its pixels' weights added up, and how its areas lie.
struct Surroundings {
    double weight;
    double inside;      // pixels whose four neighbours have their colour
    double soft_edges;  // sides of its pixels that face a colour within `step`
    double hard_edges;  // and those that face any other
    double rims;        // soft edges behind which, two or three pixels on, lies a colour beyond `rim_step`
};

// Gives each pixel its colour's place in `colors`, and the weight 1 + gain * smoothness^2. Smoothness is the
// mean over its four neighbours of 1 / (1 + (distance / step)^2), between their `points`.
// Only the rows [first, last) get weights and are added to `totals`. They look up to three rows beyond.
void measure_smoothness(Grid<const Rgba> pixels, Size first, Size last, const Rgba* colors,
                        const FixedPointColor* points, Size count, float step, float rim_step, float gain, i32* numbers,
                        float* weights, Surroundings* totals);

}  // namespace quantize
