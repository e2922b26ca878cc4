// From frame to frame: holding pixels steady, and painting layers over what is on screen.
#pragma once

#include "../layers.hpp"
#include "../steady.hpp"
#include "arrays.hpp"

namespace quantize::bindings {

inline PaletteWords words_of(const Colors& palette, int skip) {
    require(palette.shape(0) <= 256 && skip >= -1 && skip < static_cast<int>(palette.shape(0)));
    PaletteWords words{};
    std::memcpy(words.data(), palette.data(), palette.size());
    return words;
}

inline void bind_animation(nb::module_& m) {
    expose(
        m, "hold_layer",
        +[](Pixels before, Pixels under, Weights lifetimes, Array<const u8, -1, -1> entries, Colors palette, int skip,
            Array<i16, -1, -1> held) {
            require(same_grid(before, under) && same_grid(before, lifetimes) && same_grid(before, entries) &&
                    same_grid(before, held));
            hold_layer(grid<const Rgba>(before), grid<const Rgba>(under).data, lifetimes.data(), entries.data(),
                       words_of(palette, skip), skip, held.data());
        });

    expose(
        m, "paint_layer", +[](Indices indices, Colors palette, int skip, Array<u8, -1, -1, 4> screen) {
            require(same_grid(indices, screen));
            paint_layer(indices.data(), words_of(palette, skip), skip, grid<Rgba>(screen));
        });

    expose(
        m, "sample_changes",
        +[](Pixels pixels, Weights weights, Weights lifetimes, float repeat_weight, Array<i64, -1> places) {
            require(same_grid(pixels, lifetimes) && weights.shape(0) * CELL >= pixels.shape(0) &&
                    weights.shape(1) * CELL >= pixels.shape(1));
            return sample_changes(grid<const Rgba>(pixels), grid<const float>(weights), lifetimes.data(), repeat_weight,
                                  places.data(), places.size());
        });

    expose(
        m, "squared_difference", +[](Pixels a, Pixels b) {
            require(same_grid(a, b));
            return squared_difference(a.data(), b.data(), a.size());
        });

    expose(
        m, "hold_steady",
        +[](std::optional<Pixels> before, std::vector<Pixels> parts, std::vector<std::array<Size, 2>> corners,
            std::vector<float> spans, std::array<float, 5> values, Colors flat, Array<u8, -1, -1, 4> steady,
            Array<float, -1, -1> lifetimes) {
            require(!parts.empty() && parts.size() == spans.size() && parts.size() == corners.size());
            require(same_grid(parts[0], lifetimes) && (!before || same_grid(*before, steady)) && values[0] > 0);
            const Grid<Rgba> canvas = grid<Rgba>(steady);
            std::vector<Update> window;
            for (std::size_t n = 0; n < parts.size(); ++n) {
                const auto& [pixels, top, left, span] =
                    window.emplace_back(Update{grid<const Rgba>(parts[n]), corners[n][0], corners[n][1], spans[n]});
                require(span > 0 && top >= 0 && left >= 0 && top % CELL == 0 && left % CELL == 0);
                require(top <= canvas.rows - pixels.rows && left <= canvas.columns - pixels.columns);
            }
            std::vector<i32> flat_words(flat.shape(0));
            std::copy_n(flat.data(), flat.size(), reinterpret_cast<u8*>(flat_words.data()));
            hold_steady(before ? grid<const Rgba>(*before).data : nullptr, window,
                        {values[0], values[1], values[2], values[3], values[4], flat_words}, canvas, lifetimes.data());
        });
}

}  // namespace quantize::bindings
