#include "openmpi/abi/ompio.hpp"

#include <malloc.h>

#include "openmpi/abi/layouts.hpp"

namespace shim {
namespace {

bool is_at_work(const OmpioWork& work) {
    const auto is_of = [](const void* component, std::string_view type) {
        return is_in_a_library(component) && static_cast<const Component*>(component)->type == type;
    };
    return is_of(work.components[0], "fs") && is_of(work.components[1], "fcoll") &&
           is_of(work.components[2], "fbtl");
}

const OmpioWork* work_of(const void* file) {
    static std::atomic<std::size_t> found_at{0};
    const char* const start = static_cast<const char*>(file);
    if (const std::size_t offset = found_at; offset != 0) {
        return reinterpret_cast<const OmpioWork*>(start + offset);
    }
    const KeepErrno keep_errno;
    const std::size_t bytes = malloc_usable_size(const_cast<void*>(file));
    for (std::size_t offset = sizeof(OmpioView); offset + sizeof(OmpioWork) <= bytes;
         offset += sizeof(Word)) {
        if (const auto* work = reinterpret_cast<const OmpioWork*>(start + offset); is_at_work(*work)) {
            found_at = offset;
            return work;
        }
    }
    return nullptr;
}

}  // namespace

const OmpioView* view_of(const void* file) {
    const OmpioWork* const work = work_of(file);
    return work != nullptr ? reinterpret_cast<const OmpioView*>(work) - 1 : nullptr;
}

OmpioPieces pieces_under_way(const void* file) {
    const OmpioWork* const work = work_of(file);
    return work != nullptr ? work->pieces : OmpioPieces{};
}

}  // namespace shim
