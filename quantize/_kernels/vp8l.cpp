#include "vp8l.hpp"

#include "prefix_codes.hpp"

namespace quantize {
namespace {

constexpr int GREENS = 256 + 24, DISTANCES = 40;  // an index is a green, and lengths follow the greens
using Color = std::array<u8, 4>;

Code write_code(BitWriter& out, const u32* counts, int symbols) {
    const std::vector<u8> lengths = code_lengths(counts, symbols, 15);
    const CodeDescription description(lengths);
    out.put(0, 1);
    description.write_code(out, {17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
    out.put(0, 1);  // every symbol is listed
    description.write_lengths(out);
    return Code(lengths);
}

// A code whose only symbol is 0, and takes no bits.
void write_unused_code(BitWriter& out) { out.put(1, 4); }

// A palette or a map of tiles, as literals.
void write_table(BitWriter& out, const std::vector<Color>& colors) {
    constexpr int CHANNELS[] = {1, 0, 2, 3};
    out.put(0, 1);  // no colour cache
    std::vector<Code> codes;
    for (const int channel : CHANNELS) {
        u32 counts[GREENS] = {};
        for (const Color& color : colors) ++counts[color[channel]];
        codes.push_back(write_code(out, counts, channel == 1 ? GREENS : 256));
    }
    write_unused_code(out);
    for (const Color& color : colors)
        for (int n = 0; n < 4; ++n) codes[n].put(out, color[CHANNELS[n]]);
}

void write_palette(BitWriter& out, std::vector<Color> steps) {
    out.put(1, 1), out.put(3, 2), out.put(steps.size() - 1, 8);
    for (Size i = steps.size() - 1; i > 0; --i)
        for (int channel = 0; channel < 4; ++channel) steps[i][channel] -= steps[i - 1][channel];
    write_table(out, steps);
    out.put(0, 1);  // no other transform
}

}  // namespace

std::vector<u8> write_vp8l(const Vp8lImage& image, const Token* tokens, Size count, const i32* distance_codes) {
    const int bits = image.tile_bits, across = ((image.row_bytes - 1) >> bits) + 1;
    const int tiles = across * (((image.height - 1) >> bits) + 1);
    // Lengths and distances are both split as deflate splits distances.
    const auto walk = [&](auto&& put) {
        for (Size i = 0, x = 0, y = 0; i < count; ++i) {
            const Token token = tokens[i];
            const int tile = (y >> bits) * across + (x >> bits);
            if (token.length) {
                const Symbol length = distance_symbol(token.length);
                const int code = distance_codes[token.value];
                put(2 * tile, Symbol{256 + length.code, length.extra_bits}, token.length - 1);
                put(2 * tile + 1, distance_symbol(code), code - 1);
            } else {
                put(2 * tile, Symbol{token.value, 0}, 0);
            }
            for (x += std::max<int>(token.length, 1); x >= image.row_bytes; x -= image.row_bytes) ++y;
        }
    };

    BitWriter out;
    const bool has_alpha = std::any_of(image.palette.begin(), image.palette.end(), [](Color c) { return c[3] < 255; });
    out.put(0x2F, 8), out.put(image.width - 1, 14), out.put(image.height - 1, 14), out.put(has_alpha, 4);
    write_palette(out, image.palette);
    out.put(0, 1), out.put(1, 1), out.put(bits - 2, 3);  // no colour cache, and codes by tile
    std::vector<Color> map(tiles);
    for (int tile = 0; tile < tiles; ++tile) map[tile] = {u8(tile >> 8), u8(tile), 0, 0};
    write_table(out, map);

    std::vector<std::array<u32, GREENS>> counts(2 * tiles);
    walk([&](int code, Symbol symbol, u32) { ++counts[code][symbol.code]; });
    std::vector<Code> codes;
    for (int tile = 0; tile < tiles; ++tile) {
        codes.push_back(write_code(out, counts[2 * tile].data(), GREENS));
        for (int channel = 0; channel < 3; ++channel) write_unused_code(out);
        codes.push_back(write_code(out, counts[2 * tile + 1].data(), DISTANCES));
    }
    walk([&](int code, Symbol symbol, u32 offset) { codes[code].put(out, symbol, offset); });
    out.align();
    return std::move(out.bytes);
}

}  // namespace quantize
