// Merging centres by Ward's criterion: a pair costs its squared distance over the sum of its `inverse_weights`.
#pragma once

#include "common.hpp"

namespace quantize {

// Returns what the cheapest pair costs.
double cheapest_merge(Grid<const double> centres, const double* inverse_weights);

// Merges the cheapest pairs, each centre once a round, until only the first k rows are left.
// The first `locked` centres only absorb others.
void merge_centres(Grid<double> centres, double* inverse_weights, Size k, Size locked);

}  // namespace quantize
