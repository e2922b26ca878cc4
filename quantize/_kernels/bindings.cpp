// The Python face of the kernels: checks that arrays agree in size, drops the GIL, calls one loop.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "collapse.hpp"
#include "count.hpp"
#include "kernels.hpp"
#include "split.hpp"
#include "steady.hpp"
#include "vp8l.hpp"

namespace nb = nanobind;
using namespace quantize;

namespace {

template <class T, Size... SHAPE>
using Array = nb::ndarray<T, nb::shape<SHAPE...>, nb::c_contig, nb::device::cpu>;
template <class T>
using Fresh = nb::ndarray<nb::numpy, T>;
using Table = Array<const double, -1, -1>;
using Colors = Array<const u8, -1, 4>;
using Pixels = Array<const u8, -1, -1, 4>;
using FixedPointColors = Array<const i16, -1, -1, 4>;
using FixedPointPalette = Array<const i16, -1, 4>;
using Held = std::optional<Array<const i16, -1, -1>>;
using Weights = Array<const float, -1, -1>;
using Four = std::array<float, 4>;
using Pyramid = std::vector<Array<float, 3, -1, -1>>;
using Errors = Array<i16, -1, 4>;
using Indices = Array<u8, -1, -1>;

const Kernels* kernels = avx2_kernels() ? avx2_kernels() : portable_kernels();

void require(bool condition) {
    if (!condition) throw nb::value_error("the arrays passed to a kernel do not fit together");
}

template <class T, class Source>
Grid<T> grid(const Source& array) {
    return {reinterpret_cast<T*>(array.data()), static_cast<Size>(array.shape(0)), static_cast<Size>(array.shape(1))};
}

template <class A, class B>
bool same_grid(const A& a, const B& b) {
    return a.shape(0) == b.shape(0) && a.shape(1) == b.shape(1);
}

const Rgba* rgba(const Colors& colors) { return reinterpret_cast<const Rgba*>(colors.data()); }

const FixedPointColor* fixed_point(const FixedPointPalette& colors) {
    return reinterpret_cast<const FixedPointColor*>(colors.data());
}

template <class Out, class T>
Fresh<Out> to_numpy(std::vector<T>&& values) {
    nb::gil_scoped_acquire locked;
    auto* owned = new std::vector<T>(std::move(values));
    nb::capsule owner(owned, [](void* pointer) noexcept { delete static_cast<std::vector<T>*>(pointer); });
    return Fresh<Out>(owned->data(), {owned->size() * sizeof(T) / sizeof(Out)}, owner);
}

Canvas make_canvas(const FixedPointColors& pixels, const Held& held, const FixedPointPalette& palette) {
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

Pricing make_pricing(const FixedPointColors& pixels, const Weights& weights, const Four& shares, i16 error_limit,
                     const Errors& errors) {
    require(covers(weights, pixels) && errors.shape(0) == pixels.shape(1));
    return {grid<const float>(weights), shares, error_limit, reinterpret_cast<FixedPointColor*>(errors.data())};
}

template <class T>
constexpr bool IS_ARRAY = false;
template <class... Traits>
constexpr bool IS_ARRAY<nb::ndarray<Traits...>> = true;

// An array is never converted, since that would silently copy it.
template <class T>
auto argument() {
    if constexpr (std::is_same_v<T, Held> || std::is_same_v<T, std::optional<Pixels>>)
        return nb::arg().noconvert().none();
    else if constexpr (IS_ARRAY<T> || std::is_same_v<T, Pyramid> || std::is_same_v<T, std::vector<Pixels>>)
        return nb::arg().noconvert();
    else return nb::arg();
}

template <class Result, class... Arguments>
void expose(nb::module_& module, const char* name, Result (*function)(Arguments...)) {
    module.def(name, function, argument<Arguments>()..., nb::call_guard<nb::gil_scoped_release>());
}

void bind_clustering(nb::module_& m) {
    expose(
        m, "assign",
        +[](Table points, Table centres, bool manhattan, Array<i32, -1> labels, Array<double, -1> distances) {
            require(points.shape(1) == centres.shape(1) && centres.size() > 0);
            require(labels.size() == points.shape(0) && distances.size() == points.shape(0));
            kernels->assign(grid<const double>(points), grid<const double>(centres), manhattan, labels.data(),
                            distances.data());
        });

    expose(
        m, "sum_clusters",
        +[](Table points, Array<const double, -1> weights, Array<const i32, -1> labels, Array<double, -1, -1> sums) {
            require(weights.size() == points.shape(0) && labels.size() == points.shape(0) &&
                    sums.shape(1) == points.shape(1) + 1);
            sum_clusters(grid<const double>(points), weights.data(), labels.data(), grid<double>(sums));
        });

    expose(
        m, "split_clusters", +[](Table points, Array<const double, -1> weights, Size k, Array<i32, -1> labels) {
            require(points.size() > 0 && weights.size() == points.shape(0) && labels.size() == points.shape(0));
            return split_clusters(grid<const double>(points), weights.data(), k, labels.data());
        });

    expose(
        m, "tag_rows", +[](Table values, Array<u64, -1> tags) {
            require(values.size() > 0 && tags.size() == values.shape(0) && tags.size() >> 32 == 0);
            tag_rows(grid<const double>(values), tags.data());
        });

    expose(
        m, "merge_rows",
        +[](Table values, Array<const double, -1> weights, Array<const u64, -1> tags, Array<double, -1, -1> distinct,
            Array<double, -1> sums, Array<i64, -1> numbers) {
            const std::size_t n = values.shape(0);
            require(weights.size() == n && tags.size() == n && same_grid(values, distinct));
            require(sums.size() == n && numbers.size() == n);
            require(std::all_of(tags.data(), tags.data() + n, [&](u64 tag) { return static_cast<u32>(tag) < n; }));
            return merge_rows(grid<const double>(values), weights.data(), tags.data(), distinct.data(), sums.data(),
                              numbers.data());
        });
}

using Integers = Array<const i16, -1, -1>;
using Squares = Array<const i32, -1>;

std::array<RoundedRows, 2> rounded_pair(const Integers& rows, const Squares& squares, const Integers& centres,
                                        const Squares& centre_squares) {
    require(centres.size() > 0 && rows.shape(1) == centres.shape(1) && rows.shape(1) % 2 == 0);
    require(squares.size() == rows.shape(0) && centre_squares.size() == centres.shape(0));
    return {{{grid<const i16>(rows), squares.data()}, {grid<const i16>(centres), centre_squares.data()}}};
}

void bind_rounded_clustering(nb::module_& m) {
    using Column = Array<const double, -1>;
    expose(
        m, "squared_radius", +[](Table values, Column origin) {
            require(origin.size() == values.shape(1));
            return kernels->rounded.squared_radius(grid<const double>(values), origin.data());
        });

    expose(
        m, "round_rows",
        +[](Table values, Column origin, double scale, Array<i16, -1, -1> out, Array<i32, -1> squares) {
            require(origin.size() > 0 && origin.size() == values.shape(1) && squares.size() == values.shape(0));
            require(out.shape(0) == values.shape(0) && out.shape(1) == (origin.size() + 1) / 2 * 2);
            kernels->rounded.round_rows(grid<const double>(values), origin.data(), scale, grid<i16>(out),
                                        squares.data());
        });

    expose(
        m, "measure_rounded",
        +[](Integers rows, Squares squares, Integers centres, Squares centre_squares, Array<double, -1, -1> out) {
            const auto [from, to] = rounded_pair(rows, squares, centres, centre_squares);
            require(out.shape(0) == centres.shape(0) && out.shape(1) == rows.shape(0));
            kernels->rounded.measure(from, to, grid<double>(out));
        });

    expose(
        m, "assign_rounded",
        +[](Integers rows, Squares squares, Integers centres, Squares centre_squares, Array<i32, -1> labels,
            Array<double, -1> distances) {
            const auto [from, to] = rounded_pair(rows, squares, centres, centre_squares);
            require(labels.size() == rows.shape(0) && distances.size() == rows.shape(0));
            kernels->rounded.assign(from, to, labels.data(), distances.data());
        });

    expose(
        m, "reassign_rounded",
        +[](Integers rows, Squares squares, Integers centres, Squares centre_squares, Column shares, Column sizes,
            Array<i32, -1> labels) {
            const auto [from, to] = rounded_pair(rows, squares, centres, centre_squares);
            require(labels.size() == rows.shape(0) && shares.size() == rows.shape(0) &&
                    sizes.size() == centres.shape(0));
            kernels->rounded.reassign(from, to, shares.data(), sizes.data(), labels.data());
        });

    expose(
        m, "assign_screened",
        +[](Integers rows, Squares squares, Integers centres, Squares centre_squares, Table points, Table means,
            Array<i32, -1> labels, Array<double, -1> distances) {
            const auto [from, to] = rounded_pair(rows, squares, centres, centre_squares);
            require(points.shape(0) == rows.shape(0) && means.shape(0) == centres.shape(0));
            require(points.shape(1) == means.shape(1));
            require(labels.size() == rows.shape(0) && distances.size() == rows.shape(0));
            kernels->rounded.assign_screened(from, to, grid<const double>(points), grid<const double>(means),
                                             labels.data(), distances.data());
        });

    expose(
        m, "move_rounded",
        +[](Integers rows, Column weights, Array<const i32, -1> before, Array<const i32, -1> after,
            Array<double, -1, -1> sums) {
            require(weights.size() == rows.shape(0) && before.size() == rows.shape(0) && after.size() == rows.shape(0));
            require(sums.shape(1) >= 1 && sums.shape(1) <= rows.shape(1) + 1);
            kernels->rounded.move(grid<const i16>(rows), weights.data(), before.data(), after.data(),
                                  grid<double>(sums));
        });
}

void bind_colors(nb::module_& m) {
    nb::class_<Transform>(m, "Transform")
        .def(nb::init<std::array<double, 256>, bool, Affine, Affine, double, double, double>());

    expose(
        m, "unfilter", +[](Array<const u8, -1, -1> rows, Array<u8, -1, -1, 4> out) {
            const std::size_t width = out.shape(1), length = rows.shape(1);
            require(rows.shape(0) == out.shape(0) && width > 0 && (length == 1 + 3 * width || length == 1 + 4 * width));
            return kernels->unfilter(grid<const u8>(rows), grid<Rgba>(out));
        });

    expose(
        m, "count_colors", +[](Pixels pixels, Size first, Size last, Size flat_run) {
            require(0 <= first && first <= last && last <= static_cast<Size>(pixels.shape(0)));
            ColorCounts found = count_colors(grid<const Rgba>(pixels), first, last, flat_run);
            return std::tuple(to_numpy<u8>(std::move(found.colors)), to_numpy<i64>(std::move(found.counts)),
                              to_numpy<i64>(std::move(found.flat)));
        });

    expose(
        m, "look_up", +[](Pixels pixels, Colors colors, Array<const u8, -1> indices, Indices out) {
            require(indices.size() == colors.shape(0) && same_grid(pixels, out));
            look_up(grid<const Rgba>(pixels), rgba(colors), indices.data(), indices.size(), out.data());
        });

    expose(
        m, "mark_flat", +[](Pixels pixels, Colors colors, Array<const u8, -1> indices, Array<i16, -1, -1> out) {
            require(indices.size() == colors.shape(0) && same_grid(pixels, out));
            mark_flat(grid<const Rgba>(pixels), rgba(colors), indices.data(), indices.size(), out.data());
        });

    expose(
        m, "to_vectors", +[](Colors colors, const Transform& transform, Array<double, -1, -1> out) {
            require(out.shape(0) == colors.shape(0) && out.shape(1) >= 3);
            kernels->to_vectors(rgba(colors), transform, grid<double>(out));
        });

    expose(
        m, "to_fixed_point",
        +[](Colors colors, const Transform& transform, std::array<u8, 2> pages, Array<i16, -1, 4> out) {
            require(out.shape(0) == colors.shape(0));
            kernels->to_fixed_point(rgba(colors), colors.shape(0), transform, {pages[0], pages[1]},
                                    reinterpret_cast<FixedPointColor*>(out.data()));
        });
}

void bind_remapping(nb::module_& m) {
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
            require((depth == 1 || depth == 2 || depth == 4 || depth == 8) && palette.shape(0) <= 1u << depth);
            auto is_power_of_two = [](int n) { return n > 0 && n <= WINDOW / 8 && (n & (n - 1)) == 0; };
            require(is_power_of_two(search.depth) && is_power_of_two(search.rounds) && search.rounds <= search.depth);
            require(search.buckets > 0 && search.rounds < MOST_CANDIDATES / 8 && search.margin >= 0 &&
                    search.skip_literal_below < WINDOW);
            require(stream.shape(0) == pixels.shape(0) && stream.shape(1) == 1 + (pixels.shape(1) * depth + 7) / 8);
            return to_numpy<u16>(kernels->remap_for_deflate(make_canvas(pixels, held, palette),
                                                            make_pricing(pixels, weights, shares, limit, errors),
                                                            search, depth, stream.data()));
        });

