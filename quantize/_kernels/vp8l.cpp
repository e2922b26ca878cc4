#include "vp8l.hpp"

#include "prefix_codes.hpp"

namespace quantize {
namespace {

constexpr int GREENS = 256 + 24, DISTANCES = 40;  // an index is a green, and lengths follow the greens
constexpr int LONGEST_COPY = 4096;
using Color = std::array<u8, 4>;
using Counts = std::array<u32, GREENS + DISTANCES>;

Code write_code(BitWriter& out, const u32* counts, int symbols) {
    const std::vector<u8> lengths = code_lengths(counts, symbols, 15);
    const CodeDescription description(lengths);
    out.put(0, 1);
    description.write_code(out, {17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
    out.put(0, 1);  // every symbol is listed
    description.write_lengths(out);
    return Code(lengths);
}

// A code whose only symbol takes no bits.
void write_lone_code(BitWriter& out, u8 symbol) { symbol ? out.put(5 | symbol << 3, 11) : out.put(1, 4); }

// A palette or a map of tiles, as literals.
void write_table(BitWriter& out, const std::vector<Color>& colors) {
    constexpr int CHANNELS[] = {1, 0, 2, 3};
    out.put(0, 1);  // no colour cache
    std::vector<std::optional<Code>> codes;
    for (const int channel : CHANNELS) {
        u32 counts[GREENS] = {};
        for (const Color& color : colors) ++counts[color[channel]];
        if (const u8 first = colors[0][channel]; counts[first] == colors.size())
            write_lone_code(out, first), codes.emplace_back();
        else codes.push_back(write_code(out, counts, channel == 1 ? GREENS : 256));
    }
    write_lone_code(out, 0);
    for (const Color& color : colors)
        for (int n = 0; n < 4; ++n)
            if (codes[n]) codes[n]->put(out, color[CHANNELS[n]]);
}

void write_palette(BitWriter& out, std::vector<Color> steps) {
    out.put(1, 1), out.put(3, 2), out.put(steps.size() - 1, 8);
    for (Size i = steps.size() - 1; i > 0; --i)
        for (int channel = 0; channel < 4; ++channel) steps[i][channel] -= steps[i - 1][channel];
    write_table(out, steps);
    out.put(0, 1);  // no other transform
}

// Joins the matches that one token can hold.
std::vector<Token> joined(const Token* tokens, Size count) {
    std::vector<Token> fewer;
    for (const Token* token = tokens; token < tokens + count; ++token) {
        const Token last = fewer.empty() ? Token{} : fewer.back();
        if (token->length && last.length && last.value == token->value && last.length + token->length <= LONGEST_COPY)
            fewer.back().length += token->length;
        else fewer.push_back(*token);
    }
    return fewer;
}

std::vector<int> each_alone(int tiles) {
    std::vector<int> groups(tiles);
    std::iota(groups.begin(), groups.end(), 0);
    return groups;
}

// Returns a group for each tile, and replaces the tiles' counts by those of at most `most` groups. It is
// k-means with bits for a distance, from tiles sorted by their mean symbol.
std::vector<int> share_codes(std::vector<Counts>& tiles, int most) {
    constexpr int ROUNDS = 5;
    std::vector<std::vector<std::pair<int, u32>>> used(tiles.size());
    std::vector<std::pair<u64, int>> order;
    for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
        u64 sum = 0, total = 0;
        for (int s = 0; s < GREENS + DISTANCES; ++s)
            if (const u32 count = tiles[tile][s])
                used[tile].push_back({s, count}), sum += u64{count} * s, total += count;
        if (total) order.push_back({sum / total, tile});
    }
    std::sort(order.begin(), order.end());
    std::vector<int> groups(tiles.size());
    for (std::size_t n = 0; n < order.size(); ++n) groups[order[n].second] = n * most / order.size();
    for (int round = 0;; ++round) {
        std::vector<Counts> counts;
        std::vector<int> numbers(most, -1);  // without the groups that are empty
        for (const auto& [mean, tile] : order) {
            int& number = numbers[groups[tile]];
            if (number < 0) number = counts.size(), counts.emplace_back();
            for (const auto& [symbol, count] : used[tile]) counts[number][symbol] += count;
            groups[tile] = number;
        }
        if (round == ROUNDS || counts.size() == 1) return tiles = std::move(counts), groups;
        std::vector<std::vector<i32>> costs;
        for (const Counts& group : counts) {
            std::vector<i32>& both = costs.emplace_back(symbol_costs(group.data(), GREENS));
            for (const i32 cost : symbol_costs(group.data() + GREENS, DISTANCES)) both.push_back(cost);
        }
        for (const auto& [mean, tile] : order) {
            std::pair<u64, int> best{~u64{}, 0};
            for (std::size_t group = 0; group < costs.size(); ++group) {
                u64 cost = 0;
                for (const auto& [symbol, count] : used[tile]) cost += u64{count} * costs[group][symbol];
                best = std::min(best, {cost, int(group)});
            }
            groups[tile] = best.second;
        }
    }
}

}  // namespace

std::vector<u8> write_vp8l(const Vp8lImage& image, const Token* tokens, Size count, const i32* distance_codes) {
    const int bits = image.tile_bits, across = ((image.row_bytes - 1) >> bits) + 1;
    const int tiles = across * (((image.height - 1) >> bits) + 1);
    const std::vector<Token> coded = joined(tokens, count);
    // Lengths and distances are both split as deflate splits distances.
    const auto walk = [&](auto&& put) {
        Size x = 0, y = 0;
        for (const Token token : coded) {
            const int tile = (y >> bits) * across + (x >> bits);
            if (token.length) {
                const Symbol length = distance_symbol(token.length);
                const int code = distance_codes[token.value];
                put(tile, 0, Symbol{256 + length.code, length.extra_bits}, token.length - 1);
                put(tile, 1, distance_symbol(code), code - 1);
            } else {
                put(tile, 0, Symbol{token.value, 0}, 0);
            }
            for (x += std::max<int>(token.length, 1); x >= image.row_bytes; x -= image.row_bytes) ++y;
        }
    };
    std::vector<Counts> counts(tiles);
    walk([&](int tile, int code, Symbol symbol, u32) { ++counts[tile][code * GREENS + symbol.code]; });
    const std::vector<int> groups = image.groups ? share_codes(counts, image.groups) : each_alone(tiles);

    BitWriter out;
    const bool has_alpha = std::any_of(image.palette.begin(), image.palette.end(), [](Color c) { return c[3] < 255; });
    out.put(0x2F, 8), out.put(image.width - 1, 14), out.put(image.height - 1, 14), out.put(has_alpha, 4);
    write_palette(out, image.palette);
    out.put(0, 1), out.put(counts.size() > 1, 1);  // no colour cache, and whether codes go by tile
    if (counts.size() > 1) {
        std::vector<Color> map;
        for (const int group : groups) map.push_back({u8(group >> 8), u8(group), 0, 0});
        out.put(bits - 2, 3), write_table(out, map);
    }
    std::vector<Code> codes;
    for (const Counts& group : counts) {
        codes.push_back(write_code(out, group.data(), GREENS));
        for (int channel = 0; channel < 3; ++channel) write_lone_code(out, 0);
        codes.push_back(write_code(out, group.data() + GREENS, DISTANCES));
    }
    walk([&](int tile, int code, Symbol symbol, u32 offset) {
        codes[2 * groups[tile] + code].put(out, symbol, offset);
    });
    out.align();
    return std::move(out.bytes);
}

}  // namespace quantize
