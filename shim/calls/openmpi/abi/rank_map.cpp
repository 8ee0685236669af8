#include "openmpi/abi/rank_map.hpp"

#include <malloc.h>

namespace shim {

RankMap* rank_map_of(MPI_Win window, int ranks) {
    constexpr std::size_t largest_entry = 4096;
    Module* const module = end_of(window)->module;
    const std::size_t bytes = malloc_usable_size(module);
    for (std::size_t offset = sizeof(Module); offset + sizeof(RankMap) <= bytes; offset += alignof(RankMap)) {
        auto* const map = reinterpret_cast<RankMap*>(reinterpret_cast<char*>(module) + offset);
        if (map->freed[0] == MPI_COMM_NULL && map->freed[1] == MPI_COMM_NULL) {
            const bool fits = 0 <= map->own_node && map->own_node < map->nodes && map->nodes <= ranks &&
                              sizeof(NodeEntry) <= map->entry_size && map->entry_size <= largest_entry;
            return fits ? map : nullptr;
        }
    }
    return nullptr;
}

}  // namespace shim
