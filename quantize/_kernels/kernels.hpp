// The kernels that are compiled once for each vector level, and what they take.
#pragma once

#include "coding.hpp"
#include "common.hpp"

namespace quantize {

using Affine = std::array<std::array<double, 4>, 3>;

// A colour space: `after(root(before(curve[rgb])))`, or `after(curve[rgb])` when not `rooted`.
// The root is a cube root above `toe` and a straight line up to it.
struct Transform {
    std::array<double, 256> curve;
    bool rooted;
    Affine before, after;
    double toe, toe_slope, toe_base;
};

// What a remapper works on.
struct Canvas {
    Grid<const FixedPointColor> pixels;
    const i16* held;  // null, or for each pixel the index it must have, or -1
    const FixedPointColor* palette;
    Size palette_size;

    int held_at(Size y, Size x) const { return held ? held[y * pixels.columns + x] : -1; }
};

// As a fourth coordinate: further than any two colours lie apart, yet its square fits 31 bits.
constexpr i16 OUT_OF_REACH = 24000;
constexpr int MAY_SKIP = 256;  // added to a held index where the transparent index would do as well

struct Diffusion {
    std::array<float, 6> shares;  // ahead, two ahead, below behind, below, below ahead, two below
    float error_limit;
    bool is_strong;  // the entries may be far apart, and colours out of their reach
    int grain_bits;  // above 0, targets that differ only in so many low bits share one search
};

constexpr int CELL = 4;  // pixels a side that share a weight

// How a rate-aware remapper turns error into bits.
struct Pricing {
    Grid<const float> weights;    // for each cell, the bits that a unit of squared error is worth
    std::array<float, 4> shares;  // of a pixel's error: ahead, below behind, below, below ahead
    i16 error_limit;
    FixedPointColor* errors;  // what the row above left, and afterwards what the last row leaves
};

// A frame that lies over another, so that the transparent index is one more colour at each pixel.
struct Overlay {
    const FixedPointColor* under;  // what is on screen
    const float* weights;          // for each pixel, a factor on its cell's
    int skip;                      // the transparent index
};

// How hard the deflate-aware remapper looks. vector/parse.hpp explains the terms.
struct Search {
    int buckets;               // lightness bands of the window that are searched
    int depth;                 // entries that each holds, in blocks of eight; a power of two
    int rounds;                // parts that they are read in, each giving eight candidates; a power of two
    float margin;              // bits by which a place may trail the best and still start new tokens
    float beam;                // bits by which a match may trail the best and still be extended
    float skip_literal_below;  // no literal is tried where a match's excess cost is at most this
    float skip_match_above;    // where every match's excess cost is more, none is sought after a literal from there
    float patience;            // bits by which a match's excess cost may pass the least so far
    float free_share;          // a match goes on "for next to nothing" under this share of the baseline
    float free_bits;           // and so many bits more
    float first_guess;         // the baseline cost of a byte in the first row
    float learning;            // how fast the baseline follows the rows
    int indexing_batch;        // bytes that the match finder is told of at a time
    int pixels_per_skip;       // at the start, one transparent literal is expected for so many pixels that stay
    int most_skips;            // but no more than so many
};

// How the LZW-aware remapper looks. Its baseline is like the other's.
struct LzwSearch {
    float patience;     // bits by which a string may trail its own best prefix
    float first_guess;  // the baseline cost of a pixel in the first row
    float learning;     // how fast the baseline follows the rows
    int trial;          // codes over which a full dictionary is judged
};

// For each hash chain, the runs that a key spans and the entries that a search reads.
using RunSearch = std::vector<std::pair<int, int>>;

// How hard the parse of repeats looks. Costs are in COST_UNITs of a bit.
struct RepeatSearch {
    RunSearch chains;          // over the stream's bytes
    RunSearch similar_chains;  // over their classes, under a Loss
    int recent;                // entries that a search reads of the chain over three bytes
    i32 per_run;               // what passing a run is expected to cost; the more, the greedier
    i32 margin;                // by which a place may trail the best and still start new tokens
    i32 beam;                  // by which a match's end may trail the best path there and still be offered
    i32 patience;              // by which a match may fall behind and still be extended
    i32 lag;                   // extra patience for a match that starts with equal bytes or continues the last
};

// What a stream's pixels really are. Its filter bytes count as pixels too.
struct Loss {
    const i32* color_numbers;  // for each pixel, into `colors`
    const float* weights;      // for each pixel
    const FixedPointColor* colors;
    const float* held_from;  // for each colour, the weight from which a pixel of it must keep its index
    const FixedPointColor* palette;
    Size palette_size;
    const u8* classes;  // for each byte; those of one class look alike
    int depth;
    float scale;  // the cost of a unit of squared error at weight 1
    // Null for deflate. For WebP, the number that stands for each distance; a match may then be of any length.
    const i32* distance_codes;
};

// A pixel weighs 1 + gain * smoothness^2. Smoothness is the mean over its four neighbours of
// 1 / (1 + (distance / step)^2).
struct Smoothness {
    float step, rim_step, gain;
};

// For each colour, its pixels' weights added up, and how its areas lie.
struct Surroundings {
    double weight;
    double inside;      // pixels whose four neighbours have their colour
    double soft_edges;  // sides of its pixels that face a colour within `step`
    double hard_edges;  // and those that face any other
    double rims;        // soft edges behind which, two or three pixels on, lies a colour beyond `rim_step`
};

constexpr int MOST_PARSED = 1 << 21;                      // bytes, so that costs fit 30 bits
constexpr int MOST_CANDIDATES = 1024, MOST_CHAINED = 32;  // at a place, and of them from one hash chain
constexpr int PATTERN_LEVELS = 64;
constexpr int BLUR_REACH = 4, ERROR_SUMS = 6;

// Three channels, one after the other.
struct Planes {
    float* data;
    Size rows, columns;
    Size channels;  // 3, the middle one alone, or none

