// What a rate-aware remapper aims at in one pixel. Errors are diffused, so the error left at a pixel is
// `target + carry * (the error left at the one before) - shown`, and it costs `weight * its square` bits.
#pragma once

#include "../kernels.hpp"
#include "palette_search.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

struct Goal {
    Short4 target;
    Short4 carry;   // in 32768ths
    Short4 strict;  // the bits in which `shown` must equal `target`
    float weight;
    int held;

    bool opaque() const { return strict[3] != 0; }
};

inline Short4 wanted(const Goal& goal, Short4 error_before) { return goal.target + scaled(error_before, goal.carry); }

class Goals {
public:
    Goals(const Canvas& canvas, const Pricing& pricing, const PaletteSearch& palette)
        : canvas_(canvas), weights_(pricing.weights), palette_(palette), limit_(Short4{} + pricing.error_limit) {
        for (int n = 0; n < 4; ++n) shares_[n] = narrow(Float4{} + pricing.shares[n] * 32767);
    }

    // `above` points at the error left in the pixel above; its two neighbours are read too.
    Goal at(Size y, Size x, const Short4* above) const {
        if (const int held = canvas_.held_at(y, x); held >= 0)
            return {palette_[held & INDEX_MASK], Short4{}, Short4{} - 1, 0, held};
        const Short4 color = load<Short4>(&canvas_.pixels[y][x]);
        const Short4 solid = (color == 0) & Short4{0, 0, 0, -1};  // an opaque pixel inherits no error in alpha
        const Short4 inherited =
            scaled(above[1], shares_[1]) + scaled(above[0], shares_[2]) + scaled(above[-1], shares_[3]);
        return {color + (lesser(greater(inherited, -limit_), limit_) & ~solid), shares_[0] & ~solid,
                palette_.any_opaque() ? solid : Short4{}, weights_[y / CELL][x / CELL], -1};
    }

private:
    const Canvas canvas_;
    const Grid<const float> weights_;
    const PaletteSearch& palette_;
    Short4 limit_, shares_[4];
};

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
