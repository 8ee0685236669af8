#include "layout.hpp"

#include <mpi.h>

#include <algorithm>
#include <stdexcept>

namespace harness::files {
namespace {

constexpr Offset most_cells = 1 << 16;
constexpr int largest_parameter = 1 << 16;

// Lays copies of the inner type one after another, and finds their bounds by the standard's rule.
class Tiling {
public:
    explicit Tiling(const Cells& inner) : inner_(inner) {}

    void add(Offset start, Offset copies) {
        for (Offset copy = 0; copy < copies; ++copy) {
            const Offset origin = start + copy * inner_.extent;
            cells_.lower = cells_.places.empty() ? origin + inner_.lower : cells_.lower;
            cells_.extent = origin + inner_.lower + inner_.extent - cells_.lower;
            for (const Offset place : inner_.places) {
                add_element(origin + place);
            }
        }
    }

    void add_element(Offset place) {
        if (cells_.size() >= most_cells) {
            throw std::invalid_argument("a datatype has too many elements");
        }
        cells_.places.push_back(place);
    }

    const Cells& cells() const { return cells_; }
    Cells within(Offset lower, Offset extent) const { return {cells_.places, lower, extent}; }

private:
    const Cells& inner_;
    Cells cells_{{}, 0, 0};
};

Argument integer(Offset value) { return {Argument::integer, {value}}; }
Argument integers(std::vector<Offset> values) { return {Argument::integers, std::move(values)}; }
Argument address(Offset value) { return {Argument::address, {value}}; }
#define CONSTANTS(...) \
    Argument { Argument::constants, {__VA_ARGS__}, #__VA_ARGS__ }

// With `b` of 0, the blocks of the forms that take several lengths have 1, 2 and 0 copies in turn.
Construction listed(const Wrapping& wrapping, const Cells& inner) {
    const auto [constructor, a, b, c] = wrapping;
    const bool is_in_bytes =
        constructor == Constructor::hindexed || constructor == Constructor::hindexed_block;
    const bool has_lengths = constructor == Constructor::indexed || constructor == Constructor::hindexed;
    const Offset unit = is_in_bytes ? 1 : inner.extent;
    Tiling tiling(inner);
    Argument lengths{Argument::integers, {}};
    Argument starts{is_in_bytes ? Argument::addresses : Argument::integers, {}};
    Offset start = c * unit;
    for (int block = 0; block < a; ++block) {
        const int length = b == 0 && has_lengths ? (block + 1) % 3 : b;
        tiling.add(start, length);
        lengths.values.push_back(length);
        starts.values.push_back(start / unit);
        start += length * inner.extent + c * unit;
    }
    return {constructor, {integer(a), has_lengths ? lengths : integer(b), starts}, tiling.cells()};
}

// It begins and ends with the inner type, so its bounds are the same whether or not that type was resized.
Construction structure(const Wrapping& wrapping, const Cells& inner) {
    const auto [constructor, a, b, c] = wrapping;
    Tiling tiling(inner);
    Argument lengths{Argument::integers, {}};
    Argument starts{Argument::addresses, {}};
    for (Offset block = 0, start = c; block < a;
         ++block, start += (b + 1) * inner.extent + Offset{2} * c + 1) {
        if (block > 0) {
            lengths.values.push_back(1);
            starts.values.push_back(start + inner.lower - c - 1);
            tiling.add_element(starts.values.back());
        }
        lengths.values.push_back(b + 1);
        starts.values.push_back(start);
        tiling.add(start, b + 1);
    }
    return {constructor, {integer(std::max(2 * a - 1, 0)), lengths, starts}, tiling.cells()};
}

// `a` rows of `b`, at the end of rows that are `c` longer. An odd `c` adds a row above, in Fortran's order.
Construction subarray(const Wrapping& wrapping, const Cells& inner) {
    const auto [constructor, a, b, c] = wrapping;
    if (a == 0 || b == 0) {
        throw std::invalid_argument("a subarray is empty");
    }
    const int above = c % 2;
    Tiling tiling(inner);
    for (Offset row = above; row < above + a; ++row) {
        tiling.add((row * (b + c) + c) * inner.extent, b);
    }
    const auto in_order = [&](Offset rows, Offset columns) {
        return above != 0 ? integers({columns, rows}) : integers({rows, columns});
    };
    return {constructor,
            {integer(2), in_order(a + above, b + c), in_order(a, b), in_order(above, c),
             above != 0 ? CONSTANTS(MPI_ORDER_FORTRAN) : CONSTANTS(MPI_ORDER_C)},
            tiling.within(0, Offset{a + above} * (b + c) * inner.extent)};
}

// The part of process `c` of four: the `a` rows are halved, and the 2b + 1 columns are dealt `b` at a time.
Construction darray(const Wrapping& wrapping, const Cells& inner) {
    const auto [constructor, a, b, c] = wrapping;
    if (a < 2 || b == 0 || c > 3) {
        throw std::invalid_argument("a distributed array has no such part");
    }
    const int columns = 2 * b + 1;
    const int half = (a + 1) / 2;
    Tiling tiling(inner);
    for (Offset row = c < 2 ? 0 : half; row < (c < 2 ? half : a); ++row) {
        for (int column = 0; column < columns; ++column) {
            tiling.add((row * columns + column) * inner.extent, column / b % 2 == c % 2 ? 1 : 0);
        }
    }
    return {constructor,
            {integer(4), integer(c), integer(2), integers({a, columns}),
             CONSTANTS(MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC), integers({half, b}), integers({2, 2}),
             CONSTANTS(MPI_ORDER_C)},
            tiling.within(0, Offset{a} * columns * inner.extent)};
}

Construction construction_of(const Wrapping& wrapping, const Cells& inner) {
    const auto [constructor, a, b, c] = wrapping;
    Tiling tiling(inner);
    switch (constructor) {
        case Constructor::contiguous:
            tiling.add(0, a);
            return {constructor, {integer(a)}, tiling.cells()};
        case Constructor::vector:
        case Constructor::hvector: {
            const bool is_in_bytes = constructor == Constructor::hvector;
            const Offset stride = b * inner.extent + c * (is_in_bytes ? 1 : inner.extent);
            for (int block = 0; block < a; ++block) {
                tiling.add(block * stride, b);
            }
            return {constructor,
                    {integer(a), integer(b), is_in_bytes ? address(stride) : integer(b + c)},
                    tiling.cells()};
        }
        case Constructor::structure:
            return structure(wrapping, inner);
        case Constructor::subarray:
            return subarray(wrapping, inner);
        case Constructor::darray:
            return darray(wrapping, inner);
        // The bounds are `a` below and `b` above the data. Only with `c` may the lower one be negative.
        case Constructor::resized: {
            const Offset lower =
                c != 0 ? inner.places.front() - a : std::max<Offset>(inner.places.front() - a, 0);
            const Offset extent = inner.places.back() + 1 + b - lower;
            return {constructor, {address(lower), address(extent)}, {inner.places, lower, extent}};
        }
        case Constructor::dup:
            return {constructor, {}, inner};
        default:
            return listed(wrapping, inner);
    }
}

bool is_orderly(const Cells& cells) {
    const std::vector<Offset>& places = cells.places;
    return places.empty() ||
           (std::adjacent_find(places.begin(), places.end(), std::greater_equal<>()) == places.end() &&
            places.front() >= std::max<Offset>(cells.lower, 0) &&
            places.back() < cells.lower + cells.extent && cells.extent <= 16 * most_cells);
}

}  // namespace

std::vector<Construction> constructions_of(const Layout& layout) {
    std::vector<Construction> all;
    for (const Wrapping& wrapping : layout) {
        const Cells inner = all.empty() ? Cells() : all.back().cells;
        const auto [least, most] = std::minmax({wrapping.a, wrapping.b, wrapping.c});
        if (inner.places.empty() || least < 0 || most > largest_parameter) {
            throw std::invalid_argument("a constructor wraps an empty type, or has a number out of range");
        }
        if (!is_orderly(all.emplace_back(construction_of(wrapping, inner)).cells)) {
            throw std::invalid_argument("a datatype's elements do not rise within its bounds");
        }
    }
    return all;
}

Cells cells_of(const Layout& layout) {
    return layout.empty() ? Cells() : constructions_of(layout).back().cells;
}

bool is_portable(const Layout& layout) {
    return std::none_of(layout.begin(), layout.end(), [](const Wrapping& wrapping) {
        const Constructor made = wrapping.constructor;
        return made == Constructor::hvector || made == Constructor::hindexed ||
               made == Constructor::hindexed_block || made == Constructor::structure ||
               made == Constructor::resized;
    });
}

}  // namespace harness::files
