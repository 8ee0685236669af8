// The mends that wrap the calls of any MPI, one file each. hooks.cpp shows where each one acts.
#pragma once

#include "windows.hpp"

namespace shim {

// Takes back a window that every rank of the communicator has just made, and gives the code to return.
inline int refuse_window(MPI_Comm communicator, MPI_Win* window) {
    REAL(Win_free)(window);
    REAL(Comm_call_errhandler)(communicator, MPI_ERR_NO_MEM);
    return MPI_ERR_NO_MEM;
}

// reserve_pages.cpp: gives the code to return for a window that has just been allocated.
bool wants_reserved_pages();
int reserve_pages(MPI_Aint size, MPI_Comm communicator, void* base_pointer, MPI_Win* window);

// complete_at_once.cpp. `code` is that of the same transfer, made without a request.
bool wants_completion_at_once();
bool goes_in_pieces(int rank, MPI_Datatype origin, MPI_Datatype target);
int complete_at_once(int code, int rank, MPI_Win window, MPI_Request* request);

// keep_session.cpp
bool wants_session_kept();
void keep_session();

// roll_call.cpp
bool wants_roll_call();
int answer_roll_call(int code_of_init);

// Each family's folder defines these. One of the first lives around each call that makes a window.
class Creation {
public:
    Creation(MPI_Comm communicator, MPI_Info info, int flavor);
    Creation(const Creation&) = delete;
    Creation& operator=(const Creation&) = delete;
    ~Creation();

    MPI_Info info() const { return info_; }

    // The code that the call should have returned.
    int outcome(int code, MPI_Win* window) const;

    // For a window that is there to stay.
    void describe(MPI_Win window, WindowFacts& facts) const;

private:
    MPI_Comm communicator_;
    MPI_Info info_;
    MPI_Info users_info_;
    int flavor_;
};

void prepare_to_free(const WindowFacts& facts);
void release(const WindowFacts& of_freed_window);

}  // namespace shim
