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

inline Fresh<u16> remap_for_deflate(const Canvas& canvas, const Pricing& pricing, const Overlay* overlay,
                                    const Search& search, int depth, const Indices& stream) {
    require((depth == 1 || depth == 2 || depth == 4 || depth == 8) && canvas.palette_size <= 1 << depth);
    auto is_power_of_two = [](int n) { return n > 0 && n <= WINDOW / 8 && (n & (n - 1)) == 0; };
    require(is_power_of_two(search.depth) && is_power_of_two(search.rounds) && search.rounds <= search.depth);
    require(search.buckets > 0 && search.rounds < MOST_CANDIDATES / 8 && search.margin >= 0 &&
            search.skip_literal_below < WINDOW);
    const Grid<u8> rows = grid<u8>(stream);
    require(rows.rows == canvas.pixels.rows && rows.columns == 1 + (canvas.pixels.columns * depth + 7) / 8);
    return to_numpy<u16>(kernels->remap_for_deflate(canvas, pricing, overlay, search, depth, rows.data));
}

inline void bind_remapping(nb::module_& m) {
    m.attr("OUT_OF_REACH") = OUT_OF_REACH;
    m.attr("CELL") = CELL;
    m.attr("MAY_SKIP") = MAY_SKIP;
    nb::class_<Diffusion>(m, "Diffusion").def(nb::init<std::array<float, 6>, float, bool, int>());
    nb::class_<Search>(m, "Search")
        .def(nb::init<int, int, int, float, float, float, float>(), nb::kw_only(), nb::arg("buckets"), nb::arg("depth"),
             nb::arg("rounds"), nb::arg("margin"), nb::arg("beam"), nb::arg("skip_literal_below"),
             nb::arg("skip_match_above"));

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

    expose(
        m, "remap_for_deflate",
        +[](FixedPointColors pixels, Held held, FixedPointPalette palette, Weights weights, Four shares, i16 limit,
            Errors errors, const Search& search, int depth, Indices stream) {
            return remap_for_deflate(make_canvas(pixels, held, palette),
                                     make_pricing(pixels, weights, shares, limit, errors), nullptr, search, depth,
                                     stream);
        });

    expose(
        m, "remap_for_lzw",
        +[](FixedPointColors pixels, Held held, FixedPointPalette palette, Weights weights, Four shares, i16 limit,
            Errors errors, int root_bits, int skip, Indices out) {
            require(root_bits >= 2 && root_bits <= 8 && palette.shape(0) <= 1u << root_bits);
            require(same_grid(pixels, out) && skip >= 0 && skip < static_cast<int>(palette.shape(0)));
            return to_numpy<u16>(kernels->remap_for_lzw(make_canvas(pixels, held, palette),
                                                        make_pricing(pixels, weights, shares, limit, errors), nullptr,
                                                        root_bits, skip, LZW_PATIENCE, out.data()));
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
