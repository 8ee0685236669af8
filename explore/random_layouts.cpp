#include "random_layouts.hpp"

#include <algorithm>

namespace explore {
namespace {

// `unit` is the inner type's extent, in what this constructor counts.
Wrapping any_wrapping(Random& random, Constructor constructor, const Layout& inner, int unit) {
    const int few = random.between(1, 3);
    const int gap = random.between(0, 2);
    const int past_a_block = few * unit + gap;
    switch (constructor) {
        case Constructor::contiguous:
        case Constructor::displaced:
            return {constructor, few};
        case Constructor::vector:
        case Constructor::hvector:
            return {constructor, random.between(1, 3), few, random.one_in(4) ? -past_a_block : past_a_block};
        case Constructor::indexed:
        case Constructor::gapped:
        case Constructor::hindexed:
        case Constructor::paired:
            return random.one_in(2) ? Wrapping{constructor, gap, few, gap + unit + random.between(0, 1)}
                                    : Wrapping{constructor, past_a_block, few, 0};
        case Constructor::blocked:
            return random.one_in(2) ? Wrapping{constructor, gap, few, past_a_block + gap}
                                    : Wrapping{constructor, past_a_block, few, 0};
        case Constructor::resized: {
            const std::vector<int> places = inner.places();
            const auto [first, last] = std::minmax_element(places.begin(), places.end());
            return {constructor, random.between(-2, 2), *last - *first + 1 + gap};
        }
        case Constructor::subarray:
        case Constructor::transposed:
            return {constructor, random.between(1, 2), gap, gap + few};
        case Constructor::darray:
            return {constructor, few, gap % 2};
        default:
            return {constructor};
    }
}

}  // namespace

Layout any_derived_type(Random& random, const std::vector<int>& constructors) {
    Layout layout;
    for (int depth = random.between(1, 3); depth > 0; --depth) {
        const auto constructor = static_cast<Constructor>(random.pick(constructors));
        const int unit = constructor >= Constructor::hvector ? layout.extent() : 1;
        if (layout.wrappings.push_back(any_wrapping(random, constructor, layout, unit));
            layout.wrappings.back().c < 0) {
            // A negative stride leads to places before the buffer.
            const std::vector<int> places = layout.places();
            layout.wrappings.push_back(
                {Constructor::displaced, std::max(0, -*std::min_element(places.begin(), places.end()))});
        }
    }
    return layout;
}

}  // namespace explore
