#include "layout.hpp"

#include <algorithm>

namespace harness::files {
namespace {

constexpr Offset most_cells = 1 << 16;
constexpr int largest_parameter = 1 << 16;

// With `b` of 0, the blocks of the forms that take several lengths have 1, 2 and 0 copies in turn.
Construction listed(const Wrapping& wrapping, const TypeMap& inner) {
    const auto [combiner, a, b, c] = wrapping;
    const bool has_lengths = combiner == Combiner::indexed || combiner == Combiner::hindexed;
    const Offset unit =
        combiner == Combiner::hindexed || combiner == Combiner::hindexed_block ? inner.extent : 1;
    Offsets lengths;
    Offsets starts;
    for (Offset block = 0, start = c; block < a; ++block, start += lengths.back() * unit + c) {
        lengths.push_back(b == 0 && has_lengths ? (block + 1) % 3 : b);
        starts.push_back(start);
    }
    return {combiner, {{a}, has_lengths ? lengths : Offsets{b}, starts}};
}

// It begins and ends with the inner type, so its bounds are the same whether or not that type was resized.
Construction structure(const Wrapping& wrapping, const TypeMap& inner) {
    const auto [combiner, a, b, c] = wrapping;
    Construction made{combiner, {{std::max(2 * a - 1, 0)}, {}, {}, {}}};
    const auto add = [&](Offset length, Offset start, Offset member) {
        made.arguments[1].push_back(length), made.arguments[2].push_back(start),
            made.arguments[3].push_back(member);
    };
    for (Offset block = 0, start = c; block < a; ++block, start += (b + 1) * inner.extent + 2L * c + 1) {
        if (block > 0) {
            add(1, start + inner.lower - c - 1, of_element);
        }
        add(b + 1, start, of_inner);
    }
    return made;
}

Construction construction_of(const Wrapping& wrapping, const TypeMap& inner) {
    const auto [combiner, a, b, c] = wrapping;
    switch (combiner) {
        case Combiner::contiguous:
            return {combiner, {{a}}};
        case Combiner::vector:
            return {combiner, {{a}, {b}, {b + c}}};
        case Combiner::hvector:
            return {combiner, {{a}, {b}, {b * inner.extent + c}}};
        case Combiner::structure:
            return structure(wrapping, inner);
        // `a` rows of `b`, at the end of rows that are `c` longer. An odd `c` adds a row above, in Fortran's
        // order.
        case Combiner::subarray:
            demand(a > 0 && b > 0, "a subarray is empty");
            return c % 2 == 0
                       ? Construction{combiner, {{2}, {a, b + c}, {a, b}, {0, c}, {c_order}}}
                       : Construction{combiner, {{2}, {b + c, a + 1}, {b, a}, {c, 1}, {fortran_order}}};
        // The part of process `c` of four: the `a` rows are halved, and the 2b + 1 columns are dealt `b` at a
        // time. From 4 on, `c` gives the same processes in Fortran's order.
        case Combiner::darray:
            demand(a >= 2 && b > 0 && c <= 7, "a distributed array has no such part");
            return {combiner,
                    {{4},
                     {c % 4},
                     {2},
                     {a, 2 * b + 1},
                     {in_blocks, in_turns},
                     {(a + 1) / 2, b},
                     {2, 2},
                     {c < 4 ? c_order : fortran_order}}};
        // The bounds are `a` below and `b` above the data. Only with `c` may the lower one be negative.
        case Combiner::resized: {
            const Offset lower =
                c != 0 ? inner.places.front() - a : std::max<Offset>(inner.places.front() - a, 0);
            return {combiner, {{lower}, {inner.places.back() + 1 + b - lower}}};
        }
        case Combiner::dup:
            return {combiner, {}};
        default:
            return listed(wrapping, inner);
    }
}

bool is_orderly(const TypeMap& map) {
    const Offsets& places = map.places;
    return places.empty() ||
           (std::adjacent_find(places.begin(), places.end(), std::greater_equal<>()) == places.end() &&
            places.front() >= std::max<Offset>(map.lower, 0) && places.back() < map.lower + map.extent &&
            map.extent <= 16 * most_cells);
}

std::pair<Recipe, std::vector<TypeMap>> work_out(const Layout& layout) {
    Recipe recipe;
    std::vector<TypeMap> levels;
    for (const Wrapping& wrapping : layout) {
        const TypeMap inner = levels.empty() ? TypeMap() : levels.back();
        const auto [least, most] = std::minmax({wrapping.a, wrapping.b, wrapping.c});
        demand(!inner.places.empty() && least >= 0 && most <= largest_parameter,
               "a constructor wraps an empty type, or has a number out of range");
        levels.push_back(inner.within(recipe.emplace_back(construction_of(wrapping, inner))));
        demand(levels.back().size() <= most_cells, "a datatype has too many elements");
        demand(is_orderly(levels.back()), "a datatype's elements do not rise within its bounds");
    }
    return {std::move(recipe), std::move(levels)};
}

}  // namespace

Recipe recipe_of(const Layout& layout) { return work_out(layout).first; }
std::vector<TypeMap> levels_of(const Layout& layout) { return work_out(layout).second; }
TypeMap map_of(const Layout& layout) { return layout.empty() ? TypeMap() : levels_of(layout).back(); }

bool is_portable(const Layout& layout) {
    return std::none_of(layout.begin(), layout.end(), [](const Wrapping& wrapping) {
        const Combiner made = wrapping.constructor;
        return made == Combiner::hvector || made == Combiner::hindexed || made == Combiner::hindexed_block ||
               made == Combiner::structure || made == Combiner::resized;
    });
}

}  // namespace harness::files
