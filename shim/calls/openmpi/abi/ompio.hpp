// What the mends of files know of ompio, beyond the functions that files/ompio.cpp hooks.
#pragma once

#include <sys/uio.h>

#include "core/library.hpp"

namespace shim {

// The start of ompio_file_t.
struct OmpioFile {
    int descriptor;
    MPI_File handle;
};

// mca_common_ompio_io_array_t
struct OmpioPiece {
    const void* memory;
    std::int64_t place;
    std::int64_t size;
};

struct OmpioPieces {
    const OmpioPiece* first;
    int count;

    const OmpioPiece* begin() const { return first; }
    const OmpioPiece* end() const { return first + count; }
};

// A stretch of ompio_file_t. It is found by the kinds of its components.
struct OmpioWork {
    OmpioPieces pieces;
    const void* components[3];
};

// What lies just before that stretch, up to Open MPI 5.0.
struct OmpioView {
    const iovec* pieces;
    std::uint32_t count;
    Word pointer[4];
    std::int64_t extent;
    std::int64_t size;
    Word types[3];
    std::int64_t etype_size;
};

// Null for a layout that is not this one.
const OmpioView* view_of(const void* file);

// What ompio has asked its storage component to move. `first` is null for a layout that is not this one.
OmpioPieces pieces_under_way(const void* file);

// Where ompio keeps a setting, which it reads anew in each call, or null. A component is unloaded with MPI,
// so the answer cannot be kept.
template <typename Value>
Value* ompio_setting(const char* name) {
    static Next<int(const char*, int*)> find("mca_base_var_find_by_name");
    static Next<int(int, void*, void*, void*)> value_of("mca_base_var_get_value");
    int index = 0;
    Value* storage = nullptr;
    return find.get()(name, &index) == 0 && value_of.get()(index, &storage, nullptr, nullptr) == 0 ? storage
                                                                                                   : nullptr;
}

}  // namespace shim
