// Chooses deflate tokens for a stream that is full of runs and exact repeats, as a graphic's is.
//
// Like a row in parse.hpp, the stream is a shortest-path problem whose edges are tokens. Here
// matches are found by hashing, and no error is diffused, so what repeats in the image
// repeats in the file. With a Loss, a token may show other bytes than the stream's, and pays for each.
#pragma once

#include "../kernels.hpp"
#include "frontier.hpp"
#include "run_finder.hpp"
#include "simd.hpp"
#include "substitutes.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

// How many bytes are equal, up to `most`. Both may be read a vector further.
inline i32 equal_bytes(const u8* a, const u8* b, i32 most) {
    if (const u64 differences = load<u64>(a) ^ load<u64>(b)) return std::min(most, __builtin_ctzll(differences) / 8);
    for (i32 done = 8; done < most; done += VECTOR_BYTES)
        if (const u32 lanes = lane_bits(Ints(load<Ints>(a + done) != load<Ints>(b + done)))) {
            done += 4 * __builtin_ctz(lanes);
            return std::min(most, done + __builtin_ctz(load<u32>(a + done) ^ load<u32>(b + done)) / 8);
        }
    return most;
}

class RepeatParser {
public:
    RepeatParser(Grid<const u8> rows, const TokenCounts* counts, const RepeatSearch& search, const Loss* loss)
        : size_(rows.size()),
          row_(rows.columns),
          search_(search),
          wanted_(padded(rows.data, size_)),
          shown_(wanted_),
          finder_(wanted_.data(), size_, search.chains),
          frontier_(finder_.starts(), search.per_run),
          counts_(counts ? *counts : guess_counts()),
          costs_(counts_),
          relearn_after_(counts ? size_ : FIRST_LESSON) {
        if (!loss) return;
        substitutes_.emplace(*loss, wanted_.data(), size_).price_literals(costs_);
        told_ = wanted_;
        if (search.similar_chains.empty()) return;
        classes_ = wanted_;
        for (u8& byte : classes_) byte = loss->classes[byte];
        similar_.emplace(classes_.data(), size_, search.similar_chains);
    }

    std::vector<Token> run(u8* out) {
        for (Size at = 0, visited = 0; at < size_; at = frontier_.next_after(at, search_.margin)) {
            if (++visited > relearn_after_) relearn(at);
            if (substitutes_) follow_path_to(at);
            try_literals(at);
            try_matches(at);
        }
        follow_path_to(size_);
        std::copy_n(shown_.data(), size_, out);
        std::vector<Token> tokens;
        for (std::size_t n = 1; n < followed_.size(); ++n) tokens.push_back(frontier_.last_token(followed_[n]));
        return tokens;
    }

private:
    static constexpr int BLOCK = 8;  // bytes by which a match grows where it differs
    static constexpr Size FIRST_LESSON = 256, MOST_BETWEEN_LESSONS = 4096;
    static constexpr Size GUESSED_LITERALS = 200, GUESSED_MATCHES = 8;  // in all, and for a common symbol

    // Literals are mostly the first bytes of runs, and short matches are likelier than long ones.
    TokenCounts guess_counts() const {
        TokenCounts counts{};
        const std::vector<i32>& starts = finder_.starts();
        const Size runs = starts.size() - 1;
        for (Size run = 0; run < runs; ++run) ++counts[wanted_[starts[run]]];
        for (int byte = 0; byte < 256; ++byte) counts[byte] = counts[byte] * GUESSED_LITERALS / runs;
        for (int code = END_OF_BLOCK + 1; code < LENGTH_SYMBOLS; ++code)
            counts[code] = GUESSED_MATCHES * 12 / (code - END_OF_BLOCK + 4);
        counts[LENGTH_SYMBOLS - 1] = GUESSED_MATCHES;
        std::fill(counts.begin() + LENGTH_SYMBOLS, counts.end(), GUESSED_MATCHES);
        return counts;
    }

    // Without given counts, the costs follow the tokens of the best path so far.
    void relearn(Size at) {
        follow_path_to(at);
        for (; counted_ < followed_.size(); ++counted_) count_token(counts_, frontier_.last_token(followed_[counted_]));
        costs_ = TokenCosts(counts_);
        if (substitutes_) substitutes_->price_literals(costs_);
        relearn_after_ += std::min(relearn_after_ / 2, MOST_BETWEEN_LESSONS);
    }

    static std::vector<u8> padded(const u8* bytes, Size size) {
        std::vector<u8> copy(size + 64);
        std::copy_n(bytes, size, copy.data());
        return copy;
    }

    void try_literals(Size at) {
        const u8 nearest = wanted_[at];
        frontier_.offer_literal(at, nearest, frontier_.cost(at) + costs_.literals[nearest]);
        if (!substitutes_) return;
        if (const auto [other, cost] = substitutes_->common_literal(at, nearest); other != nearest)
            frontier_.offer_literal(at, other, frontier_.cost(at) + costs_.literals[other] + cost);
    }

