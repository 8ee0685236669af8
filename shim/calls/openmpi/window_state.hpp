// For a mend that keeps a State for each of its windows. It adds the state, and this removes it.
#pragma once

#include "core/handle_table.hpp"
#include "openmpi/calls.hpp"

namespace shim {

struct Freed {
    MPI_Win window;
};

template <typename State>
struct KeepsForEachWindow : Mend {
    static inline HandleTable<State> states;

    static void note(const Freed& freed) { states.remove(freed.window); }
};

}  // namespace shim
