// The MPI under librmaguard-calls.so. This library is preloaded into launchers and shells too, so it links
// to nothing of MPI's, and looks each function and predefined handle up when it first needs it.
#pragma once

#include <mpi.h>

#include <atomic>
#include <cstdint>
#include <string_view>

#include "../log.hpp"
#include "../next_definition.hpp"
#include "../switches.hpp"

// REAL(Barrier)(comm) calls the library's own MPI_Barrier, which no profiler sees.
#define REAL(name)                                                        \
    [] {                                                                  \
        static shim::Next<decltype(PMPI_##name)> function("PMPI_" #name); \
        return function.get();                                            \
    }()

#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global)                               \
    [] {                                                                   \
        static std::atomic<void*> address{nullptr};                        \
        if (address.load(std::memory_order_relaxed) == nullptr) {          \
            address = shim::find_first_definition(#global);                \
        }                                                                  \
        return static_cast<type>(address.load(std::memory_order_relaxed)); \
    }()
#endif

namespace shim {

using Word = std::uintptr_t;

template <const std::string_view& mend>
bool needs() {
    return asked_once([] { return is_needed(mend); });
}

// Whether the job is between MPI_Init and MPI_Finalize, and so does not live by sessions alone.
bool has_world();

inline bool is_derived(MPI_Datatype type) {
    int combiner = MPI_COMBINER_NAMED;
#if MPI_VERSION >= 4
    MPI_Count unused = 0;  // The other form refuses a type that was made with large counts.
    REAL(Type_get_envelope_c)(type, &unused, &unused, &unused, &unused, &combiner);
#else
    int unused = 0;
    REAL(Type_get_envelope)(type, &unused, &unused, &unused, &combiner);
#endif
    return combiner != MPI_COMBINER_NAMED;
}

// For a call that this MPI would get wrong and that nothing can mend: says why, and raises MPI_ERR_TYPE.
int refuse_call(std::string_view mend, std::string_view reason, MPI_Win window);

// Whether the loaded MPI is the one that this library was built for. If not, it says so, once.
bool is_built_for_this_mpi();

// A mend that adds communication would hang a job in which some rank lacks it. `rmaguard run` and
// `rmaguard env` declare that none does.
bool whole_job_is_guarded();

// Whether two functions belong to one shared object.
bool in_same_object(const void* first, const void* second);

}  // namespace shim
