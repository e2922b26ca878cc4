#include "collapse.hpp"

namespace quantize {
namespace {

constexpr Size AHEAD = 24;      // rows fetched before their use
constexpr double NUDGE = 1e-4;  // so that rounding puts no two of 256 even levels in one cell

// A byte's bits, each moved to STRIDE times its place.
template <int STRIDE>
constexpr std::array<u32, 256> SPREAD = [] {
    std::array<u32, 256> table{};
    for (u32 byte = 0; byte < 256; ++byte)
        for (int bit = 0; bit < 8; ++bit) table[byte] |= (byte >> bit & 1) << STRIDE * bit;
    return table;
}();

// A grid of 256 cells a side over the leading columns of a table.
template <int LEADING>
class Cube {
public:
    template <class T>
    explicit Cube(Grid<const T> values) {
        T low[LEADING], high[LEADING];
        for (int a = 0; a < LEADING; ++a) low[a] = high[a] = values[0][a];
        for (Size i = 0; i < values.rows; ++i)
            for (int a = 0; a < LEADING; ++a)
                low[a] = std::min(low[a], values[i][a]), high[a] = std::max(high[a], values[i][a]);
        double span = 1e-300;
        for (int a = 0; a < LEADING; ++a) low_[a] = low[a], span = std::max(span, high[a] - low_[a]);
        scale_ = 255 / span;
    }

