// Dithering without regard to file size: error diffusion and ordered patterns.
#pragma once

#include "../kernels.hpp"
#include "palette_search.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

inline Float4 within(Float4 value, float limit) { return lesser(greater(value, Float4{} - limit), Float4{} + limit); }

// Remembers what a costly function gave for recent colours.
template <class Value, int BITS>
class Memo {
public:
    template <class Compute>
    const Value& get(Short4 color, Compute compute) {
        const u64 key = load<u64>(&color);
        Entry& entry = entries_[(key * GOLDEN) >> (64 - BITS)];
        if (entry.key != key) entry = {key, compute()};
        return entry.value;
    }

private:
    struct Entry {
        u64 key = ~u64{0};  // no colour: the fourth coordinate is never negative
        Value value;
    };
    std::vector<Entry> entries_{Size{1} << BITS};
};

// The nearest colour that a mixture of the entries can show, by Gilbert's algorithm.
inline Short4 within_reach(Short4 color, const PaletteSearch& palette, Size count) {
    constexpr int STEPS = 32;
    constexpr float CHROMA_SHARE = 0.25f;  // where something has to give, tone is kept before hue
    const bool opaque = color[3] == 0 && palette.any_opaque();
    const Float4 goal = widen(color);
    auto dot = [](Float4 a, Float4 b) {
        return (a[0] * b[0] + a[3] * b[3]) + (a[1] * b[1] + a[2] * b[2]) * CHROMA_SHARE;
    };
    Float4 mix = widen(palette[palette.nearest(color, opaque)]);
    bool outside = false;
    for (int step = 0; step < STEPS; ++step) {
        const Float4 missing = goal - mix;
        Float4 way{};
        float furthest = 0;
        for (int i = 0; i < count; ++i) {
            const Float4 towards = widen(palette[i]) - mix;
            const float along = dot(towards, missing);
            if (along > furthest && palette[i][3] < (opaque ? 1 : OUT_OF_REACH)) furthest = along, way = towards;
        }
        outside |= furthest < dot(missing, missing);
        if (furthest < 1) break;
        mix += way * std::min(1.f, furthest / dot(way, way));
    }
    return outside ? narrow(mix) : color;
}

// Rows go in bands, each band the other way from the last. Within one, every row trails the row above by
// two pixels, so that the processor can work on them all at once.
// `aim` gives the colour to be shown for a pixel, and `choose` the entry for a target. `handed_on` holds the errors of
// the two rows before `first_row`, and afterwards those of the last two.
template <int BAND, class Aim, class Choose>
void diffuse_in_bands(const Canvas canvas, const PaletteSearch& palette, const Diffusion diffusion, Size first_row,
                      float* handed_on, u8* out, Aim aim, Choose choose) {
    constexpr Size MARGIN = 2, LAG = 2;
    const Size width = canvas.pixels.columns, stride = width + 2 * MARGIN;
    std::vector<Float4> errors((BAND + 2) * stride);  // what each pixel left, from two rows before the band
    Float4 entries[256];
    for (int index = 0; index < 256; ++index) entries[index] = widen(palette[index]);
    const std::array<float, 6> shares = diffusion.shares;
    const Float4 ahead = Float4{} + shares[0], behind = Float4{} + shares[2], below = Float4{} + shares[3],
                 beyond = Float4{} + shares[4];
    const bool reaches_two = shares[1] != 0 || shares[5] != 0;

    auto band = [&, data = errors.data()](Size top, auto direction) {
        constexpr Size STEP = direction;
        auto visit = [&](int row, Size along) __attribute__((always_inline)) {
            const Size x = STEP > 0 ? along : width - 1 - along, at = (top + row) * width + x;
            Float4 *made = data + (row + 2) * stride + MARGIN + x, error{};
            int index = canvas.held ? canvas.held[at] : -1;
            if (index < 0) {
                const Short4 color = load<Short4>(canvas.pixels.data + at);
                const Size came = row ? STEP : -STEP;  // the way that the row above went
                Float4 inherited = made[came - stride] * behind + made[-stride] * below + made[-came - stride] * beyond;
                if (reaches_two) inherited += made[-2 * stride] * shares[5] + made[-2 * STEP] * shares[1];
                Float4 target = (widen(aim(color)) + inherited) + made[-STEP] * ahead;
                const bool opaque = color[3] == 0;
                if (opaque) target = Float4(Int4(target) & Int4{-1, -1, -1, 0});
                index = choose(narrow(target), opaque);
                error = within(target - entries[index], diffusion.error_limit);
            }
            out[at] = index, *made = error;
        };
        const int rows = std::min<Size>(BAND, canvas.pixels.rows - top);
        for (Size n = 0; n < width + LAG * (BAND - 1); ++n) {
            const bool whole = rows == BAND && n >= LAG * (BAND - 1) && n < width;
#pragma GCC unroll 4
            for (int row = 0; row < BAND; ++row)
                if (whole || (row < rows && n >= LAG * row && n - LAG * row < width)) visit(row, n - LAG * row);
        }
        std::copy_n(errors.begin() + rows * stride, 2 * stride, errors.begin());
    };
    const Size row_bytes = width * sizeof(Float4);
    for (int n = 0; n < 2; ++n) std::memcpy(&errors[n * stride + MARGIN], handed_on + n * 4 * width, row_bytes);
    for (Size top = 0; top < canvas.pixels.rows; top += BAND)
        (first_row + top) / BAND % 2 ? band(top, std::integral_constant<Size, -1>{})
                                     : band(top, std::integral_constant<Size, 1>{});
    for (int n = 0; n < 2; ++n) std::memcpy(handed_on + n * 4 * width, &errors[n * stride + MARGIN], row_bytes);
}

