// How each pixel of a graphic differs from its neighbours. A vector lane is a pixel of a row.
#pragma once

#include "../kernels.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// The rows around one, with their edges repeated: each pixel's number, and the two halves of its point.
class NeighbourRows {
public:
    static constexpr int REACH = 3;

    struct Pixels {
        Ints numbers;
        Shorts front, back;

        Ints squared_gaps(const Pixels& other) const {
            return pair_squares(front - other.front) + pair_squares(back - other.back);
        }
    };

    NeighbourRows(Grid<const i32> numbers, const FixedPointColor* points)
        : numbers_(numbers), points_(points), stride_(numbers.columns + 2 * MOST_LANES), ring_(3 * ROWS * stride_) {}

    // `y` only ever grows.
    void centre_on(Size y) {
        for (next_ = std::max(next_, y - REACH); next_ <= y + REACH; ++next_) fill(next_);
        for (int down = -REACH; down <= REACH; ++down) rows_[REACH + down] = row(y + down);
    }

    Pixels at(int down, Size x) const {
        const i32* first = rows_[REACH + down] + x;
        return {load<Ints>(first), load<Shorts>(first + stride_), load<Shorts>(first + 2 * stride_)};
    }

private:
    static constexpr int ROWS = 2 * REACH + 1;

    i32* row(Size y) { return &ring_[(y + ROWS) % ROWS * 3 * stride_ + REACH]; }

    void fill(Size y) {
        const i32* source = numbers_[std::clamp<Size>(y, 0, numbers_.rows - 1)];
        const Size width = numbers_.columns;
        i32 *numbers = row(y), *front = numbers + stride_, *back = front + stride_;
        std::copy_n(source, width, numbers);
        std::fill(numbers - REACH, numbers, source[0]);
        std::fill_n(numbers + width, stride_ - width - REACH, source[width - 1]);
        auto half = [&](Size x, int which) { return load<i32>(points_[numbers[x]].c + 2 * which); };
        for (Size x = -REACH; x < width + REACH; x += LANES)
            if (!lane_bits(Ints(load<Ints>(numbers + x) != numbers[x])))
                store(front + x, Ints{} + half(x, 0)), store(back + x, Ints{} + half(x, 1));
            else
                for (Size at = x; at < x + LANES; ++at) front[at] = half(at, 0), back[at] = half(at, 1);
    }

    const Grid<const i32> numbers_;
    const FixedPointColor* const points_;
    const Size stride_;
    std::vector<i32> ring_;
    const i32* rows_[ROWS];
    Size next_ = -REACH;
};

// The sums are of floats near 1, which doubles hold exactly, so they do not depend on the vectors' width.
inline void measure_smoothness(Grid<const i32> numbers, Size first, Size last, const FixedPointColor* points,
                               const Smoothness& rule, float* weights, Surroundings* totals) {
    constexpr std::pair<int, int> WAYS[] = {{0, -1}, {0, 1}, {-1, 0}, {1, 0}};
    const Size width = numbers.columns;
    const float step = rule.step * rule.step, rim_step = rule.rim_step * rule.rim_step;
    NeighbourRows rows(numbers, points);
    for (Size y = first; y < last; ++y) {
        rows.centre_on(y);
        for (Size x = 0; x < width; x += LANES) {
            const NeighbourRows::Pixels own = rows.at(0, x);
            const int count = std::min<Size>(LANES, width - x);
            Ints is_edge{};
            for (const auto& [down, across] : WAYS) is_edge |= rows.at(down, x + across).numbers != own.numbers;
            if (count == LANES && !lane_bits(is_edge)) {
                store(weights + y * width + x, Floats{} + (1 + rule.gain));
                Surroundings& total = totals[own.numbers[0]];
                total.inside += LANES, total.weight += LANES * double{1 + rule.gain};
                continue;
            }
            Floats smoothness{};
            Ints soft{}, hard{}, rims{};
            for (const auto& [down, across] : WAYS) {
                auto gaps = [&, d = down, a = across](int n) {
                    return to_floats(own.squared_gaps(rows.at(n * d, x + n * a)));
                };
                const Floats near = gaps(1);
                const Ints is_soft = (rows.at(down, x + across).numbers != own.numbers) & (near <= step);
                smoothness += step / 4 / (step + near);
                hard -= near > step, soft -= is_soft, rims -= is_soft & (greater(gaps(2), gaps(3)) > rim_step);
            }
            const Floats weight = 1 + rule.gain * smoothness * smoothness;
            for (int lane = 0; lane < count; ++lane) {
                Surroundings& total = totals[own.numbers[lane]];
                total.weight += weights[y * width + x + lane] = weight[lane];
                total.inside += !is_edge[lane], total.soft_edges += soft[lane];
                total.hard_edges += hard[lane], total.rims += rims[lane];
            }
        }
    }
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
