// An array on the heap, in a library that has no operator new.
#pragma once

#include <cstdlib>
#include <memory>

namespace shim {

struct Free {
    void operator()(void* memory) const { std::free(memory); }
};

template <typename Item>
using Array = std::unique_ptr<Item[], Free>;

// Full of zeros, and null only if there is no memory left.
template <typename Item>
Array<Item> array_of(std::size_t items) {
    return Array<Item>(
        static_cast<Item*>(std::calloc(items + 1, sizeof(Item))));  // NOLINT: a handle may be a pointer
}

}  // namespace shim
