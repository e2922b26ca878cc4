// Parsing a graphic's repeats, and writing them as WebP.
#pragma once

#include "../count.hpp"
#include "../vp8l.hpp"
#include "arrays.hpp"

namespace quantize::bindings {

// The tokens of an earlier parse, or none.
using Tokens = Array<const u16, -1>;
using Rows = Array<const u8, -1, -1>;

inline bool is_valid(Token token) {
    if (!token.length) return token.value < 256;
    return token.length >= SHORTEST_MATCH && token.length <= LONGEST_MATCH && token.value >= 1 && token.value <= WINDOW;
}

inline Fresh<u16> parse_repeats(const Rows& rows, const Tokens& earlier, const RepeatSearch& search, const Loss* loss,
                                u8* out) {
    const Token *begin = reinterpret_cast<const Token*>(earlier.data()), *end = begin + earlier.size() / 2;
    require(rows.size() > 0 && rows.size() <= MOST_PARSED && std::all_of(begin, end, is_valid));
    const TokenCounts counts = tally(begin, end);
    return to_numpy<u16>(
        kernels->parse_repeats(grid<const u8>(rows), begin < end ? &counts : nullptr, search, loss, out));
}

inline void bind_repeats(nb::module_& m) {
    m.attr("COST_UNIT") = COST_UNIT;
    m.attr("WINDOW") = WINDOW;
    m.attr("MOST_PARSED") = MOST_PARSED;
    nb::class_<RepeatSearch>(m, "RepeatSearch")
        .def(nb::init<RunSearch, RunSearch, i32, i32, i32, i32>(), nb::kw_only(), nb::arg("chains"),
             nb::arg("similar_chains"), nb::arg("per_run"), nb::arg("margin"), nb::arg("beam"), nb::arg("patience"));

    expose(
        m, "measure_smoothness",
        +[](Pixels pixels, Colors colors, FixedPointPalette points, float step, float rim_step, float gain,
            Array<i32, -1, -1> numbers, Array<float, -1, -1> weights, Array<double, -1, 5> totals) {
            require(same_grid(pixels, numbers) && same_grid(pixels, weights) && colors.size() > 0 && step > 0);
            require(same_grid(colors, points) && colors.shape(0) == totals.shape(0));
            measure_smoothness(grid<const Rgba>(pixels), rgba(colors), fixed_point(points), colors.shape(0), step,
                               rim_step, gain, numbers.data(), weights.data(),
                               reinterpret_cast<Surroundings*>(totals.data()));
        });

    expose(
        m, "parse_repeats", +[](Rows rows, Tokens earlier, const RepeatSearch& search) {
            return parse_repeats(rows, earlier, search, nullptr, std::vector<u8>(rows.size()).data());
        });

    expose(
        m, "write_vp8l",
        +[](Tokens tokens, int width, int height, int row_bytes, int tile_bits, Colors palette,
            Array<const i32, WINDOW + 1> distance_codes) {
            const Token *begin = reinterpret_cast<const Token*>(tokens.data()), *end = begin + tokens.size() / 2;
            const auto* colors = reinterpret_cast<const std::array<u8, 4>*>(palette.data());
            const i32* codes = distance_codes.data();
            Size bytes = 0;
            for (const Token* token = begin; token < end; ++token) bytes += std::max<int>(token->length, 1);
            require(std::all_of(begin, end, is_valid) && row_bytes > 0 && bytes == Size{row_bytes} * height);
            require(bytes > 0 && tile_bits >= 2 && tile_bits <= 9 && palette.size() > 0 && palette.shape(0) <= 256);
            require(std::all_of(codes + 1, codes + WINDOW + 1, [](i32 code) { return code > 0 && code < 1 << 20; }));
            const Vp8lImage image{width, height, row_bytes, tile_bits, {colors, colors + palette.shape(0)}};
            return to_numpy<u8>(write_vp8l(image, begin, end - begin, codes));
        });

    expose(
        m, "parse_near_repeats",
        +[](Rows rows, Tokens earlier, const RepeatSearch& search, Array<const i32, -1, -1> color_numbers,
            Weights weights, FixedPointPalette colors, Array<const float, -1> held_from, FixedPointPalette palette,
            Array<const u8, 256> classes, int depth, float scale, Indices out) {
            require((depth == 1 || depth == 2 || depth == 4 || depth == 8) && palette.shape(0) <= 1u << depth);
            require(same_grid(rows, out) && same_grid(color_numbers, weights) &&
                    weights.size() == rows.size() * (8 / depth));
            const u32* numbers = reinterpret_cast<const u32*>(color_numbers.data());
            const u32 highest =
                std::reduce(numbers, numbers + weights.size(), 0u, [](u32 a, u32 b) { return std::max(a, b); });
            require(highest < colors.shape(0) && held_from.size() == colors.shape(0));
            const Loss loss{color_numbers.data(),
                            weights.data(),
                            fixed_point(colors),
                            held_from.data(),
                            fixed_point(palette),
                            static_cast<Size>(palette.shape(0)),
                            classes.data(),
                            depth,
                            scale};
            return parse_repeats(rows, earlier, search, &loss, out.data());
        });
}

}  // namespace quantize::bindings
