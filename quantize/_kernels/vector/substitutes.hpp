// What it costs to show other bytes than those of the nearest entries. A vector lane is a byte of the stream.
#pragma once

#include "../kernels.hpp"
#include "palette_search.hpp"
#include "simd.hpp"

QUANTIZE_TARGET_PUSH
namespace quantize::QUANTIZE_LEVEL {

class Substitutes {
public:
    static constexpr i32 BARRED = 1 << 20;

    Substitutes(const Loss& loss, const u8* nearest, Size size)
        : loss_(loss), palette_(loss.palette, loss.palette_size), per_byte_(8 / loss.depth) {
        for (int place = 0; place < per_byte_; ++place) {
            Plane& plane = planes_.emplace_back(size);
            for (Size at = 0; at < size;) {  // equal pixels are filled in together
                const Size first = at, pixel = at * per_byte_ + place;
                const i32 number = loss.color_numbers[pixel];
                const float weight = loss.weights[pixel];
                for (Size next = pixel + per_byte_; ++at < size; next += per_byte_)
                    if (loss.color_numbers[next] != number || loss.weights[next] != weight ||
                        nearest[at] != nearest[first])
                        break;
                const Short4 entry = palette_[index_in(nearest[first], place)];
                const bool is_held = weight >= loss.held_from[number];
                const Short4 color = is_held ? entry : load<Short4>(loss.colors + number);
                plane.wanted.fill(first, at, color), plane.shown.fill(first, at, entry);
                fill(plane.weights.get(), first, at, is_held ? float{BARRED} : weight * loss.scale);
                fill(plane.least_errors.get(), first, at, squared_distance(color, entry));
            }
        }
    }

    void price_literals(const TokenCosts& costs) { std::copy_n(costs.literals.begin(), 256, literal_costs_); }

    // Notes that the stream now shows `byte` at `at`.
    void show(Size at, u8 byte) {
        for (int place = 0; place < per_byte_; ++place) planes_[place].shown.set(at, palette_[index_in(byte, place)]);
    }

    // For the bytes from `at` on: what it costs to show those from `source` on or, if REPEATS, that one each time.
    template <bool REPEATS>
    Ints costs(Size at, Size source) const {
        Ints total{};
        for (const Plane& plane : planes_) total += Wanted(plane, at).costs<REPEATS>(source);
        return total;
    }

    // The same for the bytes from `at + offset` on, under each of some matches that start at `at`.
    void costs_of_each(Size at, int offset, const i32* distances, int count, Ints* out) const {
        for (const Plane& plane : planes_) {
            const Wanted wanted(plane, at + offset);
            const Ints kept = Ints{} - (&plane != planes_.data());
            for (int n = 0; n < count; ++n)
                out[n] = (out[n] & kept) + (distances[n] > 1 ? wanted.costs<false>(at + offset - distances[n])
                                                             : wanted.costs<true>(at - 1));
        }
    }

    // A byte that may be cheaper as a literal than the nearest, since it is commoner, and what it costs to show.
    std::pair<u8, i32> common_literal(Size at, u8 nearest) const {
        const Plane& plane = planes_[0];
        if (per_byte_ > 1 || plane.weights[at] >= BARRED) return {nearest, 0};
        const Short4 color = plane.wanted[at];
        const int index = palette_.cheapest(color, color[3] == 0, plane.weights[at], literal_costs_);
        const float cost = (squared_distance(color, palette_[index]) - plane.least_errors[at]) * plane.weights[at];
        return {index, std::clamp<float>(cost, 0, BARRED)};
    }

private:
    // May write up to a vector past `end`, which the next call or the padding takes.
    template <class T>
    static void fill(T* values, Size first, Size end, T value) {
        for (Size at = first; at < end; at += LANES) store(values + at, Ints{} + bits_of<i32>(value));
    }

    template <class T>
    static std::unique_ptr<T[]> padded(Size size) {
        std::unique_ptr<T[]> values(new T[size + 2 * MOST_LANES]);
        std::fill_n(&values[size], 2 * MOST_LANES, T{});
        return values;
    }

    // The first two coordinates of each colour, and the last two.
    struct Colors {
        explicit Colors(Size size) : front(padded<i32>(size)), back(padded<i32>(size)) {}

        Short4 operator[](Size at) const { return bits_of<Short4>(std::array<i32, 2>{front[at], back[at]}); }
        void set(Size at, Short4 color) { front[at] = halves(color)[0], back[at] = halves(color)[1]; }
        void fill(Size first, Size end, Short4 color) {
            Substitutes::fill(front.get(), first, end, halves(color)[0]);
            Substitutes::fill(back.get(), first, end, halves(color)[1]);
        }
        static std::array<i32, 2> halves(Short4 color) { return bits_of<std::array<i32, 2>>(color); }

        std::unique_ptr<i32[]> front, back;
    };

    // One pixel of each byte.
    struct Plane {
        explicit Plane(Size size)
            : wanted(size), shown(size), weights(padded<float>(size)), least_errors(padded<i32>(size)) {}

        Colors wanted, shown;
        std::unique_ptr<float[]> weights;
        std::unique_ptr<i32[]> least_errors;
    };

    // A vector of a plane's pixels.
    struct Wanted {
        Wanted(const Plane& plane, Size at)
            : shown_front(plane.shown.front.get()),
              shown_back(plane.shown.back.get()),
              front(load<Shorts>(&plane.wanted.front[at])),
              back(load<Shorts>(&plane.wanted.back[at])),
              least_errors(load<Ints>(&plane.least_errors[at])),
              if_translucent(Ints(Ints(back) >> 16 == 0) & BARRED),
              weights(load<Floats>(&plane.weights[at])) {}

        template <bool REPEATS>
        Ints costs(Size source) const {
            auto shown = [&](const i32* half) { return REPEATS ? Ints{} + half[source] : load<Ints>(half + source); };
            const Ints errors =
                pair_squares(front - Shorts(shown(shown_front))) + pair_squares(back - Shorts(shown(shown_back)));
            const Floats cost = to_floats(greater(errors - least_errors, Ints{})) * weights;
            return to_ints(lesser(cost, Floats{} + float{BARRED})) |
                   (Ints(shown(shown_back) >> 16 != 0) & if_translucent);
        }

        const i32 *shown_front, *shown_back;
        Shorts front, back;
        Ints least_errors, if_translucent;
        Floats weights;
    };

    static i32 squared_distance(Short4 a, Short4 b) {
        const Ints pairs = pair_squares(repeat(a - b));
        return pairs[0] + pairs[1];
    }

    int index_in(u8 byte, int place) const {
        return byte >> (8 - loss_.depth * (place + 1)) & ((1 << loss_.depth) - 1);
    }

    const Loss loss_;
    const PaletteSearch palette_;
    const int per_byte_;
    std::vector<Plane> planes_;
    float literal_costs_[256];
};

}  // namespace quantize::QUANTIZE_LEVEL
QUANTIZE_TARGET_POP
