// What a decoder would show for the tokens so far, and the error that it leaves. A vector lane is a channel.
// `at` counts bytes from the start of the current row, and `position` from the start of the stream.
#pragma once

#include "../kernels.hpp"
#include "bit_costs.hpp"
#include "goal.hpp"
#include "match_finder.hpp"
#include "matches.hpp"
#include "palette_search.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

struct Literal {
    u8 byte;
    float path_cost;  // from the start of the row
};

template <int DEPTH>
class DecodedRows {
public:
    DecodedRows(const Canvas& canvas, const Pricing& pricing, const Overlay* overlay, u8* stream)
        : palette_(canvas.palette, canvas.palette_size),
          aims_(canvas, pricing, palette_),
          overlay_(overlay),
          stream_(stream),
          width_(canvas.pixels.columns),
          bytes_((width_ + PER_BYTE - 1) / PER_BYTE),
          any_held_(canvas.held),
          goals_((bytes_ + STRIDE) * PER_BYTE),
          errors_(goals_.size() + 2),
          shown_((2 * WINDOW + bytes_ + LONGEST_MATCH + 2 * STRIDE) * PER_BYTE),
          under_(overlay ? goals_.size() : 0),
          held_before_(goals_.size() + 1) {
        std::memcpy(&errors_[1], pricing.errors, width_ * sizeof(Short4));
    }

    void hand_on(FixedPointColor* errors) const { std::memcpy(errors, &errors_[1], width_ * sizeof(Short4)); }

    Size bytes_per_row() const { return bytes_; }
    Size position(Size at) const { return row_ + at; }
    const Goal* goals(Size at) const { return &goals_[at * PER_BYTE]; }
    Short4 error_before(Size at) const { return errors_[at * PER_BYTE]; }
    Short4* shown_at(Size position) { return &shown_[(position - origin_) * PER_BYTE]; }

    Underlay underlay(Size at) const {
        return overlay_ ? Underlay{&under_[at * PER_BYTE], palette_[overlay_->skip]} : Underlay{};
    }

    // Whether a match could be barred within the stride from `at`, by a held pixel or by alpha.
    bool is_constrained(Size at) const {
        return !palette_.all_opaque() || held_before_[at * PER_BYTE] != held_before_[(at + STRIDE) * PER_BYTE];
    }

    // Writes the row's filter byte, and sets its goals from the errors of the row above.
    void start_row(Size y) {
        row_ = y * (bytes_ + 1) + 1;
        if (row_ - origin_ > 2 * WINDOW) {
            std::memmove(shown_.data(), shown_at(row_ - 1 - WINDOW), WINDOW * PER_BYTE * sizeof(Short4));
            origin_ = row_ - 1 - WINDOW;
        }
        put(row_ - 1, 0);
        const Goals aims = aims_;  // a local copy stays in registers
        Goal* goals = goals_.data();
        const Short4* errors = errors_.data() + 1;
        for (Size x = 0, width = width_; x < width; ++x) goals[x] = aims.at(y, x, errors + x);
        std::fill(goals_.begin() + width_, goals_.end(), Goal{goals_[width_ - 1].target, Short4{}, Short4{}, 0, 0});
        if (overlay_) lay_over(y);
        if (any_held_)
            for (Size x = 0, count = 0; x < static_cast<Size>(goals_.size()); ++x)
                held_before_[x + 1] = count += goals[x].held >= 0;
    }

    // Fills the row's bytes from `start` up to `end`.
    void decode(Token token, Size start, Size end) {
        const Size distance = token.length ? token.value : 0;
        if (!token.length) put(row_ + start, token.value);
        u8* stream = stream_ + row_;
        Short4 *shown = shown_at(row_), *errors = errors_.data() + 1, error = error_before(start);
        const Goal* goals = goals_.data();
        if (overlay_) return decode_over(distance, start, end);
        for (Size at = start; at < end; ++at) {
            stream[at] = stream[at - distance];
            for (Size i = at * PER_BYTE; i < (at + 1) * PER_BYTE; ++i)
                errors[i] = error = wanted(goals[i], error) - (shown[i] = shown[i - distance * PER_BYTE]);
        }
    }

