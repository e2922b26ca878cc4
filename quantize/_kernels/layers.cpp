#include "layers.hpp"

namespace quantize {

void hold_layer(Grid<const Rgba> before, const Rgba* under, const float* lifetimes, const u8* entries,
                const PaletteWords& palette, int skip, i16* held) {
    for (Size i = 0; i < before.size(); ++i) {
        const int entry = entries[i];
        const bool is_entry = palette[entry] == word(before.data[i]), shows = under[i].a == 255;
        // Painted again, a translucent pixel would lie over itself.
        const int staying = is_entry && (shows || !under[i].a) ? entry : skip;
        const int index = lifetimes[i] > 0 ? held[i] : staying;
        held[i] = index + MAY_SKIP * (is_entry & shows & (index == entry));
    }
}

void paint_layer(u8* indices, const PaletteWords& palette, int skip, Grid<Rgba> screen) {
    for (Size i = 0, size = screen.size(); i < size; ++i) {
        const u32 under = word(screen.data[i]), color = indices[i] == skip ? under : palette[indices[i]];
        indices[i] = color == under ? skip : indices[i];
        screen.data[i] = bits_of<Rgba>(color);
    }
}

double sample_changes(Grid<const Rgba> pixels, Grid<const float> weights, const float* lifetimes, float repeat_weight,
                      i64* places, Size count) {
    std::vector<std::pair<double, Size>> running;
    double total = 0, weight = 0, shares = 0;
    for (Size y = 0, at = 0; y < pixels.rows; ++y)
        for (Size x = 0; x < pixels.columns; ++x, ++at) {
            if (!(lifetimes[at] > 0)) continue;
            const float own = weights[y / CELL][x / CELL] * lifetimes[at];
            const float share = at && word(pixels.data[at]) == word(pixels.data[at - 1]) ? repeat_weight : 1;
            running.emplace_back(total += std::sqrt(own) * share, at), weight += own, shares += share;
        }
    if (running.empty()) return 0;
    std::size_t reached = 0;
    for (Size n = 0; n < count; ++n) {
        while (reached + 1 < running.size() && running[reached].first < (n + 0.5) * (total / count)) ++reached;
        places[n] = running[reached].second;
    }
    return weight / running.size() * shares;
}

u64 squared_difference(const u8* a, const u8* b, Size count) {
    constexpr Size BLOCK = 256;
    u64 total = 0;
    for (Size first = 0; first < count; first += BLOCK) {
        const Size end = std::min(first + BLOCK, count);
        if (!std::memcmp(a + first, b + first, end - first)) continue;
        i32 sum = 0;
        for (Size i = first; i < end; ++i) sum += static_cast<i16>(a[i] - b[i]) * static_cast<i16>(a[i] - b[i]);
        total += sum;
    }
    return total;
}

}  // namespace quantize
