// The loops of an animation: holding pixels still where a change is not worth its bits, and painting the others.
#pragma once

#include "kernels.hpp"

namespace quantize {

// Errors are squared distances, in 8-bit levels.
struct Steadiness {
    float reach;          // the error at which a later pixel no longer counts as this one, lasting
    float tolerance;      // a flat cell is left alone under this mean error, summed over the time that it would last
    float masking;        // the share by which each level of a cell's texture raises that
    float shift_weight;   // what the error of a cell's mean adds
    float chroma_weight;  // of the two colour differences, beside luma
};

// `frames` are this one and those that follow, and `spans` what each counts for. `before` is the one before, or null.
// Updates `steady`, and gives each pixel that it changes the time for which that will last.
void hold_steady(const Rgba* before, const std::vector<const Rgba*>& frames, const std::vector<float>& spans,
                 const Steadiness& steadiness, Grid<Rgba> steady, float* lifetimes);

using PaletteWords = std::array<u32, 256>;  // a palette's colours, as words

// Gives each pixel that stays the index that shows it as `before`, which is that of `entries` if the palette has
// its colour. The others keep what `held` has. Adds MAY_SKIP where the same opaque colour lies `under` the layer.
void hold_layer(Grid<const Rgba> before, const Rgba* under, const float* lifetimes, const u8* entries,
                const PaletteWords& palette, int skip, i16* held);

// Paints all but `skip` onto the screen, and turns the indices that changed nothing into `skip`.
void paint_layer(u8* indices, const PaletteWords& palette, int skip, Grid<Rgba> screen);

// Draws `count` of the pixels that change, in order, by the root of their cell's weight times their lifetime.
// One like the pixel before it counts as `repeat_weight`. Returns the weight of them all, counted so.
double sample_changes(Grid<const Rgba> pixels, Grid<const float> weights, const float* lifetimes, float repeat_weight,
                      i64* places, Size count);

u64 squared_difference(const u8* a, const u8* b, Size count);

}  // namespace quantize
