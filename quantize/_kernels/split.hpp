// Seeding by splitting.
#pragma once

#include "common.hpp"

namespace quantize {

// Keeps splitting the cluster whose best cut across its principal axis removes the most squared error.
// Labels the points and returns the number of clusters: under k only if no cluster can be cut.
Size split_clusters(Grid<const double> points, const double* weights, Size k, i32* labels);

}  // namespace quantize
