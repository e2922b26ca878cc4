// Turning tokens that are already chosen into a lossless WebP image on a palette (RFC 9649, section 3).
#pragma once

#include "coding.hpp"

namespace quantize {

struct Vp8lImage {
    int width, height;
    int row_bytes;                           // of the packed indices that the tokens stand for
    int tile_bits;                           // each square of that many bytes a side has its own codes
    int groups;                              // unless above 0: then the tiles share at most so many
    std::vector<std::array<u8, 4>> palette;  // RGBA
};

// `distance_codes` gives the format's number for each distance up to WINDOW.
std::vector<u8> write_vp8l(const Vp8lImage& image, const Token* tokens, Size count, const i32* distance_codes);

}  // namespace quantize
