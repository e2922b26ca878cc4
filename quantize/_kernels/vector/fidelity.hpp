// SSIM and CIEDE2000, as scikit-image defines them.
#pragma once

#include "../kernels.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// The sum of SSIM over R, G and B and over every window, with both images laid on a grey page.
// Levels are scaled by 255, which makes them whole numbers, so the running sums are exact.
inline double sum_ssim(Grid<const Rgba> original, Grid<const Rgba> copy, int page) {
    constexpr double AREA = SSIM_WINDOW * SSIM_WINDOW, RANGE = 255 * 255;
    constexpr double C1 = 0.01 * 0.01 * RANGE * RANGE * AREA * AREA;
    constexpr double C2 = 0.03 * 0.03 * RANGE * RANGE * AREA * (AREA - 1);
    const Size width = original.columns, across = width - SSIM_WINDOW + 1, stride = width + DOUBLE_LANES;
    // Down each column of the window: the sums of a, of b, of a^2 + b^2 and of a b.
    std::vector<double> columns(4 * stride), totals(stride);
    std::vector<i32> held(2 * SSIM_WINDOW * width);  // the levels of the window's rows
    for (int shift = 0; shift < 24; shift += 8) {
        std::fill(columns.begin(), columns.end(), 0), std::fill(held.begin(), held.end(), 0);
        auto level = [&](const Rgba* pixel) -> i32 {
            const u32 word = load<u32>(pixel), alpha = word >> 24;
            return (word >> shift & 255) * alpha + page * (255 - alpha);
        };
        for (Size y = 0; y < original.rows; ++y) {
            i32 *held_a = &held[y % SSIM_WINDOW * 2 * width], *held_b = held_a + width;
            const Rgba *row_a = original[y], *row_b = copy[y];
            double* __restrict sums = columns.data();
            for (Size x = 0; x < width; ++x) {
                const double old_a = held_a[x], old_b = held_b[x];
                const double a = held_a[x] = level(row_a + x), b = held_b[x] = level(row_b + x);
                sums[x] += a - old_a, sums[stride + x] += b - old_b;
                sums[2 * stride + x] += a * a + b * b - (old_a * old_a + old_b * old_b);
                sums[3 * stride + x] += a * b - old_a * old_b;
            }
            if (y + 1 < SSIM_WINDOW) continue;
            for (Size x = 0; x < across; x += DOUBLE_LANES) {
                auto window = [&](int term) {
                    Doubles sum = load<Doubles>(sums + term * stride + x);
                    for (int step = 1; step < SSIM_WINDOW; ++step)
                        sum += load<Doubles>(sums + term * stride + x + step);
                    return sum;
                };
                const Doubles a = window(0), b = window(1), product = a * b, squares = a * a + b * b;
                const Doubles above = (2 * product + C1) * (2 * (AREA * window(3) - product) + C2);
                const Doubles below = (squares + C1) * (AREA * window(2) - squares + C2);
                store(&totals[x], load<Doubles>(&totals[x]) + above / below);
            }
        }
    }
    return std::accumulate(totals.begin(), totals.begin() + across, 0.0);
}