    void try_matches(Size at) {
        const i32 room = std::min<Size>(LONGEST_MATCH, size_ - at), furthest = std::min<Size>(at, WINDOW);
        if (room < SHORTEST_MATCH) return;
        distances_.clear();
        u16 listed[64] = {};  // by their low bits
        auto list = [&](Size distance) {
            if (distance < 1 || distance > furthest || listed[distance % 64] == distance) return;
            distances_.push_back(listed[distance % 64] = distance);
            if (substitutes_) substitutes_->prefetch(at - distance);
        };
        // Pictures repeat themselves most just behind and just above.
        for (Size distance : {Size{1}, row_, row_ - 1, row_ + 1, 2 * row_}) list(distance);
        finder_.find(at, list);
        if (similar_) similar_->find(at, list);
        for (i32 distance : distances_)
            distance > 1 ? try_match<false>(at, distance, room) : try_match<true>(at, distance, room);
    }

    // Grows a match through equal bytes at a stroke and through others by blocks, while it can keep up.
    template <bool IS_RUN>
    void try_match(Size at, i32 distance, i32 room) {
        const u8 *wanted = &wanted_[at], *source = &shown_[at - distance];
        const i32 start = frontier_.cost(at) + costs_.distances[distance_symbol(distance).code];
        const i32* length_costs = costs_.lengths.data();
        for (i32 base = start, length = 0;;) {
            i32 end = length;
            if (!IS_RUN) end += equal_bytes(wanted + length, source + length, room - length);
            else if (wanted[end] == *source) end += 1 + equal_bytes(wanted + end + 1, wanted + end, room - end - 1);
            if (!substitutes_ || end - length >= BLOCK) {
                if (end >= SHORTEST_MATCH && base + length_costs[end] < frontier_.cost(at + end) + search_.beam)
                    frontier_.offer_match(at, distance, length + 1, end, base, length_costs);
                if (!substitutes_ || (length = end) == room) return;
            }
            // Beyond `at`, `shown_` holds the wanted bytes, which a match that overlaps itself no longer shows.
            if (!IS_RUN) room = std::min(room, end + distance);
            for (const i32 last = length + BLOCK; length < last; length += LANES) {
                const Ints costs = substitutes_->costs<IS_RUN>(at + length, at - distance + (IS_RUN ? 0 : length));
                const Ints bases = base + running_sums(costs);
                frontier_.offer_lengths(at, distance, length + 1, room, bases, length_costs);
                base = bases[LANES - 1];
            }
            if (length >= room || base > frontier_.cost(at + length) + search_.patience ||
                base - start > search_.patience + frontier_.baseline(at + length) - frontier_.baseline(at))
                return;
        }
    }

    // Makes `shown_` that of the best path to `end`, from where that parts from the path followed last.
    void follow_path_to(Size end) {
        for (Size at = end; at != followed_.back();) {
            if (at < followed_.back()) followed_.pop_back();
            else pending_.push_back(at), at = frontier_.place_before(at);
        }
        for (; !pending_.empty(); pending_.pop_back()) {
            const Size from = followed_.back(), to = pending_.back();
            const auto [length, value] = frontier_.last_token(to);
            if (!length) shown_[from] = value;
            else if (value == 1) std::memset(&shown_[from], shown_[from - 1], length);
            else if (value >= length) std::memcpy(&shown_[from], &shown_[from - value], length);
            else
                for (Size at = from; at < to; ++at) shown_[at] = shown_[at - value];
            if (substitutes_) tell_substitutes(from, to);
            followed_.push_back(to);
        }
    }

    void tell_substitutes(Size from, Size to) {
        for (; (from += equal_bytes(&shown_[from], &told_[from], to - from)) < to; ++from)
            substitutes_->show(from, told_[from] = shown_[from]);
    }

    const Size size_, row_;
    const RepeatSearch& search_;
    const std::vector<u8> wanted_;
    std::vector<u8> shown_, told_, classes_;  // `told_` is what `substitutes_` takes to be shown
    RunFinder finder_;
    std::optional<RunFinder> similar_;
    std::optional<Substitutes> substitutes_;
    Frontier frontier_;
    std::vector<i32> distances_;  // the candidates at one place
    TokenCounts counts_;
    TokenCosts costs_;
    Size relearn_after_;       // places visited
    std::size_t counted_ = 1;  // of `followed_`
    std::vector<Size> followed_{0}, pending_;
};

inline std::vector<Token> parse_repeats(Grid<const u8> rows, const TokenCounts* counts, const RepeatSearch& search,
                                        const Loss* loss, u8* out) {
    return RepeatParser(rows, counts, search, loss).run(out);
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