    expose(
        m, "remap_for_lzw",
        +[](FixedPointColors pixels, Held held, FixedPointPalette palette, Weights weights, Four shares, i16 limit,
            Errors errors, int root_bits, int skip, Indices out) {
            require(root_bits >= 2 && root_bits <= 8 && palette.shape(0) <= 1u << root_bits);
            require(same_grid(pixels, out) && skip >= 0 && skip < static_cast<int>(palette.shape(0)));
            return to_numpy<u16>(kernels->remap_for_lzw(make_canvas(pixels, held, palette),
                                                        make_pricing(pixels, weights, shares, limit, errors), nullptr,
                                                        root_bits, skip, out.data()));
        });

    expose(
        m, "overlay_for_lzw",
        +[](FixedPointColors pixels, Held held, FixedPointPalette palette, Weights weights, Four shares, i16 limit,
            Errors errors, FixedPointColors under, Weights factors, int root_bits, int skip, Indices out) {
            require(root_bits >= 2 && root_bits <= 8 && palette.shape(0) <= 1u << root_bits);
            require(same_grid(pixels, out) && skip >= 0 && skip < static_cast<int>(palette.shape(0)));
            require(same_grid(pixels, under) && same_grid(pixels, factors));
            const Overlay overlay{grid<const FixedPointColor>(under).data, factors.data()};
            return to_numpy<u16>(kernels->remap_for_lzw(make_canvas(pixels, held, palette),
                                                        make_pricing(pixels, weights, shares, limit, errors), &overlay,
                                                        root_bits, skip, out.data()));
        });