    // Chooses the byte's pixels one at a time, to follow a path that costs `cost`.
    Literal cheapest_literal(Size at, float cost, const BitCosts& bit_costs) const {
        Short4 error = error_before(at);
        int byte = 0;
        for (int place = 0; place < PER_BYTE; ++place) {
            const Goal& goal = goals(at)[place];
            const float* bits = bit_costs.literal_bits(place, byte);
            const Short4 want = wanted(goal, error);
            int index =
                goal.held >= 0 ? goal.held & INDEX_MASK : palette_.cheapest(want, goal.opaque(), goal.weight, bits);
            error = want - palette_[index];
            if (overlay_) {
                const Short4 under = under_[at * PER_BYTE + place], kept = want - under;
                const float loss = goal.weight * (squared_length(widen(kept)) - squared_length(widen(error)));
                const bool is_allowed = !packed((goal.target - under) & goal.strict);
                if (index == overlay_->skip || (is_allowed && loss < bits[index] - bits[overlay_->skip]))
                    index = overlay_->skip, error = kept;
            }
            cost += bits[index] + goal.weight * squared_length(widen(error));
            byte = byte << DEPTH | index;
        }
        return {static_cast<u8>(byte), cost};
    }

    // Of the pixels that a match from `at` should show.
    Signature wanted_signature(Size at) const {
        const Goal* next = goals(at);
        return signature_of(join(wanted(next[0], error_before(at)), next[1].target),
                            join(next[2].target, next[3].target), join(next[4].target, next[5].target));
    }

    // Adds the positions from `first` up to `end`, but for those inside a run, which would crowd out the rest.
    void add_to(MatchFinder& finder, Size first, Size end) {
        const Short4* pixels = shown_at(first);
        for (Size position = first; position < end; ++position, pixels += PER_BYTE) {
            const bool inside_run = load<u32>(stream_ + position) == load<u32>(stream_ + position - 1) &&
                                    load<u32>(stream_ + position + 2) == load<u32>(stream_ + position + 1);
            if (!inside_run)
                finder.add(signature_of(load<Short8>(pixels), load<Short8>(pixels + 2), load<Short8>(pixels + 4)),
                           position);
        }
    }

private:
    static constexpr int PER_BYTE = 8 / DEPTH;

    static u64 packed(Short4 color) { return bits_of<u64>(color); }

    // To a held pixel, the clear entry is its own colour if it may be skipped, and else just clear.
    void lay_over(Size y) {
        for (Size x = 0, pixel = y * width_; x < width_; ++x, ++pixel) {
            Goal& goal = goals_[x];
            goal.weight *= overlay_->weights[pixel];
            under_[x] = goal.held < 0           ? load<Short4>(overlay_->under + pixel)
                        : goal.held >= MAY_SKIP ? goal.target
                                                : palette_[overlay_->skip];
        }
    }

    // `shown_` keeps the clear entry itself, since that is what a later match copies.
    void decode_over(Size distance, Size start, Size end) {
        u8* stream = stream_ + row_;
        Short4 *shown = shown_at(row_), *errors = errors_.data() + 1, error = error_before(start);
        const u64 clear = packed(palette_[overlay_->skip]);
        for (Size at = start; at < end; ++at) {
            stream[at] = stream[at - distance];
            for (Size i = at * PER_BYTE; i < (at + 1) * PER_BYTE; ++i) {
                const Short4 entry = shown[i] = shown[i - distance * PER_BYTE];
                errors[i] = error = wanted(goals_[i], error) - (packed(entry) == clear ? under_[i] : entry);
            }
        }
    }

    void put(Size position, u8 byte) {
        stream_[position] = byte;
        for (int i = 0; i < PER_BYTE; ++i)
            shown_at(position)[i] = palette_[byte >> (8 - DEPTH * (i + 1)) & ((1 << DEPTH) - 1)];
    }

    const PaletteSearch palette_;
    const Goals aims_;
    const Overlay* const overlay_;
    u8* const stream_;
    const Size width_, bytes_;
    const bool any_held_;
    Size row_ = 0, origin_ = 0;  // the positions of this row and of `shown_[0]`
    std::vector<Goal> goals_;
    std::vector<Short4> errors_, shown_, under_;  // `errors_` has a spare at each end
    std::vector<i32> held_before_;                // a running count of the row's held pixels
};

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
