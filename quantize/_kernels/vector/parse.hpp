// Chooses a PNG's indices and its deflate tokens together, for the least error plus bits.
//
// A row is a shortest-path problem. Its nodes are the places between its bytes, and its edges are tokens:
// a literal moves on by one byte, and a match by its length. A match need not equal the pixels that it
// stands for. It pays for its error, which is diffused like any other.
//
// Most edges are never tried. Paths that end at different places are compared by their excess cost: their
// cost less the baseline cost, which is what the same bytes cost in the rows just above.
//
// Under an Overlay, the transparent index shows what is on screen where it lands, in a match too.
//
// tests/core/scalar_parse.py is the same search in plain Python, and gives the same tokens.
#pragma once

#include "../kernels.hpp"
#include "bit_costs.hpp"
#include "decoded_rows.hpp"
#include "level.hpp"
#include "match_finder.hpp"
#include "matches.hpp"
#include "shortest_paths.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

template <int DEPTH>
class DeflateParser {
public:
    DeflateParser(const Canvas& canvas, const Pricing& pricing, const Overlay* overlay, const Search& search,
                  u8* stream)
        : search_(search),
          rows_(canvas, pricing, overlay, stream),
          bit_costs_(DEPTH),
          finder_(search),
          height_(canvas.pixels.rows),
          bytes_(rows_.bytes_per_row()),
          paths_(bytes_),
          baseline_per_byte_(bytes_, search.first_guess) {
        if (overlay && canvas.held) expect_skips(canvas, overlay->skip);
    }

    std::vector<Token> run(FixedPointColor* errors) {
        for (Size y = 0; y < height_; ++y) {
            start_row(y);
            search_row();
            finish_row();
        }
        rows_.hand_on(errors);
        return std::move(tokens_);
    }

private:
    // On one palette, a skip is never nearer than the entry under it. Only being common can make it cheaper.
    void expect_skips(const Canvas& canvas, int skip) {
        auto stays = [](int held) { return held >= MAY_SKIP; };
        const Size staying = std::count_if(canvas.held, canvas.held + canvas.pixels.size(), stays);
        const u8 byte = skip * (255 / ((1 << DEPTH) - 1));
        for (Size n = std::min(staying / search_.pixels_per_skip, Size{search_.most_skips}); n > 0; --n)
            bit_costs_.count({0, byte});
    }

    void start_row(Size y) {
        rows_.start_row(y);
        emit({0, 0});  // the row's filter type: none
        paths_.start_row(baseline_per_byte_);
        followed_.assign(1, 0);
    }

    void search_row() {
        for (Size at = 0, skip_match_at = -1; at < bytes_; at = next_after(at)) {
            follow_path_to(at);
            if (at == skip_match_at && !paths_.last_token(at).length) {
                try_literal(at);
                continue;
            }
            const float excess = try_matches(at);
            if (excess > search_.skip_literal_below) try_literal(at);
            if (excess > search_.skip_match_above) skip_match_at = at + 1;
        }
    }

    void finish_row() {
        follow_path_to(bytes_);
        for (std::size_t n = 1; n < followed_.size(); ++n) {
            const Size from = followed_[n - 1], to = followed_[n];
            emit(paths_.last_token(to));
            const float each = (paths_.cost(to) - paths_.cost(from)) / (to - from);
            for (Size at = from; at < to; ++at)
                baseline_per_byte_[at] += (each - baseline_per_byte_[at]) * search_.learning;
        }
        index_before(bytes_, 1);
    }

    // The next place that is worth starting tokens from.
    Size next_after(Size at) const {
        for (++at;;) {
            at = paths_.first_near_best(at, search_.margin);
            if (!continues_freely(at)) return at;
            while (continues_freely(at)) ++at;
        }
    }

    // No token should start where the match that arrives could go on for next to nothing.
    bool continues_freely(Size at) const {
        const int length = paths_.last_token(at).length;
        const float* length_bits = bit_costs_.length_bits();
        const float more = paths_.cost(at + 1) - paths_.cost(at) - (length_bits[length + 1] - length_bits[length]);
        return paths_.last_token(at + 1).length == length + 1 &&
               more < search_.free_share * (paths_.baseline(at + 1) - paths_.baseline(at)) + search_.free_bits;
    }

