#pragma once

#include <malloc.h>
#include <mpi.h>

#include <string>
#include <string_view>

#include "../facts.hpp"

namespace harness {

// "romio" or "ompio". No call says which. Open MPI's handle points to an allocation that holds a copy of the
// chosen component's description, with its name.
inline std::string back_end_of([[maybe_unused]] MPI_File file) {
#ifdef OPEN_MPI
    const std::string_view object(reinterpret_cast<const char*>(file), malloc_usable_size(file));
    return object.find("romio") < object.find("ompio") ? "romio" : "ompio";
#else
    return "romio";
#endif
}

inline void note_back_end_of(MPI_File file) {
    const std::string back_end = back_end_of(file);
    note("io=" + back_end, {{"io", back_end}});
}

}  // namespace harness
