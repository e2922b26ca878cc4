#include "count.hpp"

namespace quantize {
namespace {

// Open addressing from a colour to a number above 0.
class ColorMap {
public:
    struct Slot {
        u32 color, value;
    };

    explicit ColorMap(Size expected) {
        while ((Size{1} << bits_) < 2 * expected) ++bits_;
        slots_.resize(Size{1} << bits_);
    }

    u32 get(u32 color) const { return slots_[find(color)].value; }
    void prefetch(u32 color) const { __builtin_prefetch(&slots_[home(color)]); }
    const std::vector<Slot>& slots() const { return slots_; }
    std::size_t size() const { return used_; }

    void add(u32 color, u32 amount) {
        Slot& slot = slots_[find(color)];
        used_ += slot.value == 0;
        slot = {color, slot.value + amount};
        if (2 * used_ > slots_.size()) grow();
    }

private:
    std::size_t home(u32 color) const { return (color * GOLDEN) >> (64 - bits_); }

    std::size_t find(u32 color) const {
        std::size_t at = home(color);
        // One test for "taken by another colour" is mispredicted far less often than two.
        while (std::min(slots_[at].color ^ color, slots_[at].value)) at = (at + 1) & (slots_.size() - 1);
        return at;
    }

    void grow() {
        std::vector<Slot> old(Size{1} << ++bits_);
        old.swap(slots_);
        for (Slot slot : old)
            if (slot.value) slots_[find(slot.color)] = slot;
    }

    int bits_ = 8;
    std::size_t used_ = 0;
    std::vector<Slot> slots_;
};

ColorMap map_indices(const Rgba* colors, const u8* indices, Size count) {
    ColorMap map(count);
    for (Size i = 0; i < count; ++i)
        if (!map.get(word(colors[i]))) map.add(word(colors[i]), indices[i] + 1u);
    return map;
}

}  // namespace

ColorCounts count_colors(Grid<const Rgba> pixels, Size first, Size last, Size flat_run) {
    constexpr Size AHEAD = 16, TYPICAL_COLORS = 1 << 16;
    const Size width = pixels.columns;
    ColorMap counts(std::min((last - first) * width, TYPICAL_COLORS)), flat(0);
    std::vector<u32> ends(width + AHEAD + 1);
    for (Size y = first; y < last; ++y) {
        const Rgba* row = pixels[y];
        Size runs = 0;
        for (Size x = 0; x + 1 < width; ++x) {
            ends[runs] = x;
            runs += word(row[x]) != word(row[x + 1]);
        }
        if (width) ends[runs++] = width - 1;
        for (Size run = 0, start = 0; run < runs; start = ends[run++] + 1) {
            counts.prefetch(word(row[ends[run + AHEAD]]));
            const u32 color = word(row[start]), length = ends[run] + 1 - start;
            counts.add(color, length);
            if (length < flat_run || y == 0) continue;
            u32 equal = 0;
            for (Size x = start; x < start + length; ++x) equal += word(row[x - width]) == color;
            if (equal) flat.add(color, equal);
        }
    }
    ColorCounts found;
    found.colors.resize(counts.size() + 1);
    found.counts.resize(counts.size() + 1);
    Size at = 0;
    for (ColorMap::Slot slot : counts.slots()) {
        found.colors[at] = slot.color;
        found.counts[at] = slot.value;
        at += slot.value != 0;
    }
    found.colors.pop_back();
    found.counts.pop_back();
    for (Size i = 0; i < at; ++i) found.flat.push_back(found.counts[i] < flat_run ? 0 : flat.get(found.colors[i]));
    return found;
}

void look_up(Grid<const Rgba> pixels, const Rgba* colors, const u8* indices, Size count, u8* out) {
    const ColorMap map = map_indices(colors, indices, count);
    for (Size i = 0; i < pixels.size(); ++i) out[i] = std::max(map.get(word(pixels.data[i])), 1u) - 1;
}

void measure_smoothness(Grid<const Rgba> pixels, Size first, Size last, const Rgba* colors,
                        const FixedPointColor* points, Size count, float step, float rim_step, float gain, i32* numbers,
                        float* weights, Surroundings* totals) {
    ColorMap map(count);
    for (Size i = 0; i < count; ++i) map.add(word(colors[i]), i + 1);
    i32 number = 0;
    for (Size i = 0; i < pixels.size(); numbers[i++] = number)
        if (!i || word(pixels.data[i]) != word(pixels.data[i - 1]))
            number = std::clamp<i64>(map.get(word(pixels.data[i])), 1, count) - 1;

    const Size width = pixels.columns;
    for (Size y = first; y < last; ++y) {
        const i32* row = numbers + y * width;
        const i32 *above = y ? row - width : row, *below = y + 1 < pixels.rows ? row + width : row;
        for (Size x = 0; x < width;) {
            const i32 own = row[x];
            Surroundings& total = totals[own];
            auto right = [&] { return row[std::min(x + 1, width - 1)]; };
            const Size start = x;
            if (row[std::max<Size>(x - 1, 0)] == own)
                while (x < width && !((right() ^ own) | (above[x] ^ own) | (below[x] ^ own))) ++x;
            if (x > start) {
                std::fill(weights + y * width + start, weights + y * width + x, 1 + gain);
                total.inside += x - start, total.weight += (x - start) * double{1 + gain};
                continue;
            }
            auto squared_gap = [&](i64 down, i64 across) {
                const i64 other_y = std::clamp<i64>(y + down, 0, pixels.rows - 1);
                const i32 other = numbers[other_y * width + std::clamp<i64>(x + across, 0, width - 1)];
                i32 squared = 0;
                for (int c = 0; c < 4; ++c) {
                    const i32 difference = points[own].c[c] - points[other].c[c];
                    squared += difference * difference;
                }
                return std::pair{squared, other != own};
            };
            float smoothness = 0;
            int soft = 0, hard = 0;
            for (const auto& [down, across] : {std::pair{0, -1}, {0, 1}, {-1, 0}, {1, 0}}) {
                const auto [squared, differs] = squared_gap(down, across);
                smoothness += step * step / 4 / (step * step + squared);
                hard += squared > step * step;
                if (!differs || squared > step * step) continue;
                ++soft;
                total.rims += std::max(squared_gap(2 * down, 2 * across).first,
                                       squared_gap(3 * down, 3 * across).first) > rim_step * rim_step;
            }
            total.weight += weights[y * width + x++] = 1 + gain * smoothness * smoothness;
            total.soft_edges += soft, total.hard_edges += hard;
        }
    }
}

void mark_flat(Grid<const Rgba> pixels, const Rgba* colors, const u8* indices, Size count, i16* out) {
    const ColorMap map = map_indices(colors, indices, count);
    const Size width = pixels.columns;
    for (Size y = 0; y < pixels.rows; ++y) {
        const Rgba* row = pixels[y];
        for (Size x = 0; x < width; ++x) {
            const u32 color = word(row[x]);
            int index = static_cast<int>(map.get(color)) - 1;
            if (index >= 0) {
                const bool beside =
                    (x > 0 && word(row[x - 1]) == color) || (x + 1 < width && word(row[x + 1]) == color);
                const bool stacked =
                    (y > 0 && word(row[x - width]) == color) || (y + 1 < pixels.rows && word(row[x + width]) == color);
                if (!beside && !stacked && row[x].a) index = -1;
            }
            out[y * width + x] = index;
        }
    }
}

}  // namespace quantize
