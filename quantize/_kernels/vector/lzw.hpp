// Chooses a GIF's indices and its LZW codes together. Every code costs about the same, so at each step
// the dictionary is searched for the string that covers the most pixels for the least error.
#pragma once

#include "../kernels.hpp"
#include "goal.hpp"
#include "palette_search.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

class LzwParser {
public:
    LzwParser(const Canvas& canvas, const Pricing& pricing, const Overlay* overlay, const LzwSearch& search,
              int root_bits, int skip, u8* indices)
        : canvas_(canvas),
          overlay_(overlay),
          palette_(canvas.palette, canvas.palette_size),
          aims_(canvas, pricing, palette_),
          clear_(1 << std::clamp(root_bits, 2, 8)),
          skip_(skip),
          search_(search),
          width_(canvas.pixels.columns),
          total_(canvas.pixels.size()),
          indices_(indices),
          goals_(CODES),
          errors_(total_ + width_ + 2),
          baseline_(width_, search.first_guess),
          entries_(CODES),
          children_((CODES + PADDING) * clear_) {
        for (int index = 0; index < clear_; ++index) entries_[index].index = index;
    }

    // The codes start with a clear code and have no end code, so that strips can be joined.
    std::vector<u16> run(FixedPointColor* errors) {
        std::memcpy(&error_at(-width_), errors, width_ * sizeof(Short4));
        reset();
        while (at_ < total_) {
            search();
            commit();
        }
        std::memcpy(errors, &error_at(total_ - width_), width_ * sizeof(Short4));
        return std::move(codes_);
    }

private:
    static constexpr int CODES = 4096, PADDING = 32;  // the latter spreads rows over the cache
    static constexpr float CODE_BITS = 12;
    // stb_image numbers each code as a new entry even when the dictionary is full, and gives up past this one.
    static constexpr int MOST_NUMBERED = 8192;

    struct Entry {
        u16 parent, child, sibling;
        u8 index;
    };

    // `gain` is the baseline cost of the pixels covered less `cost`, that of their excess error.
    struct Branch {
        int code, length;
        float cost, gain, floor;
        Short4 error;
    };

    Short4& error_at(Size pixel) { return errors_[pixel + width_ + 1]; }

    int held_at(Size pixel) const { return canvas_.held ? canvas_.held[pixel] : -1; }

    // Nothing is asked of a held pixel but its index, so those on the way are passed over.
    const Goal& goal_at(Size pixel) {
        for (; aimed_ <= pixel; ++aimed_)
            if (held_at(aimed_) < 0) aim();
        Goal& goal = goals_[pixel & (CODES - 1)];
        goal.held = held_at(pixel);
        return goal;
    }

    void aim() {
        while (aimed_ >= (aimed_y_ + 1) * width_) ++aimed_y_;
        const Size x = aimed_ - aimed_y_ * width_;
        const Short4* above = &error_at(aimed_ - width_);
        const Short4 around[3] = {x ? above[-1] : Short4{}, above[0], x + 1 < width_ ? above[1] : Short4{}};
        Goal& goal = goals_[aimed_ & (CODES - 1)] = aims_.at(aimed_y_, x, around + 1);
        if (overlay_) goal.weight *= overlay_->weights[aimed_];
        if (x == 0) goal.carry = Short4{};
    }

    // For a pixel at or after `at_`.
    Size column_of(Size pixel) const {
        const Size x = at_x_ + (pixel - at_);
        return x < width_ ? x : x % width_;
    }

    float& baseline_at(Size pixel) { return baseline_[column_of(pixel)]; }

    bool shows_through(int index) const { return overlay_ && index == skip_; }

    Short4 shown(Size pixel, int index) const {
        return shows_through(index) ? load<Short4>(overlay_->under + pixel) : palette_[index];
    }

    void search() {
        const Goal& goal = goal_at(at_);
        const Short4 error = error_at(at_ - 1);
        const Branch start{0, 0, 0, 0, -1e30f, error};
        best_ = {0, 0, 0, -1e30f, 0, error};
        dither_costs_.clear(), dither_error_ = error;
        // The first of equals wins. Skipping must, or the dictionary would never learn its long runs.
        if (goal.held >= MAY_SKIP || (goal.held < 0 && overlay_)) explore(start, skip_);
        if (goal.held >= 0) return explore(start, goal.held & INDEX_MASK);
        const Short4 want = wanted(goal, error);
        const int nearest = palette_.nearest(want, goal.opaque());
        explore(start, nearest);
        const float limit = squared_length(widen(want - palette_[nearest])) + search_.patience / goal.weight;
        palette_.each_within(want, limit, [&](int index) {
            if (squared_length(widen(want - palette_[index])) < limit && index != nearest && !shows_through(index))
                explore(start, index);
        });
    }

