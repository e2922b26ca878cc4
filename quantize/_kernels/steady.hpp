// Holding an animation's pixels still where a change is not worth its bits.
#pragma once

#include "kernels.hpp"

namespace quantize {

// Errors are squared distances, in 8-bit levels.
struct Steadiness {
    float reach;            // the error at which a later pixel no longer counts as this one, lasting
    float tolerance;        // a flat cell is left alone under this mean error, summed over the time that it would last
    float masking;          // the share by which each level of a cell's texture raises that
    float shift_weight;     // what the error of a cell's mean adds
    float chroma_weight;    // of the two colour differences, beside luma
    std::vector<i32> flat;  // the colours of backgrounds, as words; a pixel that turns to one always shows it
};

// The whole cells of a frame outside which it equals the frame before.
struct Update {
    Grid<const Rgba> pixels;
    Size top, left;
    float span;  // the frames that it counts for
};

// `updates` are this one and those that follow, and `before` is the frame before, or null. Changes `steady`, and gives
// each pixel that it changes the time for which that will last. `lifetimes` covers only the first update.
void hold_steady(const Rgba* before, const std::vector<Update>& updates, const Steadiness& steadiness,
                 Grid<Rgba> steady, float* lifetimes);

}  // namespace quantize
