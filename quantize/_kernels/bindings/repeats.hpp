// Parsing a graphic's repeats, and writing them as WebP.
#pragma once

#include "../count.hpp"
#include "../refit.hpp"
#include "../short_matches.hpp"
#include "../vp8l.hpp"
#include "arrays.hpp"

namespace quantize::bindings {

// The tokens of an earlier parse, or none.
using Tokens = Array<const u16, -1>;
using Rows = Array<const u8, -1, -1>;

template <int SHORTEST = SHORTEST_MATCH>
bool is_valid(Token token) {
    if (!token.length) return token.value < 256;
    return token.length >= SHORTEST && token.length <= LONGEST_MATCH && token.value >= 1 && token.value <= WINDOW;
}

// A negative number counts as a very high one.
template <class T, class Natural = std::make_unsigned_t<T>>
Natural highest(const T* values, std::size_t count) {
    Natural most = 0;
    for (std::size_t n = 0; n < count; ++n) most = std::max<Natural>(most, values[n]);
    return most;
}

inline Fresh<u16> parse_repeats(const Rows& rows, const Tokens& earlier, const RepeatSearch& search, const Loss* loss,
                                u8* out) {
    const Token *begin = reinterpret_cast<const Token*>(earlier.data()), *end = begin + earlier.size() / 2;
    require(rows.size() > 0 && rows.size() <= MOST_PARSED);
    require(std::all_of(begin, end, loss && loss->distance_codes ? is_valid<1> : is_valid<>));
    require(search.recent <= MOST_CHAINED && search.chains.size() + search.similar_chains.size() <= 8);
    for (const RunSearch* chains : {&search.chains, &search.similar_chains})
        for (const auto& [span, depth] : *chains) require(span > 0 && depth > 0 && depth <= MOST_CHAINED);
    const std::vector<Token> tokens(begin, end);
    return to_numpy<u16>(
        kernels->parse_repeats(grid<const u8>(rows), begin < end ? &tokens : nullptr, search, loss, out));
}

inline void bind_repeats(nb::module_& m) {
    m.attr("COST_UNIT") = COST_UNIT;
    m.attr("WINDOW") = WINDOW;
    m.attr("MOST_PARSED") = MOST_PARSED;
    nb::class_<RepeatSearch>(m, "RepeatSearch")
        .def(nb::init<RunSearch, RunSearch, int, i32, i32, i32, i32, i32>(), nb::kw_only(), nb::arg("chains"),
             nb::arg("similar_chains"), nb::arg("recent"), nb::arg("per_run"), nb::arg("margin"), nb::arg("beam"),
             nb::arg("patience"), nb::arg("lag"));

    // Only the rows [first, last) get weights and are added to `totals`. They look up to three rows beyond.
    expose(
        m, "measure_smoothness",
        +[](Pixels pixels, Size first, Size last, Colors colors, FixedPointPalette points, float step, float rim_step,
            float gain, Array<i32, -1, -1> numbers, Array<float, -1, -1> weights, Array<double, -1, 5> totals) {
            require(same_grid(pixels, numbers) && same_grid(pixels, weights) && colors.size() > 0 && step > 0);
            require(same_grid(colors, points) && colors.shape(0) == totals.shape(0));
            require(0 <= first && first <= last && last <= static_cast<Size>(pixels.shape(0)));
            require(pixels.size() > 0);
            number_pixels(grid<const Rgba>(pixels).data, numbers.size(), rgba(colors), colors.shape(0), numbers.data());
            kernels->measure_smoothness(grid<const i32>(numbers), first, last, fixed_point(points),
                                        {step, rim_step, gain}, weights.data(),
                                        reinterpret_cast<Surroundings*>(totals.data()));
        });

    m.def("solve_entries",
          [](nb::iterable bands, Colors colors, FixedPointPalette points, Colors palette, FixedPointPalette entries,
             Array<const u8, -1> is_free, Array<const double, -1, 3> scales, Array<double, -1, 4> moves) {
              require(same_grid(colors, points));
              require(same_grid(palette, entries) && same_grid(palette, moves) && is_free.size() == palette.shape(0));
              require(palette.shape(0) <= 256);
              std::vector<Scale> terms;
              for (const double* row = scales.data(); row < scales.data() + scales.size(); row += 3) {
                  require(row[0] >= 1 && row[0] <= 256);
                  terms.push_back({static_cast<int>(row[0]), row[1], row[2]});
              }
              nb::iterator rest = nb::iter(bands);
              std::tuple<Array<const i32, -1, -1>, Weights, Rows> band;
              auto next_band = [&]() -> MappedBand {
                  const nb::gil_scoped_acquire locked;
                  if (rest == nb::iterator::sentinel()) return {};
                  const auto& [numbers, weights, indices] = band = nb::cast<decltype(band)>(*rest, false);
                  ++rest;
                  require(same_grid(numbers, weights) && same_grid(numbers, indices));
                  require(highest(indices.data(), indices.size()) < palette.shape(0));
                  require(highest(numbers.data(), numbers.size()) < colors.shape(0));
                  return {grid<const i32>(numbers), weights.data(), indices.data()};
              };
              const nb::gil_scoped_release unlocked;
              solve_entries({rgba(colors), rgba(palette), fixed_point(points), fixed_point(entries), is_free.data(),
                             static_cast<Size>(is_free.size())},
                            terms, next_band, reinterpret_cast<std::array<double, 4>*>(moves.data()));
          });

    expose(
        m, "parse_repeats", +[](Rows rows, Tokens earlier, const RepeatSearch& search) {
            return parse_repeats(rows, earlier, search, nullptr, std::vector<u8>(rows.size()).data());
        });

    expose(
        m, "parse_short_matches", +[](Rows rows, Size chunk, u32 memory) {
            require(chunk >= 2 * LONGEST_MATCH && chunk <= WINDOW && memory < 100);
            return to_numpy<u16>(parse_short_matches(rows.data(), rows.size(), chunk, memory));
        });

    expose(
        m, "write_vp8l",
        +[](Tokens tokens, int width, int height, int row_bytes, int tile_bits, int groups, Colors palette,
            Array<const i32, WINDOW + 1> distance_codes) {
            const Token *begin = reinterpret_cast<const Token*>(tokens.data()), *end = begin + tokens.size() / 2;
            const auto* colors = reinterpret_cast<const std::array<u8, 4>*>(palette.data());
            const i32* codes = distance_codes.data();
            Size bytes = 0;
            for (const Token* token = begin; token < end; ++token) bytes += std::max<int>(token->length, 1);
            require(std::all_of(begin, end, is_valid<1>) && row_bytes > 0 && bytes == Size{row_bytes} * height);
            require(bytes > 0 && groups >= 0 && tile_bits >= 2 && tile_bits <= 9 && palette.size() > 0 &&
                    palette.shape(0) <= 256);
            require(std::all_of(codes + 1, codes + WINDOW + 1, [](i32 code) { return code > 0 && code < 1 << 20; }));
            const Vp8lImage image{width, height, row_bytes, tile_bits, groups, {colors, colors + palette.shape(0)}};
            return to_numpy<u8>(write_vp8l(image, begin, end - begin, codes));
        });

    expose(
        m, "parse_near_repeats",
        +[](Rows rows, Tokens earlier, const RepeatSearch& search, Array<const i32, -1, -1> color_numbers,
            Weights weights, FixedPointPalette colors, Array<const float, -1> held_from, FixedPointPalette palette,
            Array<const u8, 256> classes, int depth, float scale, Array<const i32, -1> distance_codes, Indices out) {
            require((depth == 1 || depth == 2 || depth == 4 || depth == 8) && palette.shape(0) <= 1u << depth);
            require(same_grid(rows, out) && same_grid(color_numbers, weights) &&
                    weights.size() == rows.size() * (8 / depth));
            require(highest(color_numbers.data(), weights.size()) < colors.shape(0) &&
                    held_from.size() == colors.shape(0));
            const i32* codes = distance_codes.size() ? distance_codes.data() : nullptr;
            require(!codes ||
                    (distance_codes.size() == WINDOW + 1 && *std::min_element(codes, codes + WINDOW + 1) > 0));
            const Loss loss{color_numbers.data(),
                            weights.data(),
                            fixed_point(colors),
                            held_from.data(),
                            fixed_point(palette),
                            static_cast<Size>(palette.shape(0)),
                            classes.data(),
                            depth,
                            scale,
                            codes};
            return parse_repeats(rows, earlier, search, &loss, out.data());
        });
}

}  // namespace quantize::bindings
