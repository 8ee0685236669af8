// What librmaguard.so knows of opal_shmem_ds_t, by which OPAL describes a segment.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <cstring>
#include <string_view>

namespace shim {

// Open MPI 3.1 to 5.0 begin it like this. Under another layout the answer is none of Open MPI's names, and
// so no mend acts on it.
struct SegmentDescriptor {
    pid_t creator;
    std::uint8_t flags;
    int identifier;
    std::size_t size;
    void* base;
    char name[256];
};

inline std::string_view name_of_segment(const void* descriptor) {
    const char* name = static_cast<const SegmentDescriptor*>(descriptor)->name;
    return {name, strnlen(name, sizeof SegmentDescriptor::name)};
}

}  // namespace shim