    void try_literal(Size at) {
        const Literal literal = rows_.cheapest_literal(at, paths_.cost(at), bit_costs_);
        paths_.offer_literal(at, literal.byte, literal.path_cost);
    }

    // Grows all candidates a stride at a time, dropping those that fall behind.
    // Returns the least excess cost of any match, not counting the bits of its length.
    float try_matches(Size at) {
        start_matches(at);
        float least = NEVER;  // of any match's cost less the baseline at its end
        for (Size grown = 0;; grown += STRIDE) {
            const Size end = at + grown + STRIDE;
            const BestMatches best =
                matches_.grow(rows_.goals(at + grown), rows_.is_constrained(at + grown), rows_.underlay(at + grown));
            const Standing standing = paths_.offer_matches(at, grown, best, bit_costs_);
            least = std::min(least, standing.least_over_baseline);
            const float limit = std::min(std::min(standing.leader, standing.rival) + search_.beam,
                                         least + paths_.baseline(end) + search_.patience);
            if (standing.leader > std::min(limit, BARRED) || end >= bytes_ || !matches_.keep_within(limit))
                return least + paths_.baseline(at);
        }
    }

    void start_matches(Size at) {
        index_before(at, search_.indexing_batch);
        const i32 position = rows_.position(at), above = bytes_ + 1;
        // Pictures repeat themselves most just behind and just above.
        const std::array<i32, 8> nearby = {1, 2, 4, 8, above - 1, above, above + 1, 2 * above};
        i32* const first = matches_.distances();
        std::memcpy(first, nearby.data(), sizeof nearby);
        const i32* const last = finder_.find(rows_.wanted_signature(at), position, first + nearby.size());
        matches_.start(last - first, rows_.shown_at(position), std::min(position, WINDOW),
                       std::min<Size>(LONGEST_MATCH, bytes_ - at), rows_.error_before(at), bit_costs_);
    }

    // Tells the finder of the bytes before `at`, once there are `batch` new ones.
    // A signature is only a hint, so it does no harm if the path changes under it later.
    void index_before(Size at, Size batch) {
        const Size end = rows_.position(at) - SIGNATURE_PIXELS;
        if (end - indexed_ < batch) return;
        rows_.add_to(finder_, indexed_, end);
        indexed_ = end;
    }

    // What a token costs depends on the pixels and errors before it, so decode the best path to `end`,
    // from where it parts from the path that was decoded last.
    void follow_path_to(Size end) {
        if (end == followed_.back()) return;
        if (paths_.place_before(end) == followed_.back()) return follow_token(end);
        pending_.clear();
        for (Size at = end; at != followed_.back();) {
            if (at < followed_.back()) followed_.pop_back();
            else pending_.push_back(at), at = paths_.place_before(at);
        }
        for (; !pending_.empty(); pending_.pop_back()) follow_token(pending_.back());
    }

    void follow_token(Size end) {
        rows_.decode(paths_.last_token(end), followed_.back(), end);
        followed_.push_back(end);
    }

    void emit(Token token) { tokens_.push_back(token), bit_costs_.count(token); }

    const Search search_;
    DecodedRows<DEPTH> rows_;
    BitCosts bit_costs_;
    MatchFinder finder_;
    Matches<8 / DEPTH> matches_;
    const Size height_, bytes_;
    ShortestPaths paths_;
    std::vector<float> baseline_per_byte_;
    std::vector<Size> followed_, pending_;  // the places on the decoded path, and those about to join it
    Size indexed_ = 1;                      // the first position that the finder has not been told of
    std::vector<Token> tokens_;
};

// Fills `stream` with the rows as PNG stores them, each after its filter byte.
inline std::vector<Token> remap_for_deflate(const Canvas& canvas, const Pricing& pricing, const Overlay* overlay,
                                            const Search& search, int depth, u8* stream) {
    switch (depth) {
        case 1:
            return std::make_unique<DeflateParser<1>>(canvas, pricing, overlay, search, stream)->run(pricing.errors);
        case 2:
            return std::make_unique<DeflateParser<2>>(canvas, pricing, overlay, search, stream)->run(pricing.errors);
        case 4:
            return std::make_unique<DeflateParser<4>>(canvas, pricing, overlay, search, stream)->run(pricing.errors);
        default:
            return std::make_unique<DeflateParser<8>>(canvas, pricing, overlay, search, stream)->run(pricing.errors);
    }
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
