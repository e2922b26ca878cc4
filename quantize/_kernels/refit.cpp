#include "refit.hpp"

namespace quantize {
namespace {

using Vector = std::array<float, 4>;

Vector premultiplied(Rgba color) {
    const float alpha = color.a * (1 / 255.f);
    return {color.r * alpha, color.g * alpha, color.b * alpha, float(color.a)};
}

// A square that shows some free entry. Its sums are over its pixels.
struct Square {
    Vector residual{};
    float error = 0, weight = 0;
    u32 end = 0;  // of its members
};

struct Member {
    int index;
    float pixels;
};

struct PixelSums {
    std::array<double, 4> pull{};
    double weight = 0;
};

// What the bands so far have shown at one scale.
struct Gathered {
    std::vector<PixelSums> plain, steep;  // for each entry
    std::vector<Square> squares;
    std::vector<Member> members;
    double second = 1e-9, fourth = 1e-9;
};

class Equations {
public:
    explicit Equations(const Mapping& mapping)
        : mapping_(mapping), size_(mapping.palette_size), matrix_(size_ * size_), pulls_(size_) {
        std::transform(mapping.palette, mapping.palette + size_, shown_, premultiplied);
    }

    // Squares of one pixel need no list, since each bears on one entry.
    void gather_pixels(const MappedBand& band, Gathered& found) {
        found.plain.resize(size_), found.steep.resize(size_);
        PixelSums *plain = found.plain.data(), *steep = found.steep.data();
        double second = found.second, fourth = found.fourth;
        for (Size at = 0, end = band.numbers.size(); (at = next_free(band.indices, at, end)) < end; ++at) {
            const int number = band.numbers.data[at], index = band.indices[at];
            const Vector wanted = premultiplied(mapping_.colors[number]);
            float error = 0;
            for (int c = 0; c < 4; ++c) {
                const float gap = mapping_.points[number].c[c] - mapping_.entries[index].c[c];
                error += gap * gap;
            }
            const float weight = band.weights[at];
            for (int c = 0; c < 4; ++c) {
                const float residual = wanted[c] - shown_[index][c];
                plain[index].pull[c] += weight * residual, steep[index].pull[c] += error * residual;
            }
            plain[index].weight += weight, steep[index].weight += error;
            second += weight * error, fourth += error * error;
        }
        found.second = second, found.fourth = fourth;
    }

    void add_pixels(const Scale& scale, const Gathered& found) {
        const std::vector<PixelSums>&plain = found.plain, &steep = found.steep;
        const double of_plain = scale.squares / found.second, of_steep = scale.fourths / found.fourth;
        for (std::size_t a = 0; a < plain.size(); ++a) {
            for (int c = 0; c < 4; ++c) pulls_[a][c] += of_plain * plain[a].pull[c] + of_steep * steep[a].pull[c];
            matrix_[a * size_ + a] += of_plain * plain[a].weight + CURVATURE * of_steep * steep[a].weight;
        }
    }

    void gather_squares(const MappedBand& band, Size side, Gathered& found) {
        const Size height = band.numbers.rows, width = band.numbers.columns;
        std::vector<u8> is_used((width + side - 1) / side);
        for (Size top = 0; top < height; top += side) {
            const Size bottom = std::min(top + side, height);
            for (Size row = top * width; row < bottom * width; row += width)
                for (Size at = row; (at = next_free(band.indices, at, row + width)) < row + width;) {
                    const Size column = u32(at - row) / u32(side);
                    is_used[column] = true, at = row + (column + 1) * side;
                }
            for (Size left = 0, n = 0; left < width; left += side, ++n)
                if (std::exchange(is_used[n], false))
                    found.squares.push_back(
                        measure(band, top, bottom, left, std::min(left + side, width), found.members));
        }
    }

