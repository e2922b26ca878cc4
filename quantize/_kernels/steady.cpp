#include "steady.hpp"

namespace quantize {
namespace {

using Row = float __attribute__((vector_size(4 * CELL)));
using Words = i32 __attribute__((vector_size(4 * CELL)));
using Cell = std::array<Words, CELL>;

struct Colors {
    Row r, g, b;
    Colors operator+(const Colors& other) const { return {r + other.r, g + other.g, b + other.b}; }
    Colors operator-(const Colors& other) const { return {r - other.r, g - other.g, b - other.b}; }
    Colors operator*(Row factor) const { return {r * factor, g * factor, b * factor}; }
    Row luma() const { return r * 0.3f + g * 0.6f + b * 0.1f; }
};

Colors unpack(Words words) {
    auto channel = [&](int shift) { return __builtin_convertvector(words >> shift & 255, Row); };
    return {channel(0), channel(8), channel(16)};
}

Words pack(const Colors& colors, Words alpha_from) {
    auto channel = [](Row levels) { return __builtin_convertvector(levels + 0.5f, Words); };
    return channel(colors.r) | channel(colors.g) << 8 | channel(colors.b) << 16 | (alpha_from & ~0xFFFFFF);
}

bool are_equal(const Cell& a, const Cell& b) {
    const Words differences = (a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3]);
    const auto halves = bits_of<std::array<u64, 2>>(differences);
    return !(halves[0] | halves[1]);
}

float mean(Row sums) { return ((sums[0] + sums[1]) + (sums[2] + sums[3])) / (CELL * CELL); }

class Steadier {
public:
    Steadier(const Steadiness& steadiness, Grid<Rgba> steady, Size top, Size left)
        : with_(steadiness), steady_(steady), top_(top), left_(left) {}

    void run(const Rgba* before, const std::vector<Update>& updates, float* lifetimes) {
        const Update& own = updates[0];
        const Cell now = read(own), last = before ? read(before) : Cell{};
        if (before && are_equal(now, last)) return;
        look_ahead(now, updates);
        const Cell shown = read(steady_.data);
        const bool changes = !before || is_worth_changing(now, shown);
        for (int y = 0; y < std::min<Size>(CELL, steady_.rows - top_); ++y) {
            Words is_flat{};
            for (i32 color : with_.flat) is_flat |= now[y] == color;
            const Words aim = is_flat ? now[y] : changes ? pack(aims_[y], now[y]) : shown[y];
            for (int x = 0; x < std::min<Size>(CELL, steady_.columns - left_); ++x) {
                if (before && (now[y][x] == last[y][x] || (!changes && aim[x] == shown[y][x]))) continue;
                const Size at = (top_ + y) * steady_.columns + left_ + x;
                steady_.data[at] = bits_of<Rgba>(i32{aim[x]});
                lifetimes[(top_ + y - own.top) * own.pixels.columns + left_ + x - own.left] = lives_[y][x];
            }
        }
    }

private:
    bool lies_in(const Update& update) const {
        const Size y = top_ - update.top, x = left_ - update.left;
        return y >= 0 && y < update.pixels.rows && x >= 0 && x < update.pixels.columns;
    }

    // Past the picture's edge, its last pixels are repeated.
    Cell read(const Update& update) const {
        const Size top = top_ - update.top, left = left_ - update.left, columns = update.pixels.columns;
        Cell cell;
        for (int y = 0; y < CELL; ++y) {
            const Rgba* row = update.pixels[std::min(top + y, update.pixels.rows - 1)];
            if (left + CELL <= columns) std::memcpy(&cell[y], row + left, sizeof(Words));
            else
                for (int x = 0; x < CELL; ++x) cell[y][x] = bits_of<i32>(row[std::min(left + x, columns - 1)]);
        }
        return cell;
    }

    Cell read(const Rgba* frame) const { return read(Update{{frame, steady_.rows, steady_.columns}, 0, 0, 0}); }

