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
        : points_(points),
          weights_(weights),
          order_(points.rows),
          spare_(points.rows),
          along_(points.rows),
          bins_(points.rows) {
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
        {
            auto offset = sum, moments = sum;
            auto products = scatter;  // copies that are only indexed by constants stay in registers
            for (Size i = begin; i < end; ++i) {
                const double weight = weights_[order_[i]], *p = point(i);
                total += weight;
#pragma GCC unroll 4
                for (Size a = 0; a < d; ++a) {
                    const double weighted = weight * (offset[a] = p[a] - origin[a]);
                    moments[a] += weighted;
#pragma GCC unroll 4
                    for (Size b = 0; b <= a; ++b) products[a * d + b] += weighted * offset[b];
                }
            }
            sum = moments, scatter = products;
        }
        Size widest = 0;
        for (Size a = 0; a < d; ++a) {
            for (Size b = 0; b <= a; ++b) scatter[b * d + a] = scatter[a * d + b] -= sum[a] * sum[b] / total;
            if (scatter[a * d + a] > scatter[widest * d + widest]) widest = a;
        }
        axis[widest] = 1;
        // So scaled, no step can overflow, and the axis need be normalised only once.
        const double scale = 1 / scatter[widest * d + widest];
        if (!(scale > 0 && std::isfinite(scale))) return axis;
        for (double& each : scatter) each *= scale;
        for (int step = 0; step < POWER_STEPS; ++step, std::swap(axis, next))
            for (Size a = 0; a < d; ++a) next[a] = std::inner_product(axis.begin(), axis.end(), &scatter[a * d], 0.0);
        const double shrink = 1 / std::sqrt(std::inner_product(axis.begin(), axis.end(), axis.begin(), 0.0));
        for (double& each : axis) each *= shrink;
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

        double weight[CUTS] = {}, moment[CUTS] = {};
        u32 filled = 0;
        for (Size i = begin; i < end; ++i) {
            const double place = (along_[i] - low) * scale;
            const int bin = bins_[i] = place >= 0 && place < CUTS ? static_cast<int>(place) : 0;
            weight[bin] += weights_[order_[i]];
            moment[bin] += weights_[order_[i]] * along_[i];
            filled |= 1u << bin;
        }
        // Most cells are small, so only the bins that hold a point are visited.
        int bins[CUTS], count = 0, best = 0;
        for (; filled; filled &= filled - 1) bins[count++] = __builtin_ctz(filled);
        double right_weight[CUTS + 1], right_moment[CUTS + 1], left_weight = 0, left_moment = 0;
        right_weight[count] = right_moment[count] = 0;
        for (int n = count - 1; n > 0; --n) {
            right_weight[n] = right_weight[n + 1] + weight[bins[n]];
            right_moment[n] = right_moment[n + 1] + moment[bins[n]];
        }
        for (int n = 1; n < count; ++n) {
            left_weight += weight[bins[n - 1]], left_moment += moment[bins[n - 1]];
            if (!(left_weight > 0 && right_weight[n] > 0)) continue;
            const double gap = right_moment[n] / right_weight[n] - left_moment / left_weight;
            const double gain = gap * gap * left_weight * (right_weight[n] / (left_weight + right_weight[n]));
            best = gain > part.gain ? bins[n] : best;
            part.gain = std::max(part.gain, gain);
        }

        Size cut = begin, right = 0;
        for (Size i = begin; i < end; ++i) {
            const bool left = bins_[i] < best;
            order_[cut] = spare_[right] = order_[i];
            cut += left, right += !left;
        }
        std::copy_n(spare_.begin(), right, order_.begin() + cut);
        part.cut = cut;
        return part;
    }

    Grid<const double> points_;
    const double* weights_;
    std::vector<i32> order_, spare_;
    std::vector<double> along_;
    std::vector<u16> bins_;
};

}  // namespace

Size split_clusters(Grid<const double> points, const double* weights, Size k, i32* labels) {
    if (points.columns == 2) return Splitter<2>(points, weights).run(k, labels);
    if (points.columns == 3) return Splitter<3>(points, weights).run(k, labels);
    if (points.columns == 4) return Splitter<4>(points, weights).run(k, labels);
    return Splitter<0>(points, weights).run(k, labels);
}

}  // namespace quantize
