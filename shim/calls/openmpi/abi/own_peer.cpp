#include "openmpi/abi/own_peer.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/standing_aside.hpp"
#include "openmpi/abi/layouts.hpp"

namespace shim {
namespace {

bool is_mapped(const void* address) {
    const Word page = reinterpret_cast<Word>(address) & ~static_cast<Word>(getpagesize() - 1);
    unsigned char is_resident = 0;
    return mincore(reinterpret_cast<void*>(page), 1, &is_resident) == 0;  // NOLINT(performance-no-int-to-ptr)
}

// `word` may be any number. A build for debugging has a mark before an object's class.
PeerEnd* as_peer(void* word) {
    if (reinterpret_cast<Word>(word) % alignof(std::max_align_t) != 0 || !is_mapped(word)) {
        return nullptr;
    }
    const Class* const type = static_cast<Class**>(word)[known::object_header > 2 * sizeof(void*) ? 1 : 0];
    if (!is_in_a_library(type) || !is_in_a_library(type->name) ||
        std::string_view(type->name) != "ompi_osc_rdma_peer_extended_t") {
        return nullptr;
    }
    return reinterpret_cast<PeerEnd*>(static_cast<char*>(word) + type->size) - 1;
}

const Parts* parts_of(MPI_Win window) {
    const WindowEnd& end = *end_of(window);
    const auto size = static_cast<std::size_t>(*attribute_of<MPI_Aint*>(window, MPI_WIN_SIZE));
    const int unit = *attribute_of<int*>(window, MPI_WIN_DISP_UNIT);
    const char* const module = reinterpret_cast<const char*>(end.module);
    const std::size_t bytes = malloc_usable_size(end.module);
    for (std::size_t offset = sizeof(Module); offset + sizeof(Parts) <= bytes; offset += alignof(Parts)) {
        const auto* const parts = reinterpret_cast<const Parts*>(module + offset);
        if (parts->flavor == end.flavor && parts->size == size && parts->unit == unit) {
            return parts;
        }
    }
    return nullptr;
}

}  // namespace

Unit common_unit_of(MPI_Win window) {
    if (end_of(window)->flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        return 1;
    }
    const Parts* const parts = parts_of(window);
    return parts != nullptr && parts->has_same_unit ? parts->unit : 0;
}

PeerEnd* own_peer_of(MPI_Win window) {
    const Parts* const parts = parts_of(window);
    if (parts != nullptr && parts->has_same_unit) {
        return nullptr;
    }
    PeerEnd* const peer =
        parts != nullptr ? as_peer(parts->following[release < version(4, 1) ? 1 : 2]) : nullptr;
    if (peer == nullptr) {
        say_standing_aside("set-own-unit, since the layout of osc/rdma's windows is not the known one");
    }
    const Word base = reinterpret_cast<Word>(attribute_of<void*>(window, MPI_WIN_BASE));
    return peer != nullptr && peer->base == base ? peer : nullptr;
}

}  // namespace shim
