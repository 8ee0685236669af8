// What the mends of files know of ompio, beyond the functions that files/ompio.cpp hooks.
#pragma once

#include "core/library.hpp"

namespace shim {

// The start of ompio_file_t.
struct OmpioFile {
    int descriptor;
    MPI_File handle;
};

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
