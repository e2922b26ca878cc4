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
          columns_(CODES),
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

    const Goal& goal_at(Size pixel) {
        while (aimed_ <= pixel) aim();
        return goals_[pixel & (CODES - 1)];
    }

    void aim() {
        const Size x = aimed_x_, y = aimed_y_;
        Goal& goal = goals_[aimed_ & (CODES - 1)];
        if (const int held = canvas_.held ? canvas_.held[aimed_] : -1; held >= 0) {
            goal.held = held;  // nothing else of it is asked for
        } else {
            const Short4* above = &error_at(aimed_ - width_);
            const Short4 around[3] = {x ? above[-1] : Short4{}, above[0], x + 1 < width_ ? above[1] : Short4{}};
            goal = aims_.at(y, x, around + 1);
            if (overlay_) goal.weight *= overlay_->weights[aimed_];
            if (x == 0) goal.carry = Short4{};
        }
        columns_[aimed_++ & (CODES - 1)] = x;
        if (++aimed_x_ == width_) aimed_x_ = 0, ++aimed_y_;
    }

    float& baseline_at(Size pixel) { return baseline_[columns_[pixel & (CODES - 1)]]; }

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
        for (Size x = columns_[(at_ + length - 1) & (CODES - 1)]; at_ + length < total_ && code != next && code != last;
             ++length) {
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
        for (int i = best_.length - 1, code = best_.code; i >= 0; --i, code = entries_[code].parent)
            indices_[at_ + i] = entries_[code].index;
        const float cost = CODE_BITS + std::max(best_.cost, 0.f);
        const float each = cost / best_.length;
        const Size start = at_, end = at_ += best_.length;
        const Goal* const goals = goals_.data();  // the search has aimed at them all
        u8* const indices = indices_;
        for (Size at = start; at < end; ++at) {
            const Goal& goal = goals[at & (CODES - 1)];
            if (goal.held >= 0) indices[at] = goal.held & INDEX_MASK;  // what shows, even if skipped
            else error_at(at) = wanted(goal, error_at(at - 1)) - shown(at, indices[at]);
        }
        for (Size x = columns_[start & (CODES - 1)], left = best_.length; left; x = 0) {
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
    std::vector<Goal> goals_;    // a ring: no string is longer than there are codes
    std::vector<Size> columns_;  // likewise
    std::vector<Short4> errors_;
    std::vector<float> baseline_, dither_costs_;
    Short4 dither_error_{};
    std::vector<Entry> entries_;
    std::vector<u16> children_, codes_;
    std::vector<Branch> stack_;
    Size at_ = 0, aimed_ = 0, aimed_x_ = 0, aimed_y_ = 0;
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
