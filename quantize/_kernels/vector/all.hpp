// Included once for each vector level, inside that level's namespace; hence no include guards here.
#include "simd.hpp"

#include "assign.hpp"
#include "compare.hpp"
#include "spaces.hpp"
#include "ssimulacra.hpp"
#include "texture.hpp"
#include "unfilter.hpp"

#include "inks.hpp"

#include "dither.hpp"
#include "goal.hpp"
#include "lzw.hpp"
#include "tariff.hpp"
#include "window.hpp"

#include "copies.hpp"

#include "parse.hpp"

constexpr Kernels KERNELS = {
    assign,        to_vectors, to_fixed_point,        diffuse, pattern,    remap_for_deflate, remap_for_lzw,
    squared_error, to_light,   transform_planes, halve,   sum_errors, measure_texture,   unfilter,
};