    expose(
        m, "hold_steady",
        +[](std::optional<Pixels> before, std::vector<Pixels> frames, std::vector<float> spans,
            std::array<float, 5> values, Array<u8, -1, -1, 4> steady, Array<float, -1, -1> lifetimes) {
            require(!frames.empty() && frames.size() == spans.size() && same_grid(steady, lifetimes));
            require((!before || same_grid(*before, steady)) && values[0] > 0);
            std::vector<const Rgba*> window;
            for (std::size_t n = 0; n < frames.size(); ++n) {
                require(same_grid(frames[n], steady) && spans[n] > 0);
                window.push_back(grid<const Rgba>(frames[n]).data);
            }
            hold_steady(before ? grid<const Rgba>(*before).data : nullptr, window, spans,
                        {values[0], values[1], values[2], values[3], values[4]}, grid<Rgba>(steady), lifetimes.data());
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

// The tokens of an earlier parse, or none.
using Tokens = Array<const u16, -1>;
using Rows = Array<const u8, -1, -1>;

bool is_valid(Token token) {
    if (!token.length) return token.value < 256;
    return token.length >= SHORTEST_MATCH && token.length <= LONGEST_MATCH && token.value >= 1 && token.value <= WINDOW;
}

Fresh<u16> parse_repeats(const Rows& rows, const Tokens& earlier, const RepeatSearch& search, const Loss* loss,
                         u8* out) {
    const Token *begin = reinterpret_cast<const Token*>(earlier.data()), *end = begin + earlier.size() / 2;
    require(rows.size() > 0 && rows.size() <= MOST_PARSED && std::all_of(begin, end, is_valid));
    const TokenCounts counts = tally(begin, end);
    return to_numpy<u16>(
        kernels->parse_repeats(grid<const u8>(rows), begin < end ? &counts : nullptr, search, loss, out));
}

void bind_repeats(nb::module_& m) {
    m.attr("COST_UNIT") = COST_UNIT;
    m.attr("WINDOW") = WINDOW;
    m.attr("MOST_PARSED") = MOST_PARSED;
    nb::class_<RepeatSearch>(m, "RepeatSearch")
        .def(nb::init<RunSearch, RunSearch, i32, i32, i32, i32>(), nb::kw_only(), nb::arg("chains"),
             nb::arg("similar_chains"), nb::arg("per_run"), nb::arg("margin"), nb::arg("beam"), nb::arg("patience"));

    expose(
        m, "measure_smoothness",
        +[](Pixels pixels, Colors colors, FixedPointPalette points, float step, float gain, Array<i32, -1, -1> numbers,
            Array<float, -1, -1> weights, Array<double, -1, 4> totals) {
            require(same_grid(pixels, numbers) && same_grid(pixels, weights) && colors.size() > 0 && step > 0);
            require(same_grid(colors, points) && same_grid(colors, totals));
            measure_smoothness(grid<const Rgba>(pixels), rgba(colors), fixed_point(points), colors.shape(0), step, gain,
                               numbers.data(), weights.data(), reinterpret_cast<Surroundings*>(totals.data()));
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

void bind_quality(nb::module_& m) {
    using Plane = Array<const float, -1, -1>;
    nb::class_<Blur>(m, "Blur").def(
        nb::init<std::array<float, BLUR_REACH + 1>, std::array<float, 3>, std::array<float, 3>>());

    expose(
        m, "squared_error", +[](Colors pixels, Array<const u8, -1> indices, Colors palette) {
            require(indices.size() == pixels.shape(0) && palette.shape(0) <= 256);
            std::array<Rgba, 256> table{};
            std::copy_n(rgba(palette), palette.shape(0), table.begin());
            return kernels->squared_error(rgba(pixels), indices.data(), indices.size(), table);
        });

    m.attr("SSIM_WINDOW") = SSIM_WINDOW;
    expose(
        m, "sum_ssim", +[](Pixels original, Pixels copy, u8 page) {
            require(same_grid(original, copy) && copy.shape(1) >= SSIM_WINDOW);
            return kernels->sum_ssim(grid<const Rgba>(original), grid<const Rgba>(copy), page);
        });

    expose(
        m, "ciede2000",
        +[](Array<const double, -1, 3> first, Array<const double, -1, 3> second, Array<double, -1> out) {
            require(same_grid(first, second) && out.size() == first.shape(0));
            kernels->ciede2000(grid<const double>(first), grid<const double>(second), out.data());
        });

    expose(
        m, "build_pyramid", +[](Pixels pixels, const Transform& transform, u8 page, Pyramid out) {
            std::vector<Planes> scales;
            Size rows = pixels.shape(0), columns = pixels.shape(1);
            require(pixels.size() > 0 && !out.empty());
            for (const auto& planes : out) {
                require(static_cast<Size>(planes.shape(1)) == rows && static_cast<Size>(planes.shape(2)) == columns);
                scales.push_back({planes.data(), rows, columns});
                rows = (rows + 1) / 2, columns = (columns + 1) / 2;
            }
            kernels->build_pyramid(grid<const Rgba>(pixels), transform, page, scales);
        });

    expose(
        m, "sum_errors",
        +[](Plane original, Plane copy, Size first, Size last, Size tile, const Blur& blur, float stabiliser,
            Array<float, ERROR_SUMS, -1, -1> out) {
            const Size rows = copy.shape(0), columns = copy.shape(1), down = out.shape(1), across = out.shape(2);
            require(same_grid(original, copy) && copy.size() > 0 && 0 <= first && first < last && last <= rows);
            require(tile > 0 && down == (last - first + tile - 1) / tile && across == (columns + tile - 1) / tile);
            kernels->sum_errors(grid<const float>(original), grid<const float>(copy), first, last, tile, blur,
                                stabiliser, {out.data(), ERROR_SUMS, down * across});
        });
}

}  // namespace

NB_MODULE(_core, m) {
    nb::set_leak_warnings(false);  // modules keep Transforms until the interpreter ends
    m.def("vector_level", [] { return kernels == portable_kernels() ? "portable" : "avx2"; });
    m.def("use_vector_level", [](const std::string& level) {
        const Kernels* chosen = level == "portable" ? portable_kernels() : level == "avx2" ? avx2_kernels() : nullptr;
        if (chosen) kernels = chosen;
        return chosen != nullptr;
    });
    bind_clustering(m);
    bind_rounded_clustering(m);
    bind_colors(m);
    bind_remapping(m);
    bind_repeats(m);
    bind_quality(m);
}
