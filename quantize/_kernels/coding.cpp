#include "coding.hpp"

#include "prefix_codes.hpp"

namespace quantize {
namespace {

constexpr Size CHUNKS = 48, LEAST_CHUNK = 64, MOST_CHUNK = 2048;  // of tokens; blocks are runs of whole chunks

// The codes for one dynamic block, and what they and the symbols cost.
class Block {
public:
    explicit Block(TokenCounts counts) {
        counts[END_OF_BLOCK] = 1;
        lengths_ = code_lengths(counts.data(), LENGTH_SYMBOLS, 15);
        distances_ = code_lengths(counts.data() + LENGTH_SYMBOLS, DISTANCE_SYMBOLS, 15);
        for (int s = 0; s < LENGTH_SYMBOLS; ++s) bits += u64{counts[s]} * lengths_[s];
        for (int s = 0; s < DISTANCE_SYMBOLS; ++s) bits += u64{counts[LENGTH_SYMBOLS + s]} * distances_[s];
        while (!lengths_.back()) lengths_.pop_back();
        while (!distances_.back()) distances_.pop_back();
        std::vector<u8> all = lengths_;
        all.insert(all.end(), distances_.begin(), distances_.end());
        header_ = CodeDescription(all);
        bits += header_.bits;
    }

    void write(BitWriter& out, const Token* begin, const Token* end, bool last) const {
        out.put(last, 1), out.put(2, 2);
        out.put(lengths_.size() - 257, 5), out.put(distances_.size() - 1, 5);
        header_.write_code(out, {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15});
        header_.write_lengths(out);
        const Code length_code(lengths_), distance_code(distances_);
        for (const Token* token = begin; token < end; ++token) {
            if (!token->length) {
                length_code.put(out, token->value);
                continue;
            }
            length_code.put(out, length_symbol(token->length), token->length - SHORTEST_MATCH);
            distance_code.put(out, distance_symbol(token->value), token->value - 1);
        }
        length_code.put(out, END_OF_BLOCK);
    }

    u64 bits = 17 + 19 * 3;  // the fixed part of the header

private:
    std::vector<u8> lengths_, distances_;
    CodeDescription header_;
};

TokenCounts between(const TokenCounts& before, TokenCounts after) {
    for (std::size_t s = 0; s < after.size(); ++s) after[s] -= before[s];
    return after;
}

// About the bits of the symbols and of their codes.
i64 rough_bits(const TokenCounts& counts) {
    constexpr int CODE_BITS = 3;  // for each symbol that is used
    auto bits = [](const u32* first, const u32* end) {
        const float total = rough_log2(std::accumulate(first, end, 1));
        u32 sum = 0;
        for (; first < end; ++first) {
            const float count = static_cast<i32>(*first);
            sum += static_cast<i32>(count * (total - rough_log2(count)) + 0.5f) + CODE_BITS * (*first > 0);
        }
        return sum;
    };
    const u32* distances = counts.data() + LENGTH_SYMBOLS;
    return bits(counts.data(), distances) + bits(distances, distances + DISTANCE_SYMBOLS);
}

Size best_cut(const std::vector<TokenCounts>& before, Size first, Size end) {
    std::pair<i64, Size> best{std::numeric_limits<i64>::max(), 0};
    for (Size cut = first + 1; cut < end; ++cut)
        best = std::min(
            best,
            {rough_bits(between(before[first], before[cut])) + rough_bits(between(before[cut], before[end])), cut});
    return best.second;
}

}  // namespace

std::vector<i32> symbol_costs(const u32* counts, int symbols) {
    constexpr float PRIOR = 0.4f;  // nothing is impossible
    const float total = rough_log2(std::accumulate(counts, counts + symbols, 0.f) + PRIOR * symbols);
    std::vector<i32> costs(symbols);
    for (int s = 0; s < symbols; ++s)
        costs[s] = COST_UNIT * std::clamp(total - rough_log2(counts[s] + PRIOR), 1.f, 15.f);
    return costs;
}

TokenCosts::TokenCosts(const TokenCounts& counts) {
    const std::vector<i32> by_length = symbol_costs(counts.data(), LENGTH_SYMBOLS);
    const std::vector<i32> by_distance = symbol_costs(counts.data() + LENGTH_SYMBOLS, DISTANCE_SYMBOLS);
    std::copy_n(by_length.begin(), 256, literals.begin());
    for (int length = SHORTEST_MATCH; length <= LONGEST_MATCH; ++length) {
        const Symbol symbol = length_symbol(length);
        lengths[length] = by_length[symbol.code] + COST_UNIT * symbol.extra_bits;
    }
    std::fill(lengths.begin() + LONGEST_MATCH, lengths.end(), lengths[LONGEST_MATCH]);
    for (int code = 0; code < DISTANCE_SYMBOLS; ++code)
        distances[code] = by_distance[code] + COST_UNIT * std::max(code / 2 - 1, 0);
}

std::vector<u8> write_deflate(const Token* tokens, Size count, bool last) {
    const Size chunk = std::clamp(count / CHUNKS, LEAST_CHUNK, MOST_CHUNK);
    std::vector<TokenCounts> before(1);  // each chunk
    for (Size at = 0; at < count || !at; at += chunk) {
        before.push_back(before.back());
        for (Size n = at; n < std::min(at + chunk, count); ++n) count_token(before.back(), tokens[n]);
    }
    BitWriter out;
    // Each block is cut where that gains most, for as long as the gain pays for another header.
    struct Span {
        Size first, end;
        Block block;
    };
    auto span = [&](Size first, Size end) { return Span{first, end, Block(between(before[first], before[end]))}; };
    for (std::vector<Span> open{span(0, before.size() - 1)}; !open.empty();) {
        const Span whole = std::move(open.back());
        open.pop_back();
        if (whole.end - whole.first > 1) {
            const Size cut = best_cut(before, whole.first, whole.end);
            Span left = span(whole.first, cut), right = span(cut, whole.end);
            if (left.block.bits + right.block.bits < whole.block.bits) {
                open.push_back(std::move(right)), open.push_back(std::move(left));
                continue;
            }
        }
        whole.block.write(out, tokens + whole.first * chunk, tokens + std::min(whole.end * chunk, count),
                          last && open.empty());
    }
    if (!last) out.put(0, 3), out.align(), out.put(0xFFFF0000, 32);  // an empty stored block
    out.align();
    return std::move(out.bytes);
}

std::vector<u8> write_lzw(const u16* codes, Size count, int root_bits) {
    const u32 clear = 1u << root_bits;
    BitWriter out;
    u32 highest = clear + 1;  // the highest code that the decoder could meet next
    for (Size i = 0; i <= count; ++i) {
        const u32 code = i < count ? codes[i] : clear + 1;
        out.put(code, floor_log2(highest) + 1);
        highest = code == clear ? clear + 1 : std::min(highest + 1, 4095u);
    }
    out.align();
    return std::move(out.bytes);
}

}  // namespace quantize
