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

void number_pixels(const Rgba* pixels, Size size, const Rgba* colors, Size count, i32* out) {
    constexpr Size BATCH = 8;
    ColorMap map(count);
    for (Size i = 0; i < count; ++i) map.add(word(colors[i]), i + 1);
    for (Size first = 0; first < size; first += BATCH) {
        const Size end = std::min(first + BATCH, size);
        if (first && end - first == BATCH && !std::memcmp(pixels + first, pixels + first - 1, BATCH * sizeof(Rgba)))
            std::fill_n(out + first, BATCH, out[first - 1]);
        else
            for (Size i = first; i < end; ++i) out[i] = std::max(map.get(word(pixels[i])), 1u) - 1;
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