    // Adding a large power of two leaves the level in the lowest bits, whatever the value.
    u8 level(double value, int column) const {
        return bits_of<u64>((value - low_[column]) * scale_ + (NUDGE + 0x1p32)) >> 20;
    }

private:
    double low_[LEADING], scale_;
};

template <int LEADING>
void tag_rows_by(Grid<const double> values, u64* tags) {
    const Cube<LEADING> cube(values);
    for (Size i = 0; i < values.rows; ++i) {
        u64 key = 0;
        for (int a = 0; a < LEADING; ++a) key |= SPREAD<4>[cube.level(values[i][a], a)] << a;
        tags[i] = key << 32 | i;
    }
}

u64 hash_row(const double* row, Size length) {
    u64 hash = 0;
    for (Size i = 0; i < length; ++i) {
        hash = (hash ^ bits_of<u64>(row[i] + 0.0)) * GOLDEN;  // adding 0 turns -0 into 0
        hash ^= hash >> 32;
    }
    return hash * GOLDEN;
}

// COLUMNS is the number of columns where that is known, so that loops over them unroll; else 0.
template <int COLUMNS>
Size merge_rows_of(Grid<const double> values, const double* weights, const u64* tags, double* distinct, double* sums,
                   i64* numbers) {
    const Size d = COLUMNS ? COLUMNS : values.columns, n = values.rows;
    Size count = 0, first = 0;  // `first` is the first point that has the current code
    // Its other points are found by their hashes. A slot that holds an earlier code's point is free.
    int bits = 8;
    std::vector<i64> slots(Size{1} << bits, -1);
    auto is_point = [&](const double* row, Size point) { return std::equal(row, row + d, distinct + point * d); };
    auto slot_of = [&](const double* row) -> i64& {
        std::size_t at = hash_row(row, d) >> (64 - bits);
        while (slots[at] > first && !is_point(row, slots[at])) at = (at + 1) & (slots.size() - 1);
        return slots[at];
    };
    for (Size i = 0; i < n; ++i) {
        const u32 index = tags[i], later = tags[std::min(i + AHEAD, n - 1)];
        __builtin_prefetch(values[later]), __builtin_prefetch(weights + later), __builtin_prefetch(numbers + later);
        const double* row = values[index];
        if (i == 0 || (tags[i] ^ tags[i - 1]) >> 32) first = count;
        Size point = first;
        if (first < count && !is_point(row, first)) {
            if (2 * (count - first) > static_cast<Size>(slots.size())) {
                slots.assign(Size{1} << (bits += 2), -1);
                for (Size other = first + 1; other < count; ++other) slot_of(distinct + other * d) = other;
            }
            i64& slot = slot_of(row);
            point = slot = slot > first ? slot : count;
        }
        if (point == count) {
            for (Size a = 0; a < d; ++a) distinct[count * d + a] = row[a];
            sums[count++] = 0;
        }
        sums[point] += weights[index];
        numbers[index] = point;
    }
    return count;
}

// Undoes SPREAD<3>.
u8 every_third_bit(u32 code) {
    code &= 0x249249;
    code = (code | code >> 2) & 0x0C30C3;
    code = (code | code >> 4) & 0x00F00F;
    return code | code >> 8;
}

// The builtin is a call on processors that may lack the instruction.
u32 count_bits(u32 bits) {
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

// Each cell has a bit, in the order of the tags. A filled cell's number is the count of those before it.
template <int COLUMNS, class T>
Size merge_lattice_of(Grid<const T> values, const double* weights, double* distinct, double* sums, i64* numbers) {
    const Cube<COLUMNS> cube(values);
    T levels[COLUMNS][256];
    for (auto& column : levels) std::fill_n(column, 256, std::numeric_limits<T>::quiet_NaN());
    for (Size i = 0; i < values.rows; ++i) {
        u32 cell = 0;
        for (int a = 0; a < COLUMNS; ++a) {
            const T value = values.data[i * COLUMNS + a];
            const u8 level = cube.level(value, a);
            if (levels[a][level] != value) {
                if (!std::isnan(levels[a][level])) return 0;
                levels[a][level] = value;
            }
            cell |= SPREAD<3>[level] << a;
        }
        numbers[i] = cell;
    }
    std::vector<u32> words((1 << 24) / 32);
    for (Size i = 0; i < values.rows; ++i) words[numbers[i] >> 5] |= 1u << (numbers[i] & 31);

    // A filled word gives way to its place in this far shorter list.
    struct Filled {
        u32 bits, before;
    };
    std::vector<Filled> filled;
    filled.reserve(std::min<Size>(values.rows, words.size()));
    u32 count = 0;
    for (u32 start = 0; start < words.size(); start += 16) {
        u32 any = 0;
        for (u32 at = 0; at < 16; ++at) any |= u32{words[start + at] != 0} << at;
        for (; any; any &= any - 1) {
            const u32 at = start + __builtin_ctz(any);
            filled.push_back({words[at], count});
            for (u32 bits = std::exchange(words[at], filled.size() - 1); bits; bits &= bits - 1, ++count)
                for (int a = 0; a < COLUMNS; ++a)
                    distinct[count * COLUMNS + a] = levels[a][every_third_bit((at * 32 + __builtin_ctz(bits)) >> a)];
        }
    }
    for (Size i = 0; i < values.rows; ++i) {
        const Filled word = filled[words[numbers[i] >> 5]];
        numbers[i] = word.before + count_bits(word.bits & ((1u << (numbers[i] & 31)) - 1));
    }
    std::fill_n(sums, count, 0.0);
    for (Size i = 0; i < values.rows; ++i) sums[numbers[i]] += weights[i];
    return count;
}

}  // namespace

void tag_rows(Grid<const double> values, u64* tags) {
    constexpr decltype(&tag_rows) BY_COLUMNS[] = {tag_rows_by<1>, tag_rows_by<2>, tag_rows_by<3>, tag_rows_by<4>};
    BY_COLUMNS[std::min<Size>(values.columns, 4) - 1](values, tags);
}

Size merge_rows(Grid<const double> values, const double* weights, const u64* tags, double* distinct, double* sums,
                i64* numbers) {
    return (values.columns == 3 ? merge_rows_of<3> : merge_rows_of<0>)(values, weights, tags, distinct, sums, numbers);
}

template <class T>
Size merge_lattice(Grid<const T> values, const double* weights, double* distinct, double* sums, i64* numbers) {
    constexpr decltype(&merge_lattice<T>) BY_COLUMNS[] = {merge_lattice_of<1>, merge_lattice_of<2>,
                                                          merge_lattice_of<3>};
    return BY_COLUMNS[values.columns - 1](values, weights, distinct, sums, numbers);
}

template Size merge_lattice(Grid<const float>, const double*, double*, double*, i64*);
template Size merge_lattice(Grid<const double>, const double*, double*, double*, i64*);

}  // namespace quantize
