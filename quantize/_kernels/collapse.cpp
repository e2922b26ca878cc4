#include "collapse.hpp"

namespace quantize {
namespace {

constexpr Size AHEAD = 24;  // rows fetched before their use

// A byte's bits, each followed by three zeros.
constexpr std::array<u32, 256> SPREAD = [] {
    std::array<u32, 256> table{};
    for (u32 byte = 0; byte < 256; ++byte)
        for (int bit = 0; bit < 8; ++bit) table[byte] |= (byte >> bit & 1) << 4 * bit;
    return table;
}();

template <int LEADING>
void tag_rows_by(Grid<const double> values, u64* tags) {
    double low[LEADING], high[LEADING], span = 0;
    for (int a = 0; a < LEADING; ++a) low[a] = high[a] = values[0][a];
    for (Size i = 0; i < values.rows; ++i)
        for (int a = 0; a < LEADING; ++a)
            low[a] = std::min(low[a], values[i][a]), high[a] = std::max(high[a], values[i][a]);
    for (int a = 0; a < LEADING; ++a) span = std::max(span, high[a] - low[a]);
    if (span == 0) span = 1;
    for (Size i = 0; i < values.rows; ++i) {
        u64 key = 0;
        for (int a = 0; a < LEADING; ++a) {
            const double level = (values[i][a] - low[a]) / span * 255;
            key |= SPREAD[level < 255 && level >= 0 ? static_cast<int>(level) : 255] << a;
        }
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

}  // namespace

void tag_rows(Grid<const double> values, u64* tags) {
    constexpr decltype(&tag_rows) BY_COLUMNS[] = {tag_rows_by<1>, tag_rows_by<2>, tag_rows_by<3>, tag_rows_by<4>};
    BY_COLUMNS[std::min<Size>(values.columns, 4) - 1](values, tags);
}

Size merge_rows(Grid<const double> values, const double* weights, const u64* tags, double* distinct, double* sums,
                i64* numbers) {
    return (values.columns == 3 ? merge_rows_of<3> : merge_rows_of<0>)(values, weights, tags, distinct, sums, numbers);
}

}  // namespace quantize
