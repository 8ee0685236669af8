// The mends that wrap MPI calls, one file each. hooks.cpp shows where each one acts.
#pragma once

#include "library.hpp"

namespace shim {

// Takes back a window that every rank of the communicator has just made, and gives the code to return.
inline int refuse_window(MPI_Comm communicator, MPI_Win* window) {
    REAL(Win_free)(window);
    REAL(Comm_call_errhandler)(communicator, MPI_ERR_NO_MEM);
    return MPI_ERR_NO_MEM;
}

// fail_together.cpp: one lives around each call that allocates a window.
class FailTogether {
public:
    static bool is_wanted();

    FailTogether();
    FailTogether(const FailTogether&) = delete;
    FailTogether& operator=(const FailTogether&) = delete;
    ~FailTogether();

    // The code that the call should have returned.
    int outcome(int code, MPI_Comm communicator, MPI_Win* window) const;

    // For the OPAL hooks. The first is for a segment that could not be created.
    using Create = int(void*, const char*, std::size_t);
    static bool create_stand_in(void* descriptor, const char* path, std::size_t size, Create* create);
    static void note_attach(const void* descriptor);
};

// drop_nocheck.cpp
bool wants_nocheck_dropped();
int post_with_check(MPI_Group group, int assertion, MPI_Win window);
int start_with_check(MPI_Group group, int assertion, MPI_Win window);

// test_with_progress.cpp
bool wants_progress_in_test();
int test_with_progress(MPI_Win window, int* done);

// reserve_pages.cpp: gives the code to return for a window that has just been allocated.
bool wants_reserved_pages();
int reserve_pages(MPI_Aint size, MPI_Comm communicator, void* base_pointer, MPI_Win* window);

}  // namespace shim
