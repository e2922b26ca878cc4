// Giving pixels their indices, with and without regard to their bits.
#pragma once

#include "arrays.hpp"

namespace quantize::bindings {

inline Canvas make_canvas(const FixedPointColors& pixels, const Held& held, const FixedPointPalette& palette) {
    const Size palette_size = palette.shape(0);
    require(pixels.size() > 0 && palette_size >= 1 && palette_size <= 256 && (!held || same_grid(*held, pixels)));
    if (held) {
        int highest = 0;
        for (std::size_t i = 0, size = held->size(); i < size; ++i)
            highest = std::max(highest, std::max<int>(held->data()[i], 0) % MAY_SKIP);
        require(highest < palette_size);
    }
    return {grid<const FixedPointColor>(pixels), held ? held->data() : nullptr, fixed_point(palette), palette_size};
}

template <class Cells>
bool covers(const Cells& cells, const FixedPointColors& pixels) {
    return cells.shape(0) == (pixels.shape(0) + CELL - 1) / CELL &&
           cells.shape(1) == (pixels.shape(1) + CELL - 1) / CELL;
}

inline Pricing make_pricing(const FixedPointColors& pixels, const Weights& weights, const Four& shares, i16 error_limit,
                            const Errors& errors) {
    require(covers(weights, pixels) && errors.shape(0) == pixels.shape(1));
    return {grid<const float>(weights), shares, error_limit, reinterpret_cast<FixedPointColor*>(errors.data())};
}

// What is on screen, a factor on each pixel's weight, and the transparent index.
using Screen = std::optional<std::tuple<FixedPointColors, Weights, int>>;

inline std::optional<Overlay> make_overlay(const FixedPointColors& pixels, const FixedPointPalette& palette,
                                           const Screen& screen) {
    if (!screen) return {};
    const auto& [under, factors, skip] = *screen;
    require(same_grid(pixels, under) && same_grid(pixels, factors) && skip >= 0 &&
            skip < static_cast<int>(palette.shape(0)));
    return Overlay{grid<const FixedPointColor>(under).data, factors.data(), skip};
}

inline void check(const Search& search) {
    auto is_power_of_two = [](int n) { return n > 0 && n <= WINDOW / 8 && (n & (n - 1)) == 0; };
    require(is_power_of_two(search.depth) && is_power_of_two(search.rounds) && search.rounds <= search.depth);
    require(search.buckets > 0 && search.rounds < MOST_CANDIDATES / 8 && search.margin >= 0 &&
            search.skip_literal_below < WINDOW && search.indexing_batch > 0 && search.pixels_per_skip > 0);
}

inline void bind_remapping(nb::module_& m) {
    m.attr("OUT_OF_REACH") = OUT_OF_REACH;
    m.attr("CELL") = CELL;
    m.attr("MAY_SKIP") = MAY_SKIP;
    nb::class_<Diffusion>(m, "Diffusion").def(nb::init<std::array<float, 6>, float, bool, int>());
    nb::class_<Search>(m, "Search")
        .def(nb::init<int, int, int, float, float, float, float, float, float, float, float, float, int, int, int>(),
             nb::kw_only(), nb::arg("buckets"), nb::arg("depth"), nb::arg("rounds"), nb::arg("margin"), nb::arg("beam"),
             nb::arg("skip_literal_below"), nb::arg("skip_match_above"), nb::arg("patience"), nb::arg("free_share"),
             nb::arg("free_bits"), nb::arg("first_guess"), nb::arg("learning"), nb::arg("indexing_batch"),
             nb::arg("pixels_per_skip"), nb::arg("most_skips"));
    nb::class_<LzwSearch>(m, "LzwSearch").def(nb::init<float, float, float, int>());

    expose(
        m, "diffuse",
        +[](FixedPointColors pixels, Held held, FixedPointPalette palette, const Diffusion& diffusion, Size top,
            Array<float, 2, -1, 4> errors, Indices out) {
            require(same_grid(pixels, out) && errors.shape(1) == pixels.shape(1) && top >= 0);
            kernels->diffuse(make_canvas(pixels, held, palette), diffusion, top, errors.data(), out.data());
        });

    expose(
        m, "pattern",
        +[](FixedPointColors pixels, Held held, FixedPointPalette palette, Array<const u8, -1, -1> thresholds,
            float strength, Indices out) {
            require(same_grid(pixels, out) && thresholds.size() > 0);
            kernels->pattern(make_canvas(pixels, held, palette), grid<const u8>(thresholds), strength, out.data());
        });

    expose(
        m, "measure_texture", +[](FixedPointColors pixels, Array<float, -1, -1> out) {
            require(covers(out, pixels) && pixels.size() > 0);
            kernels->measure_texture(grid<const FixedPointColor>(pixels), grid<float>(out));
        });

    using Cells = Array<float, -1, -1>;
    expose(
        m, "measure_contrast",
        +[](FixedPointColors pixels, Cells ranges, Cells two_toned, Cells darkest, Cells lightest) {
            for (const Cells* out : {&ranges, &two_toned, &darkest, &lightest}) require(covers(*out, pixels));
            require(pixels.size() > 0);
            kernels->measure_contrast(grid<const FixedPointColor>(pixels), grid<float>(ranges), grid<float>(two_toned),
                                      darkest.data(), lightest.data());
        });

    expose(
        m, "remap_for_deflate",
        +[](FixedPointColors pixels, Held held, FixedPointPalette palette, Weights weights, Four shares, i16 limit,
            Screen screen, Errors errors, const Search& search, int depth, Indices stream) {
            check(search);
            require((depth == 1 || depth == 2 || depth == 4 || depth == 8) && palette.shape(0) <= 1u << depth);
            require(stream.shape(0) == pixels.shape(0) && stream.shape(1) == 1 + (pixels.shape(1) * depth + 7) / 8);
            const auto overlay = make_overlay(pixels, palette, screen);
            return to_numpy<u16>(kernels->remap_for_deflate(
                make_canvas(pixels, held, palette), make_pricing(pixels, weights, shares, limit, errors),
                overlay ? &*overlay : nullptr, search, depth, stream.data()));
        });

    expose(
        m, "remap_for_lzw",
        +[](FixedPointColors pixels, Held held, FixedPointPalette palette, Weights weights, Four shares, i16 limit,
            Screen screen, Errors errors, const LzwSearch& search, int root_bits, int skip, Indices out) {
            require(root_bits >= 2 && root_bits <= 8 && palette.shape(0) <= 1u << root_bits && search.patience >= 0);
            require(same_grid(pixels, out) && skip >= 0 && skip < static_cast<int>(palette.shape(0)));
            const auto overlay = make_overlay(pixels, palette, screen);
            return to_numpy<u16>(kernels->remap_for_lzw(
                make_canvas(pixels, held, palette), make_pricing(pixels, weights, shares, limit, errors),
                overlay ? &*overlay : nullptr, search, root_bits, skip, out.data()));
        });

    expose(
        m, "write_lzw", +[](Array<const u16, -1> codes, int root_bits) {
            require(root_bits >= 2 && root_bits <= 8);
            return to_numpy<u8>(write_lzw(codes.data(), codes.size(), root_bits));
        });

    expose(
        m, "write_deflate", +[](Array<const u16, -1> tokens, bool last) {
            return to_numpy<u8>(write_deflate(reinterpret_cast<const Token*>(tokens.data()), tokens.size() / 2, last));
        });
}

}  // namespace quantize::bindings
