#include "split.hpp"

namespace quantize {
namespace {

constexpr int CUTS = 32;        // places tried along the axis
constexpr int POWER_STEPS = 8;  // the axis need only be roughly right

// COLUMNS is the number of columns where that is known, so that loops over them unroll; else 0.
template <int COLUMNS>
class Splitter {
public:
    Splitter(Grid<const double> points, const double* weights)
        : points_(points), weights_(weights), order_(points.rows), spare_(points.rows), along_(points.rows) {
        std::iota(order_.begin(), order_.end(), 0);
    }

    Size run(Size k, i32* labels) {
        auto smaller_gain = [](const Part& a, const Part& b) {
            return a.gain < b.gain || (a.gain == b.gain && a.begin > b.begin);
        };
        std::vector<Part> parts{examine(0, points_.rows)};
        while (static_cast<Size>(parts.size()) < k && parts.front().gain > 0) {
            std::pop_heap(parts.begin(), parts.end(), smaller_gain);
            const Part whole = parts.back();
            parts.pop_back();
            for (Part half : {examine(whole.begin, whole.cut), examine(whole.cut, whole.end)}) {
                parts.push_back(half);
                std::push_heap(parts.begin(), parts.end(), smaller_gain);
            }
        }
        std::sort(parts.begin(), parts.end(), [](const Part& a, const Part& b) { return a.begin < b.begin; });
        for (std::size_t label = 0; label < parts.size(); ++label)
            for (Size i = parts[label].begin; i < parts[label].end; ++i) labels[order_[i]] = label;
        return parts.size();
    }

private:
    struct Part {
        Size begin, cut, end;
        double gain;
    };

    Size dims() const { return COLUMNS ? COLUMNS : points_.columns; }
    const double* point(Size i) const { return points_.data + order_[i] * dims(); }

    template <int COUNT>
    static auto zeros(Size count) {
        if constexpr (COUNT > 0) return std::array<double, COUNT>{};
        else return std::vector<double>(count);
    }

    auto principal_axis(Size begin, Size end) const {
        const Size d = dims();
        const double* origin = point(begin);  // any member will do to avoid cancellation
        auto sum = zeros<COLUMNS>(d), axis = sum, next = sum;
        auto scatter = zeros<COLUMNS * COLUMNS>(d * d);
        double total = 0;
        for (Size i = begin; i < end; ++i) {
            const double weight = weights_[order_[i]], *p = point(i);
            total += weight;
            for (Size a = 0; a < d; ++a) {
                const double weighted = weight * (p[a] - origin[a]);
                sum[a] += weighted;
                for (Size b = 0; b <= a; ++b) scatter[a * d + b] += weighted * (p[b] - origin[b]);
            }
        }
        Size widest = 0;
        for (Size a = 0; a < d; ++a) {
            for (Size b = 0; b <= a; ++b) scatter[b * d + a] = scatter[a * d + b] -= sum[a] * sum[b] / total;
            if (scatter[a * d + a] > scatter[widest * d + widest]) widest = a;
        }
        axis[widest] = 1;
        for (int step = 0; step < POWER_STEPS; ++step) {
            double squared = 0;
            for (Size a = 0; a < d; ++a) {
                next[a] = std::inner_product(axis.begin(), axis.end(), &scatter[a * d], 0.0);
                squared += next[a] * next[a];
            }
            if (!(squared > 0 && std::isfinite(squared))) break;
            for (Size a = 0; a < d; ++a) axis[a] = next[a] / std::sqrt(squared);
        }
        return axis;
    }

    // Finds the best cut of a range and arranges its points on the two sides of it.
    Part examine(Size begin, Size end) {
        Part part{begin, begin, end, 0};
        if (end - begin < 2) return part;
        const auto axis = principal_axis(begin, end);
        const double* origin = point(begin);
        double low = 0, high = 0;
        for (Size i = begin; i < end; ++i) {
            double along = 0;
            for (Size a = 0; a < dims(); ++a) along += (point(i)[a] - origin[a]) * axis[a];
            along_[i] = along;
            low = std::min(low, along), high = std::max(high, along);
        }
        const double scale = (CUTS - 0.5) / (high - low);
        if (!(scale > 0 && std::isfinite(scale))) return part;
        auto bin_of = [&](Size i) {
            const double bin = (along_[i] - low) * scale;
            return bin >= 0 && bin < CUTS ? static_cast<int>(bin) : 0;
        };

        double weight[CUTS + 1] = {}, moment[CUTS + 1] = {};
        for (Size i = begin; i < end; ++i) {
            weight[bin_of(i)] += weights_[order_[i]];
            moment[bin_of(i)] += weights_[order_[i]] * along_[i];
        }
        double right_weight[CUTS + 1] = {}, right_moment[CUTS + 1] = {}, left_weight = 0, left_moment = 0;
        for (int bin = CUTS - 1; bin > 0; --bin) {
            right_weight[bin] = right_weight[bin + 1] + weight[bin];
            right_moment[bin] = right_moment[bin + 1] + moment[bin];
        }
        int best = 0;
        for (int bin = 1; bin < CUTS; ++bin) {
            left_weight += weight[bin - 1], left_moment += moment[bin - 1];
            if (!(left_weight > 0 && right_weight[bin] > 0)) continue;
            const double gap = right_moment[bin] / right_weight[bin] - left_moment / left_weight;
            const double gain = gap * gap * left_weight * (right_weight[bin] / (left_weight + right_weight[bin]));
            if (gain > part.gain) part.gain = gain, best = bin;
        }

        Size right = 0;
        for (Size i = begin; i < end; ++i) {
            const bool left = bin_of(i) < best;
            order_[part.cut] = spare_[right] = order_[i];
            part.cut += left, right += !left;
        }
        std::copy_n(spare_.begin(), right, order_.begin() + part.cut);
        return part;
    }

    Grid<const double> points_;
    const double* weights_;
    std::vector<i32> order_, spare_;
    std::vector<double> along_;
};

// Neighbours mostly share a cluster, so its sums stay in registers until the label changes.
void sum_three_columns(Grid<const double> points, const double* weights, const i32* labels, Grid<double> sums) {
    for (Size i = 0; i < points.rows;) {
        const i32 label = labels[i];
        double unused[4] = {};
        double* sum = label >= 0 && label < sums.rows ? sums[label] : unused;
        double x = sum[0], y = sum[1], z = sum[2], total = sum[3];
        for (; i < points.rows && labels[i] == label; ++i) {
            const double weight = weights[i], *point = points.data + 3 * i;
            x += weight * point[0], y += weight * point[1], z += weight * point[2], total += weight;
        }
        sum[0] = x, sum[1] = y, sum[2] = z, sum[3] = total;
    }
}

}  // namespace

void sum_clusters(Grid<const double> points, const double* weights, const i32* labels, Grid<double> sums) {
    std::fill_n(sums.data, sums.size(), 0.0);
    if (points.columns == 3) return sum_three_columns(points, weights, labels, sums);
    for (Size i = 0; i < points.rows; ++i) {
        if (labels[i] < 0 || labels[i] >= sums.rows) continue;
        double* sum = sums[labels[i]];
        const double weight = weights[i];
        for (Size a = 0; a < points.columns; ++a) sum[a] += weight * points[i][a];
        sum[points.columns] += weight;
    }
}

Size split_clusters(Grid<const double> points, const double* weights, Size k, i32* labels) {
    if (points.columns == 3) return Splitter<3>(points, weights).run(k, labels);
    return Splitter<0>(points, weights).run(k, labels);
}

}  // namespace quantize