    void add_squares(const Scale& scale, const Gathered& found) {
        const std::vector<Square>& squares = found.squares;
        const std::vector<Member>& members = found.members;
        double second = 1e-9, fourth = 1e-9;
        for (const Square& square : squares)
            second += square.weight * square.error, fourth += square.error * square.error;
        const Member* first = members.data();
        for (const Square& square : squares) {
            const double plain = scale.squares / second * square.weight, steep = scale.fourths / fourth * square.error;
            const Member* const end = members.data() + square.end;
            for (const Member* a = first; a < end; ++a) {
                for (int c = 0; c < 4; ++c) pulls_[a->index][c] += (plain + steep) * a->pixels * square.residual[c];
                const double stiffness = (plain + CURVATURE * steep) * a->pixels;
                for (const Member* b = first; b < end; ++b)
                    matrix_[a->index * size_ + b->index] += stiffness * b->pixels;
            }
            first = end;
        }
    }

    // By Gauss and Seidel, which takes few sweeps since the diagonal is heavy.
    void solve(std::array<double, 4>* moves) const {
        std::fill_n(moves, size_, std::array<double, 4>{});
        for (int sweep = 0; sweep < SWEEPS; ++sweep)
            for (Size a = 0; a < size_; ++a) {
                const double* row = &matrix_[a * size_];
                if (!row[a]) continue;
                std::array<double, 4> left = pulls_[a];
                for (Size b = 0; b < size_; ++b)
                    for (int c = 0; c < 4; ++c) left[c] -= row[b] * moves[b][c];
                for (int c = 0; c < 4; ++c) moves[a][c] += left[c] / row[a];
            }
    }

private:
    static constexpr double CURVATURE = 2.5;  // of a fourth power: 3 along the error, and 1 across it
    static constexpr int SWEEPS = 3;

    Size next_free(const u8* indices, Size at, Size end) const {
        for (; at < end && !mapping_.is_free[indices[at]]; ++at)
            while (at + 8 < end && !std::memcmp(indices + at, indices + at + 1, 8)) at += 8;
        return at;
    }

    Square measure(const MappedBand& band, Size top, Size bottom, Size left, Size right, std::vector<Member>& members) {
        const std::size_t first = members.size();
        Square square;
        Vector gap{};
        for (Size y = top; y < bottom; ++y)
            for (Size at = y * band.numbers.columns + left, end = at + right - left; at < end; ++at) {
                const int number = band.numbers.data[at], index = band.indices[at];
                square.weight += band.weights[at];
                if (mapping_.is_free[index] && !pixels_[index]++) members.push_back({index, 0});
                if (word(mapping_.colors[number]) == word(mapping_.palette[index])) continue;
                const Vector wanted = premultiplied(mapping_.colors[number]);
                for (int c = 0; c < 4; ++c) {
                    square.residual[c] += wanted[c] - shown_[index][c];
                    gap[c] += mapping_.points[number].c[c] - mapping_.entries[index].c[c];
                }
            }
        for (std::size_t n = first; n < members.size(); ++n)
            members[n].pixels = std::exchange(pixels_[members[n].index], 0);
        for (const float each : gap) square.error += each * each;
        square.end = members.size();
        return square;
    }

    const Mapping& mapping_;
    const Size size_;
    std::vector<double> matrix_;
    std::vector<std::array<double, 4>> pulls_;
    Vector shown_[256];
    int pixels_[256] = {};  // of each entry, in the square at hand
};

}  // namespace

void solve_entries(const Mapping& mapping, const std::vector<Scale>& scales,
                   const std::function<MappedBand()>& next_band, std::array<double, 4>* moves) {
    Equations equations(mapping);
    std::vector<Gathered> found(scales.size());
    for (MappedBand band; (band = next_band()).numbers.rows;)
        for (std::size_t n = 0; n < scales.size(); ++n)
            scales[n].side > 1 ? equations.gather_squares(band, scales[n].side, found[n])
                               : equations.gather_pixels(band, found[n]);
    for (std::size_t n = 0; n < scales.size(); ++n)
        scales[n].side > 1 ? equations.add_squares(scales[n], found[n]) : equations.add_pixels(scales[n], found[n]);
    equations.solve(moves);
}

}  // namespace quantize
