#include <algorithm>

#include "datatypes.hpp"

namespace harness {
namespace {

constexpr Offset most_elements = 1 << 18;

void limit(Offset number, Offset most) {
    demand(-most <= number && number <= most, "a datatype has too many elements, or is too large");
}

// Its bounds are the least and the greatest of its copies'.
void add_copies(TypeMap& map, const TypeMap& inner, Offset start, Offset copies) {
    for (Offset copy = 0; copy < copies; ++copy, start += inner.extent) {
        limit(start, 1 << 24);
        limit(map.size() + inner.size(), most_elements);
        const Offset lower = start + inner.lower;
        const bool is_first = map.places.empty();
        const Offset upper =
            std::max(lower + inner.extent, is_first ? lower + inner.extent : map.lower + map.extent);
        map.lower = is_first ? lower : std::min(map.lower, lower);
        map.extent = upper - map.lower;
        for (const Offset place : inner.places) {
            map.places.push_back(start + place);
        }
    }
}

template <typename Owns>
TypeMap part_of_array(const TypeMap& inner, const Offsets& sizes, Offset order, Owns owns) {
    Offsets taken{0};
    Offset extent = inner.extent;
    for (std::size_t place = 0; place < sizes.size(); ++place) {
        const std::size_t axis = order == c_order ? place : sizes.size() - 1 - place;
        limit(extent *= sizes[axis], 1 << 22);
        Offsets longer;
        for (const Offset outer : taken) {
            for (Offset index = 0; index < sizes[axis]; ++index) {
                longer.insert(longer.end(), owns(axis, index) ? 1 : 0, outer * sizes[axis] + index);
            }
        }
        taken = std::move(longer);
    }
    TypeMap map{{}, 0, 0};
    for (const Offset index : taken) {
        add_copies(map, inner, index * inner.extent, 1);
    }
    return {std::move(map.places), 0, extent};
}

// Each distribution has its block's length, so the two kinds deal alike. The grid is in C's order.
TypeMap part_of_darray(const TypeMap& inner, const std::vector<Offsets>& given) {
    const Offsets& processes = given[6];
    Offsets own(processes.size());
    Offset rank = given[1][0];
    for (std::size_t axis = own.size(); axis-- > 0; rank /= processes[axis]) {
        own[axis] = rank % processes[axis];
    }
    return part_of_array(inner, given[3], given[7][0], [&](std::size_t axis, Offset index) {
        return index / given[5][axis] % processes[axis] == own[axis];
    });
}

}  // namespace

TypeMap TypeMap::within(const Construction& construction) const {
    const Combiner combiner = construction.combiner;
    const std::vector<Offsets>& given = construction.arguments;
    demand(!places.empty(), "a constructor wraps an empty type");
    TypeMap map{{}, 0, 0};
    switch (combiner) {
        case Combiner::dup:
            return *this;
        case Combiner::resized:
            return {places, given[0][0], given[1][0]};
        case Combiner::contiguous:
            add_copies(map, *this, 0, given[0][0]);
            return map;
        case Combiner::darray:
            return part_of_darray(*this, given);
        case Combiner::subarray:
            return part_of_array(*this, given[1], given[4][0], [&](std::size_t axis, Offset index) {
                return given[3][axis] <= index && index < given[3][axis] + given[2][axis];
            });
        default:
            break;
    }
    const bool is_strided = combiner == Combiner::vector || combiner == Combiner::hvector;
    const bool counts_extents =
        combiner == Combiner::vector || combiner == Combiner::indexed || combiner == Combiner::indexed_block;
    limit(given[0][0], most_elements);
    for (Offset block = 0; block < given[0][0]; ++block) {
        const Offset start = is_strided ? block * given[2][0] : given[2][block];
        limit(start, Offset{1} << 40);
        const bool is_element = combiner == Combiner::structure && given[3][block] == of_element;
        static const TypeMap element;
        add_copies(map, is_element ? element : *this, start * (counts_extents ? extent : 1),
                   given[1][given[1].size() == 1 ? 0 : block]);
    }
    return map;
}

}  // namespace harness
