// The MPI under librmaguard-calls.so. This library is preloaded into launchers and shells too, so it links
// to nothing of MPI's, and looks each function and predefined handle up when it first needs it.
#pragma once

#include <mpi.h>

#include <atomic>
#include <cstdint>
#include <string_view>

#include "../next_definition.hpp"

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

#ifdef OPEN_MPI
inline constexpr bool built_for_open_mpi = true;
#else
inline constexpr bool built_for_open_mpi = false;
#endif

using Word = std::uintptr_t;

// Whether the loaded MPI is the one that this library was built for. If not, it says so, once.
bool is_built_for_this_mpi();

// A mend that adds communication would hang a job in which some rank lacks it. `rmaguard run` and
// `rmaguard env` declare that none does.
bool whole_job_is_guarded();

// Whether two functions belong to one shared object.
bool in_same_object(const void* first, const void* second);

}  // namespace shim