inline void diffuse(const Canvas& canvas, const Diffusion& diffusion, Size first_row, float* errors, u8* out) {
    const PaletteSearch palette(canvas.palette, canvas.palette_size);
    auto itself = [](Short4 color) { return color; };
    auto nearest = [&](Short4 target, bool opaque) { return palette.nearest(target, opaque); };
    if (diffusion.is_strong) {
        Memo<FixedPointColor, 15> memo;
        auto reachable = [&](Short4 color) {
            return load<Short4>(&memo.get(
                color, [&] { return bits_of<FixedPointColor>(within_reach(color, palette, canvas.palette_size)); }));
        };
        // Strong diffusion draws worms unless every row turns.
        diffuse_in_bands<1>(canvas, palette, diffusion, first_row, errors, out, reachable, nearest);
    } else if (diffusion.grain_bits > 0) {
        Memo<u8, 13> memo;
        const i16 cell = 1 << std::min(diffusion.grain_bits, 8);
        const Short4 grain = {cell, cell, cell, 1};
        diffuse_in_bands<4>(
            canvas, palette, diffusion, first_row, errors, out, itself,
            [&, mask = -grain, half = grain / 2](Short4 target, bool opaque) {
                const Short4 middle = (target & mask) | half;
                return opaque ? memo.get(
                                    middle, [&]() __attribute__((
                                                noinline)) { return static_cast<u8>(nearest(middle, true)); })
                              : nearest(target, false);
            });
    } else {
        diffuse_in_bands<4>(canvas, palette, diffusion, first_row, errors, out, itself, nearest);
    }
}

// Knoll's pattern dithering: a colour's recipe is the entries that diffusing it into itself would
// pick, from dark to light, and the threshold map picks one of them.
inline void pattern(const Canvas& canvas, Grid<const u8> thresholds, float strength, u8* out) {
    using Recipe = std::array<u8, PATTERN_LEVELS>;
    constexpr float MOST_OWED = 8000;  // keeps squared distances within 31 bits
    const PaletteSearch palette(canvas.palette, canvas.palette_size);
    auto make_recipe = [&](Short4 color) {
        const Float4 goal = widen(within_reach(color, palette, canvas.palette_size));
        Recipe recipe;
        Float4 owed{};
        for (u8& index : recipe) {
            index = palette.nearest(narrow(within(goal + owed, MOST_OWED)), color[3] == 0);
            owed = (owed + goal - widen(palette[index])) * strength;
        }
        std::sort(recipe.begin(), recipe.end(), [entries = canvas.palette](u8 a, u8 b) {
            return entries[a].c[0] * 256 + a < entries[b].c[0] * 256 + b;
        });
        return recipe;
    };
    Memo<Recipe, 15> recipes;
    for (Size y = 0; y < canvas.pixels.rows; ++y)
        for (Size x = 0; x < canvas.pixels.columns; ++x) {
            const Short4 color = load<Short4>(&canvas.pixels[y][x]);
            const int level = thresholds[y % thresholds.rows][x % thresholds.columns] * PATTERN_LEVELS / 256;
            const int index = canvas.held_at(y, x);
            *out++ = index >= 0 ? index : recipes.get(color, [&] { return make_recipe(color); })[level];
        }
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
