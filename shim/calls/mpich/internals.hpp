// All that the mends know of MPICH beyond mpi.h. It holds from 3.4 to 5.0, and for MVAPICH 4.
#pragma once

#include "core/library.hpp"

namespace shim {

// The tag of the head count on a communicator of the library's own. The mends use lower ones.
inline constexpr int head_count_tag = 32767;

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

// The two high bits of a handle say whether it is built in. The padded pairs are not.
inline bool is_built_in(MPI_Datatype type) { return static_cast<std::uint32_t>(type) >> 31U == 0; }

}  // namespace shim
