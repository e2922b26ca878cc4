// Chooses deflate tokens for a stream that is full of runs and exact repeats, as a graphic's is.
//
// Like a row in parse.hpp, the stream is a shortest-path problem whose edges are tokens. Here
// matches are found by hashing, and no error is diffused, so what repeats in the image
// repeats in the file. With a Loss, a token may show other bytes than the stream's, and pays for each.
#pragma once

#include "../kernels.hpp"
#include "frontier.hpp"
#include "recent_finder.hpp"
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
    RepeatParser(Grid<const u8> rows, const std::vector<Token>* earlier, const RepeatSearch& search, const Loss* loss)
        : size_(rows.size()),
          row_(rows.columns),
          search_(search),
          distance_codes_(loss ? loss->distance_codes : nullptr),
          shortest_(distance_codes_ ? 1 : SHORTEST_MATCH),
          wanted_(padded(rows.data, size_)),
          shown_(wanted_),
          run_starts_(run_starts(wanted_.data(), size_)),
          recent_(shown_.data(), search.recent),
          frontier_(run_starts_, search.per_run, shortest_),
          distances_shown_(size_ + LOOK_AHEAD),
          prior_(earlier ? summarise(*earlier) : TokenCounts{}),
          learnt_(guess_counts()),
          costs_(earlier ? prior_ : learnt_) {
        if (!search.chains.empty()) finders_.emplace_back(wanted_.data(), size_, search.chains);
        if (!loss) return;
        substitutes_.emplace(*loss, wanted_.data(), size_).price_literals(costs_);
        told_ = wanted_;
        if (search.similar_chains.empty()) return;
        std::vector<u8> classes = wanted_;
        for (u8& byte : classes) byte = loss->classes[byte];
        finders_.emplace_back(classes.data(), size_, search.similar_chains);
    }

    std::vector<Token> run(u8* out) {
        for (Size at = 0, visited = 0; at < size_; at = frontier_.next_after(at, search_.margin)) {
            follow_path_to(at);
            if (++visited % LESSON == 0) relearn();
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
    static constexpr int BLOCK = 8;            // bytes by which a match grows where it differs
    static constexpr int LESSON = 256;         // places visited before the costs are renewed
    static constexpr u32 FORGETTING = 3;       // one part in so many of the counts goes each time
    static constexpr Size PRIOR_TOKENS = 300;  // what an earlier parse counts for
    static constexpr int LOOK_AHEAD = 3, ROOM = MOST_CANDIDATES + MOST_LANES;
    static constexpr Size GUESSED_LITERALS = 600, GUESSED_MATCHES = 16;  // in all, and for a common symbol

    // Literals are mostly the first bytes of runs, and short matches are likelier than long ones.
    TokenCounts guess_counts() const {
        TokenCounts counts{};
        const Size runs = run_starts_.size() - 1;
        for (Size run = 0; run < runs; ++run) ++counts[wanted_[run_starts_[run]]];
        for (int byte = 0; byte < 256; ++byte) counts[byte] = counts[byte] * GUESSED_LITERALS / runs;
        for (int code = END_OF_BLOCK + 1; code < LENGTH_SYMBOLS; ++code)
            counts[code] = GUESSED_MATCHES * 12 / (code - END_OF_BLOCK + 4);
        counts[LENGTH_SYMBOLS - 1] = GUESSED_MATCHES;
        std::fill(counts.begin() + LENGTH_SYMBOLS, counts.end(), GUESSED_MATCHES);
        return counts;
    }

    TokenCounts summarise(const std::vector<Token>& tokens) const {
        TokenCounts counts{};
        for (const Token token : tokens) count_token(counts, as_coded(token));
        for (u32& count : counts) count = (count * PRIOR_TOKENS + tokens.size() / 2) / tokens.size();
        return counts;
    }

    // The token of deflate that costs about the same.
    Token as_coded(Token token) const {
        if (!distance_codes_ || !token.length) return token;
        return {u16(std::min(token.length + SHORTEST_MATCH - shortest_, LONGEST_MATCH)),
                u16(std::min(distance_codes_[token.value], WINDOW))};
    }

    i32 distance_cost(i32 distance) const {
        return costs_.distances[distance_symbol(as_coded({1, u16(distance)}).value).code];
    }

    const i32* length_costs() const { return costs_.lengths.data() + SHORTEST_MATCH - shortest_; }

    // The costs follow the latest tokens of the best path, as the codes of a block do.
    void relearn() {
        for (; counted_ < followed_.size(); ++counted_)
            count_token(learnt_, as_coded(frontier_.last_token(followed_[counted_])));
        TokenCounts counts;
        for (std::size_t s = 0; s < counts.size(); ++s)
            counts[s] = prior_[s] + learnt_[s], learnt_[s] -= (learnt_[s] + 1) / FORGETTING;
        costs_ = TokenCosts(counts);
        if (substitutes_) substitutes_->price_literals(costs_);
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

    // Whether a candidate is worth its time cannot be foreseen, so most are turned down without a branch.
    void try_matches(Size at) {
        const i32 room = std::min<Size>(LONGEST_MATCH, size_ - at);
        if (room < shortest_) return;
        const int count = keep_distinct(list_candidates(at, room), std::min<Size>(at, WINDOW));
        if (substitutes_) offer_first_blocks(at, count, room);
        for (int first = 0; first < count; first += 32)
            for (u32 rest = promising(at, first, std::min(count, first + 32)); rest; rest &= rest - 1) {
                const i32 distance = distances_[first + __builtin_ctz(rest)];
                distance > 1 ? try_match<false>(at, distance, room) : try_match<true>(at, 1, room);
            }
    }

    int list_candidates(Size at, i32 room) {
        i32* end = listed_;
        auto list = [&](i32 distance) { *end++ = distance; };
        // Pictures repeat themselves most just behind and just above.
        list(1), list(row_);
        if (at) list(distances_shown_[at - 1]);
        if (equal_bytes(&wanted_[at], &wanted_[at + 1], room) < room) {  // in a long run, no other does better
            list(row_ - 1), list(row_ + 1);
            if (distance_codes_) list(2), list(row_ - 2), list(row_ + 2), list(2 * row_);
            // What was copied in the row above, such as a letter, may well go on in this one.
            if (at >= row_) list(distances_shown_[at - row_ + LOOK_AHEAD]);
            for (RunFinder& finder : finders_) end = finder.find(at, end);
            recent_.find(at, &wanted_[at], list);
        }
        store(end, Ints{});
        return end - listed_;
    }

    // Copies the listed distances that are within reach, each once, and returns their number.
    int keep_distinct(int listed, i32 furthest) {
        int count = 0;
        for (int group = 0; group < listed; group += 32) {
            u32 kept = 0;
            for (int first = group; first < std::min(listed, group + 32); first += LANES) {
                const Ints distances = load<Ints>(listed_ + first);
                Ints is_out = Ints(distances < 1) | Ints(distances > furthest);
                for (int n = 0; n < first; ++n) is_out |= distances == listed_[n];
                for (int n = 0; n + 1 < LANES; ++n) is_out |= (distances == listed_[first + n]) & (LANE_NUMBERS > n);
                kept |= lane_bits(Ints(~is_out)) << (first - group);
            }
            for (; kept; kept &= kept - 1) distances_[count++] = listed_[group + __builtin_ctz(kept)];
        }
        return count;
    }

    // Offers the cheapest candidate at each length up to a block, and notes what each costs at that length.
    void offer_first_blocks(Size at, int count, i32 room) {
        constexpr i32 MOST = (1 << 16) - 1;  // so that a distance fits under a cost
        for (int n = 0; n < count; ++n) block_costs_[n] = distance_costs_[n] = distance_cost(distances_[n]);
        for (int first = 0; first < BLOCK; first += LANES) {
            substitutes_->costs_of_each(at, first, distances_, count, byte_costs_);
            Ints best = Ints{} + MOST * WINDOW;
            for (int n = 0; n < count; ++n) {
                const Ints distance = Ints{} + distances_[n];
                const Ints overlaps = (LANE_NUMBERS + first >= distance) & (distance > 1);
                const Ints bases =
                    lesser((block_costs_[n] + running_sums(byte_costs_[n])) | (overlaps & MOST), Ints{} + MOST);
                best = lesser(best, bases * WINDOW | (distance - 1));
                block_costs_[n] = bases[LANES - 1];
            }
            const Ints bases = best >> 15;
            frontier_.offer_lengths(at, (best & (WINDOW - 1)) + 1, first + 1, room,
                                    frontier_.cost(at) + (bases < MOST ? bases : Substitutes::BARRED), length_costs());
        }
    }

    // A bit for each candidate that may repay growing: it starts with equal bytes, goes on with the last match, or
    // kept up over a block. Under a Loss, it must not be far behind either.
    u32 promising(Size at, int first, int end) const {
        const u64 wanted = load<u64>(&wanted_[at]), compared = substitutes_ ? ~u64{0} : 0xFFFFFF;
        const i32 last = distances_shown_[at - 1];
        u32 bits = 0;
        for (int n = end - 1; n >= first; --n)
            bits =
                2 * bits + (!((load<u64>(&shown_[at - distances_[n]]) ^ wanted) & compared) | (distances_[n] == last));
        if (!substitutes_) return bits;
        const i32 keeping_up = search_.patience + frontier_.cost(at + BLOCK) - frontier_.cost(at);
        const i32 expected = search_.patience + frontier_.baseline(at + BLOCK) - frontier_.baseline(at);
        for (int n = first; n < end; n += LANES) {
            const Ints costs = load<Ints>(block_costs_ + n), errors = costs - load<Ints>(distance_costs_ + n);
            const Ints kept_up = (costs <= keeping_up) & (errors <= expected) & (LANE_NUMBERS < end - n);
            bits |= lane_bits(kept_up) << (n - first);
            bits &= ~(lane_bits(Ints(costs > keeping_up + search_.lag)) << (n - first));
        }
        return bits;
    }

    // Grows a match through equal bytes at a stroke and through others by blocks, while it can keep up.
    template <bool IS_RUN>
    void try_match(Size at, i32 distance, i32 room) {
        const u8 *wanted = &wanted_[at], *source = &shown_[at - distance];
        const auto [back, saved] = reach_back(at, distance);
        const i32 start = frontier_.cost(at) + distance_cost(distance) - saved;
        const i32* length_costs = this->length_costs();
        room = std::min(room, LONGEST_MATCH - back);
        for (i32 base = start, length = 0;;) {
            i32 end = length;
            if (!IS_RUN) end += equal_bytes(wanted + length, source + length, room - length);
            else if (wanted[end] == *source) end += 1 + equal_bytes(wanted + end + 1, wanted + end, room - end - 1);
            if (!substitutes_ || end - length >= BLOCK) {
                if (back + end >= shortest_ &&
                    base + length_costs[back + end] < frontier_.cost(at + end) + search_.beam)
                    frontier_.offer_match(at - back, distance, back + length + 1, back + end, base, length_costs);
                if (!substitutes_ || (length = end) == room) return;
            }
            // Beyond `at`, `shown_` holds the wanted bytes, which a match that overlaps itself no longer shows.
            if (!IS_RUN) room = std::min(room, end + distance);
            for (const i32 last = length + BLOCK; length < last; length += LANES) {
                const Ints costs = substitutes_->costs<IS_RUN>(at + length, at - distance + (IS_RUN ? 0 : length));
                const Ints bases = base + running_sums(costs);
                frontier_.offer_lengths(at - back, Ints{} + distance, back + length + 1, back + room, bases,
                                        length_costs);
                base = bases[LANES - 1];
            }
            if (length >= room || base > frontier_.cost(at + length) + search_.patience ||
                base - start > search_.patience + frontier_.baseline(at + length) - frontier_.baseline(at))
                return;
        }
    }

    // A match can take the place of the tokens before it that show the same. Returns their bytes and their cost.
    std::pair<i32, i32> reach_back(Size at, i32 distance) const {
        Size from = at;
        i32 saved = 0;
        // WebP's writer joins matches into longer ones than are parsed here.
        if (distance_codes_ && frontier_.last_token(at).length > LONGEST_MATCH / 2 &&
            distances_shown_[at - 1] == distance)
            return {0, distance_cost(distance) + length_costs()[LONGEST_MATCH]};
        for (auto place = followed_.rbegin() + 1; from > distance && shown_[from - 1] == shown_[from - 1 - distance];) {
            const Size length = from - *place;
            if (*place < distance || at - *place > LONGEST_MATCH - 2 * BLOCK ||
                equal_bytes(&shown_[*place], &shown_[*place - distance], length) < length)
                break;
            const Token token = frontier_.last_token(from);
            saved += token.length ? length_costs()[length] + distance_cost(token.value) : costs_.literals[token.value];
            from = *place++;
        }
        return {at - from, saved};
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
            std::fill(&distances_shown_[from], &distances_shown_[to], length ? value : 0);
            followed_.push_back(to);
        }
    }

    void tell_substitutes(Size from, Size to) {
        for (; (from += equal_bytes(&shown_[from], &told_[from], to - from)) < to; ++from)
            substitutes_->show(from, told_[from] = shown_[from]);
    }

    const Size size_, row_;
    const RepeatSearch& search_;
    const i32* const distance_codes_;
    const i32 shortest_;  // match
    const std::vector<u8> wanted_;
    std::vector<u8> shown_, told_;  // `told_` is what `substitutes_` takes to be shown
    const std::vector<i32> run_starts_;
    std::vector<RunFinder> finders_;  // of equal bytes, and of similar ones
    RecentFinder recent_;
    std::optional<Substitutes> substitutes_;
    Frontier frontier_;
    // The candidates at one place: as they were found, and then each once, with its costs.
    i32 listed_[ROOM] = {}, distances_[ROOM] = {}, distance_costs_[ROOM] = {}, block_costs_[ROOM] = {};
    Ints byte_costs_[ROOM];
    std::vector<u16> distances_shown_;  // for each byte, that of its token on the path followed
    const TokenCounts prior_;
    TokenCounts learnt_;
    TokenCosts costs_;
    std::size_t counted_ = 1;  // of `followed_`
    std::vector<Size> followed_{0}, pending_;
};

inline std::vector<Token> parse_repeats(Grid<const u8> rows, const std::vector<Token>* earlier,
                                        const RepeatSearch& search, const Loss* loss, u8* out) {
    return RepeatParser(rows, earlier, search, loss).run(out);
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
