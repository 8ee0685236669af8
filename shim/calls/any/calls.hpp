// The calls and events that the mends of every family can take.
#pragma once

#include <sys/types.h>

#include "core/head_count.hpp"
#include "core/mend.hpp"
#include "core/standing_aside.hpp"

namespace shim {

// MPI is about to start, and has not yet read its settings.
struct Starting {};

// MPI_Init, MPI_Init_thread or MPI_Session_init has succeeded.
struct Started {
    bool is_session;
};

struct AnyRead;

// Under MPICH the head count reads along on the launcher's socket, until the library's first fence.
inline std::atomic<int> overheard_descriptor{INT_MIN};
ssize_t overhear(const AnyRead& call);

// libc's read, from any code of the process and on any descriptor.
struct AnyRead {
    ssize_t (*next)(int, void*, std::size_t);
    int descriptor;
    void* bytes;
    std::size_t size;

    ssize_t start() const {
        if constexpr (!is_open_mpi) {
            if (descriptor == overheard_descriptor.load(std::memory_order_relaxed)) {
                return overhear(*this);
            }
        }
        return next(descriptor, bytes, size);
    }
};

// A call that makes a window. `base` is the memory, or where its address goes if the library allocates it.
struct Creation {
    int flavor;
    bool is_large;
    void* base;
    MPI_Aint size;
    MPI_Aint unit;
    MPI_Info info;
    MPI_Comm communicator;
    MPI_Win* window;

    Creation(int flavor, bool is_large, void* base, MPI_Aint size, MPI_Aint unit, MPI_Info info,
             MPI_Comm communicator, MPI_Win* window)
        : flavor(flavor),
          is_large(is_large),
          base(base),
          size(size),
          unit(unit),
          info(info),
          communicator(communicator),
          window(window) {}

    Creation(int flavor, bool is_large, MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm communicator,
             void* base, MPI_Win* window)
        : Creation(flavor, is_large, base, size, unit, info, communicator, window) {}

    Creation(MPI_Info info, MPI_Comm communicator, MPI_Win* window)
        : Creation(MPI_WIN_FLAVOR_DYNAMIC, false, nullptr, 0, 1, info, communicator, window) {}

    bool allocates() const { return flavor == MPI_WIN_FLAVOR_ALLOCATE || flavor == MPI_WIN_FLAVOR_SHARED; }

    int start() const;

    // Takes back the window that every rank has just made, and gives the code to return.
    int take_back(int code) const {
        REAL(Win_free)(window);
        REAL(Comm_call_errhandler)(communicator, code);
        return code;
    }
};

// Each family defines these.

// Comes before MPI starts, once own_mark is set.
void prepare_to_start(bool is_session);

// Comes before any mend hears that MPI has started.
void prepare_for_mends();

// For a window that is there to stay.
void adopt_window(const Creation& creation);

}  // namespace shim
