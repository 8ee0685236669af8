// All that the mends know of Open MPI beyond mpi.h. It holds from 3.1 to 5.0. Each function checks the layout
// that it assumes, and does nothing if it finds another.
#pragma once

#include "../windows.hpp"

namespace shim {

// Since 5.0 it gives the number of events that it has handled.
int make_progress();

// For a window that the application has not yet renamed.
Component component_serving(MPI_Win window);

bool is_on_one_node(MPI_Comm communicator);

// The one predefined type that a type is made of, or null.
MPI_Datatype element_of(MPI_Datatype type);

// From now on, every reduction of the process treats `type` as it treats `model`. False if nothing changed.
bool reduce_like(MPI_Datatype type, MPI_Datatype model);

// A reduction of our own, on the integer types, that passes for a predefined one. osc/sm, rdma and ucx run it
// at the origin, under the lock that they take for every accumulate. So it is atomic against all others, and
// legal in any epoch.
class OwnReduction {
public:
    using Kernel = void(const void* origin, void* target, const int* count, void* type, void* module);

    constexpr explicit OwnReduction(Kernel* kernel) : kernel_(kernel) {}

    // Null if it cannot be made.
    MPI_Op handle();

private:
    Kernel* kernel_;
    std::atomic<void*> object_{nullptr};
};

}  // namespace shim
