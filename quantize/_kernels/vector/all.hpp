// The table of one vector level's kernels.
#pragma once

#include "../kernels.hpp"
#include "assign.hpp"
#include "compare.hpp"
#include "dither.hpp"
#include "fidelity.hpp"
#include "hartigan.hpp"
#include "level.hpp"
#include "lloyd.hpp"
#include "lzw.hpp"
#include "parse.hpp"
#include "pyramid.hpp"
#include "repeats.hpp"
#include "rounded.hpp"
#include "seeding.hpp"
#include "smoothness.hpp"
#include "spaces.hpp"
#include "ssimulacra.hpp"
#include "texture.hpp"
#include "unfilter.hpp"

namespace quantize::QUANTIZE_LEVEL {

constexpr ClusterKernels CLUSTER_KERNELS = {
    assign, weighted_sum, sum_clusters, run_lloyd, run_lloyd_rounded, add_seeds, add_seeds_rounded, move_points,
};

constexpr Kernels KERNELS = {
    ROUNDED_KERNELS, sum_ssim,   ciede2000,         CLUSTER_KERNELS,  to_vectors,         to_fixed_point,
    diffuse,         pattern,    remap_for_deflate, parse_repeats,    remap_for_lzw,      squared_error,
    build_pyramid,   sum_errors, measure_texture,   measure_contrast, measure_smoothness, unfilter,
};

}  // namespace quantize::QUANTIZE_LEVEL
