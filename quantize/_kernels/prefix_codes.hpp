// Huffman codes, and how they are put in a stream. Deflate and lossless WebP do both alike.
#pragma once

#include "coding.hpp"

namespace quantize {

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
inline std::vector<u8> code_lengths(const u32* counts, int symbols, int limit) {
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

// A code's lengths as runs, which have a code of their own.
class CodeDescription {
public:
    CodeDescription() = default;
    explicit CodeDescription(const std::vector<u8>& all) {
        for (u32 i = 0, run; i < all.size(); i += run) {
            const bool repeats = i > 0 && all[i] == all[i - 1];
            const std::size_t most = all[i] ? (repeats ? 6 : 1) : 138;
            for (run = 1; run < most && i + run < all.size() && all[i + run] == all[i];) ++run;
            if (run < 3) runs_.push_back({{all[i], 0}, 0}), run = 1;
            else if (all[i]) runs_.push_back({{16, 2}, run - 3});
            else if (run < 11) runs_.push_back({{17, 3}, run - 3});
            else runs_.push_back({{18, 7}, run - 11});
        }
        u32 counts[19] = {};
        for (const auto& entry : runs_) ++counts[entry.first.code];
        lengths_ = code_lengths(counts, 19, 7);
        for (const auto& entry : runs_) bits += lengths_[entry.first.code] + entry.first.extra_bits;
    }

    void write_code(BitWriter& out, const std::array<u8, 19>& order) const {
        int listed = 19;
        while (listed > 4 && !lengths_[order[listed - 1]]) --listed;
        out.put(listed - 4, 4);
        for (int i = 0; i < listed; ++i) out.put(lengths_[order[i]], 3);
    }

    void write_lengths(BitWriter& out) const {
        const Code code(lengths_);
        for (const auto& [symbol, offset] : runs_) code.put(out, symbol, offset);
    }

    u64 bits = 0;  // that `write_lengths` takes

private:
    std::vector<u8> lengths_;
    std::vector<std::pair<Symbol, u32>> runs_;
};

}  // namespace quantize
