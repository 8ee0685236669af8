// Finds out whether every rank has the collective mends, without help from a rank that has no guard.
#pragma once

#include "core/library.hpp"

namespace shim {

// Whether every rank of the communicator has the same collective mends on. All that have them get one answer.
//
// Under Open MPI the ranks have counted heads in MPI_Init, so this is local and takes any communicator. Under
// MPICH it is collective. Call it straight after the call that has made a window, on the
// duplicate that the library keeps for it, where no receive of the application can meet a message of ours.
bool all_are_guarded(MPI_Comm communicator);

// The rest is for the families' definitions of that.

// Stands for the collective mends that are on, and is 0 if none is. It is set before MPI starts.
inline std::uint64_t collective_mends = 0;

// Collective, and ends within seconds whoever stays away. After a count that has failed, all later ones do.
bool count_heads(MPI_Comm communicator, int tag);

}  // namespace shim
