// An exact deflate parse for rows whose matches are many and short, as those of a dither in packed indices are.
#pragma once

#include "coding.hpp"

namespace quantize {

// Each place is offered the newest earlier one with the same first bytes, for keys of several lengths. The
// cheapest path through those is found `chunk` bytes at a time, at the costs of the tokens before, whose counts
// keep `memory` percent from one chunk to the next. A chunk is at least twice the longest match.
std::vector<Token> parse_short_matches(const u8* bytes, Size count, Size chunk, u32 memory);

}  // namespace quantize