    Row error(const Colors& gap) const {
        const Row luma = gap.luma(), red = gap.r - gap.g, blue = gap.b - (gap.r + gap.g) * 0.5f;
        return luma * luma + (red * red + blue * blue) * with_.chroma_weight;
    }

    // A pixel's aim is its mean over the time that it lasts, which leaves out most of a codec's noise.
    void look_ahead(const Cell& now, const std::vector<Update>& updates) {
        Colors first[CELL], sums[CELL]{}, gaps[CELL];
        Row lasting[CELL], errors[CELL];
        for (int y = 0; y < CELL; ++y)
            first[y] = unpack(now[y]), lasting[y] = Row{} + 1, lives_[y] = Row{} + updates[0].span;
        Cell later = now;
        for (std::size_t n = 1; n < updates.size(); ++n) {
            if (lies_in(updates[n])) later = read(updates[n]);
            const float span = updates[n].span;
            Row total{}, alive{};
            if (are_equal(later, now)) {
                for (int y = 0; y < CELL; ++y) lives_[y] += lasting[y] * span;
                continue;
            }
            for (int y = 0; y < CELL; ++y) total += errors[y] = error(gaps[y] = unpack(later[y]) - first[y]);
            for (int y = 0; y < CELL; ++y) {
                const Row likeness = 1 - (errors[y] + mean(total)) * (0.5f / with_.reach);
                const Row share = later[y] == now[y]                                  ? Row{} + 1
                                  : ((later[y] ^ now[y]) >> 24 == 0) & (likeness > 0) ? likeness
                                                                                      : Row{};
                alive += lasting[y] = share < lasting[y] ? share : lasting[y];
                lives_[y] += lasting[y] * span;
                sums[y] = sums[y] + gaps[y] * (lasting[y] * span);
            }
            if (mean(alive) == 0) break;
        }
        for (int y = 0; y < CELL; ++y) aims_[y] = first[y] + sums[y] * (1 / lives_[y]);
    }

    bool is_worth_changing(const Cell& now, const Cell& shown) const {
        Row errors{}, lives{}, lumas{}, squares{};
        Colors shifts{};
        Words alphas{};
        for (int y = 0; y < CELL; ++y) {
            const Colors gap = aims_[y] - unpack(shown[y]);
            const Row luma = aims_[y].luma();
            errors += error(gap) * lives_[y], lives += lives_[y], lumas += luma, squares += luma * luma;
            shifts = shifts + gap, alphas |= (now[y] ^ shown[y]) >> 24;
        }
        if (alphas[0] | alphas[1] | alphas[2] | alphas[3]) return true;
        const float shift = error({Row{} + mean(shifts.r), Row{} + mean(shifts.g), Row{} + mean(shifts.b)})[0];
        const float texture = std::sqrt(std::max(mean(squares) - mean(lumas) * mean(lumas), 0.f));
        return mean(errors) + with_.shift_weight * shift * mean(lives) >
               with_.tolerance * (1 + with_.masking * texture);
    }

    const Steadiness& with_;
    const Grid<Rgba> steady_;
    const Size top_, left_;
    Colors aims_[CELL];
    Row lives_[CELL];
};

}  // namespace

void hold_steady(const Rgba* before, const std::vector<Update>& updates, const Steadiness& steadiness,
                 Grid<Rgba> steady, float* lifetimes) {
    const auto& [pixels, top, left, span] = updates[0];
    for (Size y = 0; y < pixels.rows; y += CELL) {
        bool is_same = before;
        for (Size row = y; is_same && row < std::min<Size>(y + CELL, pixels.rows); ++row)
            is_same =
                !std::memcmp(before + (top + row) * steady.columns + left, pixels[row], pixels.columns * sizeof(Rgba));
        for (Size x = 0; !is_same && x < pixels.columns; x += CELL)
            Steadier(steadiness, steady, top + y, left + x).run(before, updates, lifetimes);
    }
}

}  // namespace quantize
