#include "coding.hpp"

namespace quantize {
namespace {

constexpr Size CHUNK = 4096;  // tokens; blocks are runs of whole chunks

class BitWriter {
public:
    void put(u32 value, int count) {
        pending_ |= u64{value} << filled_;
        filled_ += count;
        if (filled_ < 32) return;
        const u8 word[4] = {u8(pending_), u8(pending_ >> 8), u8(pending_ >> 16), u8(pending_ >> 24)};
        bytes.insert(bytes.end(), word, word + 4);
        pending_ >>= 32, filled_ -= 32;
    }

    void align() {
        for (; filled_ > 0; filled_ -= 8, pending_ >>= 8) bytes.push_back(pending_);
        filled_ = 0;
    }

    std::vector<u8> bytes;

private:
    u64 pending_ = 0;
    int filled_ = 0;
};

// Huffman code lengths of at most `limit` bits. At least two symbols get one, as decoders require.
std::vector<u8> code_lengths(const u32* counts, int symbols, int limit) {
    std::vector<u64> leaves;  // count, then symbol
    for (int s = 0; s < symbols; ++s)
        if (counts[s]) leaves.push_back(u64{counts[s]} << 16 | s);
    for (int s = 0; leaves.size() < 2; ++s)
        if (!counts[s]) leaves.push_back(s);
    std::sort(leaves.begin(), leaves.end());

    const int n = leaves.size();
    std::vector<u64> weight(2 * n - 1);
    std::vector<int> parent(2 * n - 1), depth(2 * n - 1), at_length(limit + 1);
    for (int i = 0; i < n; ++i) weight[i] = leaves[i] >> 16;
    for (int made = n, leaf = 0, branch = n; made < 2 * n - 1; ++made)
        for (int side = 0; side < 2; ++side) {
            const int child = leaf < n && (branch == made || weight[leaf] <= weight[branch]) ? leaf++ : branch++;
            weight[made] += weight[child], parent[child] = made;
        }
    for (int i = 2 * n - 3; i >= 0; --i) depth[i] = depth[parent[i]] + 1;

    int excess = -(1 << limit);
    for (int i = 0; i < n; ++i) {
        const int length = std::min(depth[i], limit);
        ++at_length[length], excess += 1 << (limit - length);
    }
    for (; excess > 0; --excess) {  // hang one overlong code beside the deepest shorter one
        int length = limit - 1;
        while (!at_length[length]) --length;
        --at_length[length], at_length[length + 1] += 2, --at_length[limit];
    }
    std::vector<u8> lengths(symbols);
    for (int length = limit, i = 0; length > 0; --length)
        for (int left = at_length[length]; left > 0; --left) lengths[leaves[i++] & 0xFFFF] = length;
    return lengths;
}

class Code {
public:
    explicit Code(const std::vector<u8>& lengths) : lengths_(lengths), words_(lengths.size()) {
        u32 word = 0;
        for (int length = 1; length <= 15; ++length, word <<= 1)
            for (std::size_t s = 0; s < lengths.size(); ++s) {
                if (lengths[s] != length) continue;
                for (int bit = 0; bit < length; ++bit) words_[s] |= (word >> bit & 1) << (length - 1 - bit);
                ++word;
            }
    }
    void put(BitWriter& out, int symbol) const { out.put(words_[symbol], lengths_[symbol]); }
    void put(BitWriter& out, Symbol symbol, u32 offset) const {
        put(out, symbol.code);
        out.put(offset & ((1u << symbol.extra_bits) - 1), symbol.extra_bits);
    }

private:
    std::vector<u8> lengths_;
    std::vector<u16> words_;
};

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
        describe_codes();
    }