    // Tries every string that starts with `root`.
    void explore(const Branch& start, int root) {
        // The decoder is about to add the last string plus this one's first index, and we may use it already.
        const bool growing = last_ >= 0 && next_ < CODES;
        push(start, root, root);
        while (!stack_.empty()) {
            Branch branch = stack_.back();
            stack_.pop_back();
            follow_held(branch, growing);
            if (branch.gain > best_.gain) best_ = branch, best_root_ = root;
            if (at_ + branch.length == total_ || (growing && branch.code == next_)) continue;
            if (const int held = goal_at(at_ + branch.length).held; held >= 0) {
                if (const int code = child(branch.code, held & INDEX_MASK)) push(branch, code, held & INDEX_MASK);
                if (held >= MAY_SKIP && (held & INDEX_MASK) != skip_)
                    if (const int code = child(branch.code, skip_)) push(branch, code, skip_);
            } else {
                push_children(branch);
            }
            if (growing && branch.code == last_ && !child(last_, root)) push(branch, next_, root);
        }
    }

    // Held pixels cost nothing, so a string that has one way on through them is best at its end.
    void follow_held(Branch& branch, bool growing) {
        if (!canvas_.held) return;
        int code = branch.code, length = branch.length;
        float gain = branch.gain;
        const int next = growing ? next_ : -1, last = growing ? last_ : -1;
        const i16* helds = canvas_.held + at_;
        const u16* skips = &child(0, skip_);
        for (Size x = column_of(at_ + length - 1); at_ + length < total_ && code != next && code != last; ++length) {
            const int held = helds[length];
            if (held < 0) break;
            const int painted = child(code, held & INDEX_MASK), skipped = held >= MAY_SKIP ? skips[code] : 0;
            if (!painted == !skipped) break;
            x = x + 1 < width_ ? x + 1 : 0;
            code = painted | skipped, gain += baseline_[x];
        }
        if (length == branch.length) return;
        goal_at(at_ + length - 1);
        branch = {code, length, branch.cost, gain, std::max(branch.floor, gain - search_.patience), Short4{}};
    }

    void push(const Branch& from, int code, int index) {
        const Size pixel = at_ + from.length;
        const Goal& goal = goal_at(pixel);
        if (goal.held >= 0 ? index != (goal.held & INDEX_MASK) && !(goal.held >= MAY_SKIP && index == skip_)
                           : goal.opaque() && shown(pixel, index)[3])
            return;
        const Short4 error = goal.held >= 0 ? Short4{} : wanted(goal, from.error) - shown(pixel, index);
        const float cost = goal.held >= 0 ? 0 : goal.weight * squared_length(widen(error)) - unavoidable(from.length);
        const float gain = from.gain + baseline_at(pixel) - cost;
        if (gain < from.floor) return;
        stack_.push_back(
            {code, from.length + 1, from.cost + cost, gain, std::max(from.floor, gain - search_.patience), error});
    }

    // The same for each way on from a string, at a pixel that is not held.
    void push_children(const Branch& from) {
        int code = entries_[from.code].child;
        if (!code) return;
        const float least = unavoidable(from.length);
        const Size pixel = at_ + from.length;
        const Goal goal = goal_at(pixel);
        const Short4 want = wanted(goal, from.error);
        const float reached = from.gain + baseline_at(pixel);
        for (; code; code = entries_[code].sibling) {
            const Short4 color = shown(pixel, entries_[code].index), error = want - color;
            const float cost = goal.weight * squared_length(widen(error)) - least, gain = reached - cost;
            if (gain < from.floor || (goal.opaque() && color[3])) continue;
            stack_.push_back(
                {code, from.length + 1, from.cost + cost, gain, std::max(from.floor, gain - search_.patience), error});
        }
    }

