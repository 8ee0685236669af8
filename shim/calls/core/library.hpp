// The MPI under librmaguard-calls.so. This library is preloaded into launchers and shells too, so it links
// to nothing of MPI's, and looks each function and predefined handle up when it first needs it.
#pragma once

#include <mpi.h>

#include <atomic>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "runtime/log.hpp"
#include "runtime/next_definition.hpp"
#include "runtime/switches.hpp"

// REAL(Barrier)(comm) calls the library's own MPI_Barrier, which no profiler sees.
#define REAL(name)                                                        \
    [] {                                                                  \
        static shim::Next<decltype(PMPI_##name)> function("PMPI_" #name); \
        return function.get();                                            \
    }()

// An extension of MPICH's, or null. The standard ABI declares none, and has no PMPIX_ name for those it
// keeps.
#define EXTENSION(name, ...)                                                                   \
    [] {                                                                                       \
        static shim::Next<int(__VA_ARGS__)> function(shim::has_standard_abi ? "MPIX_" #name    \
                                                                            : "PMPIX_" #name); \
        return function.get();                                                                 \
    }()

// The large-count form of a call if `is_large`, a variable in scope, says so.
#if MPI_VERSION >= 4
#define EITHER_WIDTH(name, ...) (is_large ? REAL(name##_c)(__VA_ARGS__) : REAL(name)(__VA_ARGS__))
#else
#define EITHER_WIDTH(name, ...) REAL(name)(__VA_ARGS__)
#endif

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

constexpr int version(int major, int minor = 0, int patch = 0) {
    return major * 10'000 + minor * 100 + patch;
}

// The release that this library is built for. That of a derivative, as MVAPICH, is the MPICH inside it.
#ifdef OPEN_MPI
inline constexpr bool is_open_mpi = true;
inline constexpr int release = version(OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION, OMPI_RELEASE_VERSION);
#else
#ifndef BASE_NUMVERSION
#define BASE_NUMVERSION MPICH_NUMVERSION
#endif
inline constexpr bool is_open_mpi = false;
inline constexpr int release =
    version(BASE_NUMVERSION / 10'000'000, BASE_NUMVERSION / 100'000 % 100, BASE_NUMVERSION / 1000 % 100);
#endif

// Whether the handles are those of MPI 5's standard ABI, which are pointers.
#ifdef MPI_ABI_VERSION
inline constexpr bool has_standard_abi = std::is_pointer_v<MPI_Comm> && !is_open_mpi;
#else
inline constexpr bool has_standard_abi = false;
#endif

#ifdef IS_INTEL_MPI
inline constexpr bool is_intel_mpi = true;
#else
inline constexpr bool is_intel_mpi = false;
#endif

// Whether the family's reduction_hooks.cpp has hooks in this build.
#ifdef OPEN_MPI
#define WATCHES_REDUCTIONS 1
#else
#define WATCHES_REDUCTIONS (BASE_NUMVERSION / 100000 == 400)
#endif

// From `first` up to but not including `fixed`.
struct Releases {
    int first = 0;
    int fixed = version(99'999);

    constexpr bool include(int number) const { return first <= number && number < fixed; }
};

// Whether the family's folder abi/ describes this release.
inline constexpr bool knows_the_insides =
    sizeof(void*) == 8 &&
    (is_open_mpi ? Releases{version(3, 1), version(6, 1)} : Releases{version(3, 4), version(5, 1)})
        .include(release);

// Whether the loaded MPI is the one that this library was built for, with the same binary interface. If there
// is another, it says so, once.
bool is_built_for_this_mpi();

// As in "Open MPI 4.1.4".
ShortText name_of_loaded_mpi();

// Whether MPI_Get_library_version has this text in its answer.
bool library_describes_itself_with(std::string_view text);

// Whether the job is between MPI_Init and MPI_Finalize, and so does not live by sessions alone.
bool has_world();

// Whether the communicator has processes that are not of this one's job.
bool spans_jobs(MPI_Comm communicator);

// The lowest rank in it of a process that is.
int first_of_this_job_in(MPI_Comm communicator);

// For a call that this MPI would get wrong and that nothing can mend: says why on stderr.
void say_refused(std::string_view mend, std::string_view reason);

// Whether two functions belong to one shared object.
bool in_same_object(const void* first, const void* second);

}  // namespace shim
