// The loops over an animation's layers, each of which paints what has changed over the screen.
// `skip` is the transparent index, or -1 if there is none.
#pragma once

#include "kernels.hpp"

namespace quantize {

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
