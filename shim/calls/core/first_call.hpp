// The words for the first call that meets a defect: which call it is, and where the program made it.
#pragma once

#include "core/library.hpp"
#include "runtime/exposure.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

// The PMPI_ name of the last hook through which this thread has entered a mend.
inline PER_THREAD const char* last_hook = nullptr;

// Reads both from the stack.
void describe_current_call(FirstCall& first);

// Each adds to what describe_current_call has said.
void add_type(FirstCall& first, MPI_Datatype type);
void add_reduction(FirstCall& first, MPI_Op op, MPI_Datatype type);

// A family overloads this for the calls whose arguments tell more.
template <typename Call>
void add_arguments(FirstCall& /*first*/, const Call& /*call*/) {}

}  // namespace shim
