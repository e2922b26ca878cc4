// What all bindings share: the types of arrays, the kernels in use, and how a function is exposed.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "../kernels.hpp"

namespace quantize::bindings {

namespace nb = nanobind;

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
using Pyramid = std::vector<Array<float, -1, -1, -1>>;
using Errors = Array<i16, -1, 4>;
using Indices = Array<u8, -1, -1>;

inline const Kernels* kernels = avx2_kernels() ? avx2_kernels() : portable_kernels();

inline void require(bool condition) {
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

inline const Rgba* rgba(const Colors& colors) { return reinterpret_cast<const Rgba*>(colors.data()); }

inline const FixedPointColor* fixed_point(const FixedPointPalette& colors) {
    return reinterpret_cast<const FixedPointColor*>(colors.data());
}

template <class Out, class T>
Fresh<Out> to_numpy(std::vector<T>&& values) {
    nb::gil_scoped_acquire locked;
    auto* owned = new std::vector<T>(std::move(values));
    nb::capsule owner(owned, [](void* pointer) noexcept { delete static_cast<std::vector<T>*>(pointer); });
    return Fresh<Out>(owned->data(), {owned->size() * sizeof(T) / sizeof(Out)}, owner);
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

}  // namespace quantize::bindings
