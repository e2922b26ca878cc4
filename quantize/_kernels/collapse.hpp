// Merging the equal rows of a table. Sorting by place brings them close, and leaves them in spatial order.
#pragma once

#include "common.hpp"

namespace quantize {

// Tags each row with a Morton code of its first four columns, in the upper 32 bits, and with its number.
void tag_rows(Grid<const double> values, u64* tags);

// Takes the rows in the order of the sorted tags, and writes each distinct one with its summed weight.
// `numbers` gets each row's place among those. Returns how many there are.
Size merge_rows(Grid<const double> values, const double* weights, const u64* tags, double* distinct, double* sums,
                i64* numbers);

// The same with no tags and no sort, for up to three columns that each keep to 256 even levels, as pixels do.
// Returns 0 for any other table.
template <class T>
Size merge_lattice(Grid<const T> values, const double* weights, double* distinct, double* sums, i64* numbers);

}  // namespace quantize