    bool has(int channel) const { return channels == 3 || (channels && channel == 1); }
    Grid<float> plane(int channel) const {
        return {data + (channels == 3 ? channel : 0) * rows * columns, rows, columns};
    }
};

// One Gaussian, as taps from the centre out and as the coefficients of three recurrences.
struct Blur {
    std::array<float, BLUR_REACH + 1> taps;
    std::array<float, 3> gains, turns;
};

constexpr int SSIM_WINDOW = 7;  // pixels a side

// Rows of 16-bit integers, in an even number of columns, and the squared length of each.
struct RoundedRows {
    Grid<const i16> values;
    const i32* squares;
};

struct RoundedKernels {
    double (*squared_radius)(Grid<const double>, const double*);
    void (*round_rows)(Grid<const double>, const double*, double, Grid<i16>, i32*);
    void (*assign)(const RoundedRows&, const RoundedRows&, i32*, double*);
    void (*reassign)(const RoundedRows&, const RoundedRows&, const double*, const double*, i32*);
    void (*assign_screened)(const RoundedRows&, const RoundedRows&, Grid<const double>, Grid<const double>, i32*,
                            double*);
    void (*move)(Grid<const i16>, const double*, const i32*, const i32*, Grid<double>);
};

// As `Lloyd` in cluster/lloyd.py has them.
struct LloydRules {
    Size locked, max_passes;
    double tolerance, overshoot;
    bool settling;
};

// The centres that a run starts from and ends with, and each point's nearest one.
struct Fit {
    Grid<double> centres;
    i32* labels;
    double* distances;
};

using Run = std::pair<double, Size>;  // the inertia, and the passes made

struct ClusterKernels {
    void (*assign)(Grid<const double>, Grid<const double>, bool, i32*, double*);
    double (*weighted_sum)(const double*, const double*, Size);
    void (*sum_clusters)(Grid<const double>, const double*, const i32*, Grid<double>);
    Run (*run_lloyd)(Grid<const double>, const double*, const LloydRules&, const Fit&);
    Run (*run_lloyd_rounded)(const RoundedRows&, const double*, double, const LloydRules&, const Fit&);
    void (*add_seeds)(Grid<const double>, const double*, bool, Grid<const double>, double*, i64*);
    void (*add_seeds_rounded)(const RoundedRows&, const double*, Grid<const double>, double*, i64*);
    void (*move_points)(Grid<const double>, const double*, Size, Size, double, i32*);
};

struct Kernels {
    RoundedKernels rounded;
    double (*sum_ssim)(Grid<const Rgba>, Grid<const Rgba>, int);
    void (*ciede2000)(Grid<const double>, Grid<const double>, double*);
    ClusterKernels cluster;
    void (*to_vectors)(const Rgba*, const Transform&, Grid<double>);
    void (*to_fixed_point)(const Rgba*, Size, const Transform&, std::array<int, 2>, FixedPointColor*);
    void (*diffuse)(const Canvas&, const Diffusion&, Size, float*, u8*);
    void (*pattern)(const Canvas&, Grid<const u8>, float, u8*);
    std::vector<Token> (*remap_for_deflate)(const Canvas&, const Pricing&, const Overlay*, const Search&, int, u8*);
    std::vector<Token> (*parse_repeats)(Grid<const u8>, const std::vector<Token>*, const RepeatSearch&, const Loss*,
                                        u8*);
    std::vector<u16> (*remap_for_lzw)(const Canvas&, const Pricing&, const Overlay*, const LzwSearch&, int, int, u8*);
    double (*squared_error)(const Rgba*, const u8*, Size, const std::array<Rgba, 256>&);
    void (*build_pyramid)(Grid<const Rgba>, const Transform&, int, const std::vector<Planes>&);
    void (*sum_errors)(Grid<const float>, Grid<const float>, Size, Size, Size, const Blur&, float, Grid<float>);
    void (*measure_texture)(Grid<const FixedPointColor>, Grid<float>);
    void (*measure_contrast)(Grid<const FixedPointColor>, Grid<float>, Grid<float>, float*, float*);
    void (*measure_smoothness)(Grid<const i32>, Size, Size, const FixedPointColor*, const Smoothness&, float*,
                               Surroundings*);
    bool (*unfilter)(Grid<const u8>, Grid<Rgba>);
};

const Kernels* portable_kernels();
const Kernels* avx2_kernels();  // null where the processor lacks it

}  // namespace quantize