    // What dithering alone from here would pay for a pixel's error. Only the excess counts against a string.
    float unavoidable(std::size_t offset) {
        while (dither_costs_.size() <= offset) {
            const Goal& goal = goal_at(at_ + dither_costs_.size());
            if (goal.held >= 0) {
                dither_error_ = Short4{}, dither_costs_.push_back(0);
                continue;
            }
            const Short4 want = wanted(goal, dither_error_);
            dither_error_ = want - palette_[palette_.nearest(want, goal.opaque())];
            if (overlay_) {
                const Short4 kept = want - shown(at_ + dither_costs_.size(), skip_);
                if (squared_length(widen(kept)) < squared_length(widen(dither_error_))) dither_error_ = kept;
            }
            dither_costs_.push_back(goal.weight * squared_length(widen(dither_error_)));
        }
        return dither_costs_[offset];
    }

    // By index first, so that a long run stays within a few cache lines.
    u16& child(int code, int index) { return children_[index * (CODES + PADDING) + code]; }

    void commit() {
        if (last_ >= 0 && next_ < CODES) {
            entries_[next_] = {static_cast<u16>(last_), 0, entries_[last_].child, static_cast<u8>(best_root_)};
            if (!child(last_, best_root_)) child(last_, best_root_) = entries_[last_].child = next_;
            ++next_;
        }
        codes_.push_back(last_ = best_.code);
        const float cost = CODE_BITS + std::max(best_.cost, 0.f);
        const float each = cost / best_.length;
        const Size start = at_, end = start + best_.length, start_x = at_x_;
        at_x_ = column_of(end), at_ = end;
        // A held pixel gets the index that shows, even if it is skipped.
        u8* const indices = indices_;
        const i16* const helds = canvas_.held;
        Size free = start;
        for (; helds && free < end && helds[free] >= 0; ++free) indices[free] = helds[free] & INDEX_MASK;
        for (Size at = end - 1, code = best_.code; at >= free; --at, code = entries_[code].parent)
            indices[at] = entries_[code].index;
        for (Size at = free; at < end; ++at) {
            const Goal& goal = goals_[at & (CODES - 1)];  // the search has aimed at them all
            if (helds && helds[at] >= 0) indices[at] = helds[at] & INDEX_MASK;
            else error_at(at) = wanted(goal, error_at(at - 1)) - shown(at, indices[at]);
        }
        for (Size x = start_x, left = best_.length; left; x = 0) {
            const Size count = std::min(left, width_ - x);
            for (float *baseline = &baseline_[x], *last = baseline + count; baseline < last; ++baseline)
                *baseline += (each - *baseline) * search_.learning;
            left -= count;
        }
        judge_dictionary(cost);
    }

    // A full dictionary stays for as long as it does better than it has on average since it was empty.
    void judge_dictionary(float cost) {
        lifetime_.add(cost, best_.length);
        if (next_ < CODES) return;
        if (clear_ + 1 + lifetime_.codes == MOST_NUMBERED && at_ < total_) return reset();
        trial_.add(cost, best_.length);
        if (trial_.codes < search_.trial) return;
        if (trial_.cost * lifetime_.pixels > lifetime_.cost * trial_.pixels && at_ < total_) reset();
        trial_ = {};
    }

    void reset() {
        for (Size code = clear_ + Size{2}; code < next_; ++code) child(entries_[code].parent, entries_[code].index) = 0;
        for (int index = 0; index < clear_; ++index) entries_[index].child = 0;
        next_ = clear_ + 2, last_ = -1, lifetime_ = trial_ = {};
        codes_.push_back(clear_);
    }

    struct Record {
        double cost, pixels;
        int codes;
        void add(float more, int length) { cost += more, pixels += length, ++codes; }
    };

    const Canvas& canvas_;
    const Overlay* overlay_;
    const PaletteSearch palette_;
    const Goals aims_;
    const int clear_, skip_;
    const LzwSearch search_;
    const Size width_, total_;
    u8* indices_;
    std::vector<Goal> goals_;  // a ring: no string is longer than there are codes
    std::vector<Short4> errors_;
    std::vector<float> baseline_, dither_costs_;
    Short4 dither_error_{};
    std::vector<Entry> entries_;
    std::vector<u16> children_, codes_;
    std::vector<Branch> stack_;
    Size at_ = 0, at_x_ = 0, aimed_ = 0, aimed_y_ = 0;
    int next_ = 0, last_ = -1, best_root_ = 0;
    Branch best_{};
    Record lifetime_{}, trial_{};
};

inline std::vector<u16> remap_for_lzw(const Canvas& canvas, const Pricing& pricing, const Overlay* overlay,
                                      const LzwSearch& search, int root_bits, int skip, u8* indices) {
    return LzwParser(canvas, pricing, overlay, search, root_bits, skip, indices).run(pricing.errors);
}

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