    void write(BitWriter& out, const Token* begin, const Token* end, bool last) const {
        constexpr u8 ORDER[19] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
        int listed = 19;
        while (listed > 4 && !header_lengths_[ORDER[listed - 1]]) --listed;
        out.put(last, 1), out.put(2, 2);
        out.put(lengths_.size() - 257, 5), out.put(distances_.size() - 1, 5), out.put(listed - 4, 4);
        for (int i = 0; i < listed; ++i) out.put(header_lengths_[ORDER[i]], 3);
        const Code header(header_lengths_), length_code(lengths_), distance_code(distances_);
        for (const auto& [symbol, offset] : header_) header.put(out, symbol, offset);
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

    u64 bits = 17 + 19 * 3;  // the held part of the header

private:
    void describe_codes() {
        std::vector<u8> all = lengths_;
        all.insert(all.end(), distances_.begin(), distances_.end());
        for (u32 i = 0, run; i < all.size(); i += run) {
            const bool repeats = i > 0 && all[i] == all[i - 1];
            const std::size_t most = all[i] ? (repeats ? 6 : 1) : 138;
            for (run = 1; run < most && i + run < all.size() && all[i + run] == all[i];) ++run;
            if (run < 3) header_.push_back({{all[i], 0}, 0}), run = 1;
            else if (all[i]) header_.push_back({{16, 2}, run - 3});
            else if (run < 11) header_.push_back({{17, 3}, run - 3});
            else header_.push_back({{18, 7}, run - 11});
        }
        u32 counts[19] = {};
        for (const auto& entry : header_) ++counts[entry.first.code];
        header_lengths_ = code_lengths(counts, 19, 7);
        for (const auto& entry : header_) bits += header_lengths_[entry.first.code] + entry.first.extra_bits;
    }

    std::vector<u8> lengths_, distances_, header_lengths_;
    std::vector<std::pair<Symbol, u32>> header_;
};

std::vector<i32> symbol_costs(const u32* counts, int symbols) {
    constexpr float PRIOR = 0.4f;  // nothing is impossible
    const float total = rough_log2(std::accumulate(counts, counts + symbols, 0.f) + PRIOR * symbols);
    std::vector<i32> costs(symbols);
    for (int s = 0; s < symbols; ++s)
        costs[s] = COST_UNIT * std::clamp(total - rough_log2(counts[s] + PRIOR), 1.f, 15.f);
    return costs;
}

}  // namespace

TokenCounts tally(const Token* begin, const Token* end) {
    TokenCounts counts{};
    for (const Token* token = begin; token < end; ++token) count_token(counts, *token);
    return counts;
}

TokenCosts::TokenCosts(const TokenCounts& counts) {
    const std::vector<i32> by_length = symbol_costs(counts.data(), LENGTH_SYMBOLS);
    const std::vector<i32> by_distance = symbol_costs(counts.data() + LENGTH_SYMBOLS, DISTANCE_SYMBOLS);
    std::copy_n(by_length.begin(), 256, literals.begin());
    for (int length = SHORTEST_MATCH; length <= LONGEST_MATCH; ++length) {
        const Symbol symbol = length_symbol(length);
        lengths[length] = by_length[symbol.code] + COST_UNIT * symbol.extra_bits;
    }
    for (int code = 0; code < DISTANCE_SYMBOLS; ++code)
        distances[code] = by_distance[code] + COST_UNIT * std::max(code / 2 - 1, 0);
}

std::vector<u8> write_deflate(const Token* tokens, Size count, bool last) {
    BitWriter out;
    Size start = 0;
    TokenCounts open = tally(tokens, tokens + std::min(CHUNK, count));
    Block block(open);
    for (Size at = CHUNK; at < count; at += CHUNK) {
        const TokenCounts chunk = tally(tokens + at, tokens + std::min(at + CHUNK, count));
        for (std::size_t s = 0; s < open.size(); ++s) open[s] += chunk[s];
        Block joined(open), alone(chunk);
        if (joined.bits <= block.bits + alone.bits) {
            block = std::move(joined);
            continue;
        }
        block.write(out, tokens + start, tokens + at, false);
        start = at, open = chunk, block = std::move(alone);
    }
    block.write(out, tokens + start, tokens + count, last);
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
