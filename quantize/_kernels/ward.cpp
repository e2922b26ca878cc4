#include "ward.hpp"

namespace quantize {
namespace {

struct Merge {
    Size leaving, staying;
    double cost;
};

// Where each centre that is free to go would best go.
std::vector<Merge> best_merges(Grid<const double> centres, const double* inverse_weights, Size locked) {
    const Size k = centres.rows;
    std::vector<double> by_axis(centres.size()), costs(k);
    for (Size j = 0; j < k; ++j)
        for (Size a = 0; a < centres.columns; ++a) by_axis[a * k + j] = centres[j][a];
    std::vector<Merge> merges;
    for (Size i = locked; i < k; ++i) {
        std::fill(costs.begin(), costs.end(), 0.0);
        for (Size a = 0; a < centres.columns; ++a) {
            const double value = centres[i][a], *others = &by_axis[a * k];
            for (Size j = 0; j < k; ++j) costs[j] += (value - others[j]) * (value - others[j]);
        }
        for (Size j = 0; j < k; ++j) costs[j] /= inverse_weights[i] + inverse_weights[j];
        Merge best{i, i == 0, std::numeric_limits<double>::infinity()};
        for (Size j = 0; j < k; ++j)
            if (costs[j] < best.cost && j != i) best = {i, j, costs[j]};
        merges.push_back(best);
    }
    return merges;
}

bool is_cheaper(const Merge& a, const Merge& b) { return a.cost < b.cost; }

}  // namespace

double cheapest_merge(Grid<const double> centres, const double* inverse_weights) {
    const std::vector<Merge> merges = best_merges(centres, inverse_weights, 0);
    return std::min_element(merges.begin(), merges.end(), is_cheaper)->cost;
}

void merge_centres(Grid<double> centres, double* inverse_weights, Size k, Size locked) {
    enum State : u8 { UNTOUCHED, GROWN, GONE };
    while (centres.rows > k) {
        std::vector<Merge> merges = best_merges({centres.data, centres.rows, centres.columns}, inverse_weights, locked);
        std::stable_sort(merges.begin(), merges.end(), is_cheaper);
        Size spare = centres.rows - k, kept = 0;
        merges.resize(std::min<Size>(merges.size(), 2 * spare));  // a pair is listed from both its ends
        std::vector<State> states(centres.rows, UNTOUCHED);
        for (const auto& [leaving, staying, cost] : merges) {
            if (!spare || states[leaving] != UNTOUCHED || states[staying] != UNTOUCHED) continue;
            const double pull = inverse_weights[staying] / (inverse_weights[staying] + inverse_weights[leaving]);
            for (Size a = 0; a < centres.columns; ++a)
                centres[staying][a] += pull * (centres[leaving][a] - centres[staying][a]);
            inverse_weights[staying] = pull * inverse_weights[leaving];
            states[leaving] = GONE, states[staying] = GROWN, --spare;
        }
        for (Size j = 0; j < centres.rows; ++j) {
            if (states[j] == GONE) continue;
            std::memmove(centres[kept], centres[j], centres.columns * sizeof(double));
            inverse_weights[kept++] = inverse_weights[j];
        }
        centres.rows = kept;
    }
}

}  // namespace quantize