// The CIEDE2000 difference of each pair of CIELAB rows. Hues are unit vectors, not angles, so that only the
// term for blues needs trigonometry and the rest is done in vector lanes.
inline void ciede2000(Grid<const double> first, Grid<const double> second, double* out) {
    constexpr double DEGREE = 3.14159265358979323846 / 180, TINY = 1e-300;
    constexpr double LEAST_BLUE = -0.6;  // the cosine of a hue so far from blue that its term is under 1e-11
    struct Turn {
        double x, y;
    };
    auto turn = [](double degrees) { return Turn{std::cos(degrees * DEGREE), std::sin(degrees * DEGREE)}; };
    const Turn t30 = turn(30), t6 = turn(6), t63 = turn(63), blue = turn(275);
    auto root = [](Doubles values) {
        for (int lane = 0; lane < DOUBLE_LANES; ++lane) values[lane] = std::sqrt(values[lane]);
        return values;
    };
    auto length = [&](Doubles x, Doubles y) { return root(x * x + y * y); };
    auto vividness = [&](Doubles chroma) {
        const Doubles cube = chroma * chroma * chroma, seventh = cube * cube * chroma;
        return root(seventh / (seventh + 6103515625.0));  // 25 to the seventh
    };
    for (Size i = 0; i < first.rows; i += DOUBLE_LANES) {
        auto column = [&](Grid<const double> lab, int axis) {
            Doubles values{};
            for (int lane = 0; lane < DOUBLE_LANES; ++lane) values[lane] = lab[std::min(i + lane, lab.rows - 1)][axis];
            return values;
        };
        const Doubles l1 = column(first, 0), a1 = column(first, 1), b1 = column(first, 2);
        const Doubles l2 = column(second, 0), a2 = column(second, 1), b2 = column(second, 2);
        const Doubles stretch = 1.5 - 0.5 * vividness(0.5 * (length(a1, b1) + length(a2, b2)));
        const Doubles c1 = length(a1 * stretch, b1), c2 = length(a2 * stretch, b2), chroma = 0.5 * (c1 + c2);
        const Doubles per1 = 1 / (c1 + TINY), per2 = 1 / (c2 + TINY);
        const Doubles x1 = a1 * stretch * per1, y1 = b1 * per1, x2 = a2 * stretch * per2, y2 = b2 * per2;
        const Doubles side = x1 * y2 < y1 * x2 ? Doubles{} - 1 : Doubles{} + 1;

        // The mean hue lies along the sum of the two, and across their difference. Together those never vanish.
        Doubles x = x1 + x2 + side * (y2 - y1), y = y1 + y2 - side * (x2 - x1);
        const Doubles per = 1 / (length(x, y) + TINY);
        x *= per, y *= per;
        const Doubles cos2 = x * x - y * y, sin2 = 2 * x * y, cos3 = cos2 * x - sin2 * y, sin3 = sin2 * x + cos2 * y;
        const Doubles cos4 = cos2 * cos2 - sin2 * sin2, sin4 = 2 * cos2 * sin2;
        const Doubles t = 1 - 0.17 * (x * t30.x + y * t30.y) + 0.24 * cos2 + 0.32 * (cos3 * t6.x - sin3 * t6.y) -
                          0.20 * (cos4 * t63.x + sin4 * t63.y);

        const Doubles off_grey = (0.5 * (l1 + l2) - 50) * (0.5 * (l1 + l2) - 50), damping = root(20 + off_grey);
        const Doubles in_lightness = (l2 - l1) * damping / (damping + 0.015 * off_grey);
        const Doubles in_chroma = (c2 - c1) / (1 + 0.045 * chroma);
        const Doubles chord = (x2 - x1) * (x2 - x1) + (y2 - y1) * (y2 - y1);
        const Doubles in_hue = side * root(c1 * c2 * chord) / (1 + 0.015 * chroma * t);
        const Doubles coupling = 2 * vividness(chroma) * in_chroma * in_hue;
        Doubles squares = in_lightness * in_lightness + in_chroma * in_chroma + in_hue * in_hue;
        for (int lane = 0; lane < DOUBLE_LANES; ++lane) {
            if (x[lane] * blue.x + y[lane] * blue.y < LEAST_BLUE) continue;
            const double hue = 180 + std::atan2(-y[lane], -x[lane]) / DEGREE, from_blue = (hue - 275) / 25;
            squares[lane] -= std::sin(60 * DEGREE * std::exp(-from_blue * from_blue)) * coupling[lane];
        }
        const Doubles differences = root(greater(squares, Doubles{}));
        for (int lane = 0; lane < DOUBLE_LANES && i + lane < first.rows; ++lane) out[i + lane] = differences[lane];
    }
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
