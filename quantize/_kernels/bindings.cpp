// The Python face of the kernels: checks that arrays agree in size, drops the GIL, calls one loop.
// Its parts are headers, so that nanobind's own are compiled once.
#include "bindings/animation.hpp"
#include "bindings/clustering.hpp"
#include "bindings/colors.hpp"
#include "bindings/filters.hpp"
#include "bindings/quality.hpp"
#include "bindings/remapping.hpp"
#include "bindings/repeats.hpp"

using namespace quantize;
using namespace quantize::bindings;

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
    bind_animation(m);
    bind_repeats(m);
    bind_filters(m);
    bind_quality(m);
}
