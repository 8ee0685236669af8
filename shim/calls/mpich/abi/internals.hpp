// All that the mends know of MPICH beyond mpi.h. It holds from 3.4 to 5.0, for MVAPICH 4, and for
// Intel MPI 2021.
#pragma once

#include "core/library.hpp"

namespace shim {

// The duplicate that the library has made for a window, on which it sends no point-to-point message.
// MPI_COMM_NULL for a layout that is not the known one.
MPI_Comm own_communicator_of(MPI_Win window);

// Whether the library has failed to make that duplicate, and has returned the window all the same.
bool lacks_a_communicator(MPI_Win window);

// Whether a control variable is set in the environment, and to one of these values.
bool is_set_to(const char* variable, std::initializer_list<std::string_view> values);

inline bool has_ch4_device() {
    return asked_once([] { return !library_describes_itself_with("ch3:"); });
}

// Whether a type is predefined, and no padded pair. The two high bits of MPICH's own handle say so. In the
// standard ABI a predefined handle is a small number, and any other the address of MPICH's object.
inline bool is_built_in(MPI_Datatype type) {
    if constexpr (has_standard_abi) {
        constexpr Word first_address = 4096;
        const bool is_pair = (Word)type >= (Word)MPI_FLOAT_INT && (Word)type <= (Word)MPI_LONG_DOUBLE_INT;
        return (Word)type < first_address && (!is_pair || type == MPI_2INT);
    }
    return static_cast<std::uint32_t>((Word)type) >> 31U == 0;
}

// Spreads the handles of types over 256 places.
inline std::uint8_t hash_of(MPI_Datatype type) { return (Word)type >> (has_standard_abi ? 4U : 0U); }

}  // namespace shim
