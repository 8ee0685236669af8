// The MPI call on a file that this thread is in, and what has failed underneath it.
#pragma once

#include "files/ledger.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

enum class Step {
    none,
    open,
    view,
    read,
    independent_write,
    nonblocking_write,
    collective_write,
    split_write,
    sync,
    close
};

// It points to nothing on the stack, since an error handler may leave the call by an exception.
struct CurrentCall {
    Step step;
    MPI_File handle;
    OpenFile* known_file;
    const void* buffer;
    Loss failure;

    // Whether ompio is writing this rank's own data, and not that which it has gathered.
    bool is_on_own_data;
    bool has_failed_on_own_data;
    bool has_met_own_data;

    // Whether ROMIO has counted the rounds in which its aggregators exchange the data of a collective call.
    bool has_counted_rounds;

    // In a read.
    bool has_shared_offset;
    MPI_Offset shared_offset;

    // In an open, and the last also in a change of view.
    MPI_Comm communicator;
    MPI_Comm duplicate;
    bool has_met_romio;
    int aggregators;

    bool is_collective_write() const { return step == Step::collective_write || step == Step::split_write; }

    // A call that meets no trouble never asks.
    OpenFile* file() {
        if (known_file == nullptr && step != Step::none) {
            known_file = open_file_of(handle);
        }
        return known_file;
    }
};

inline PER_THREAD CurrentCall current_call;

inline bool is_in_a_call() { return current_call.step != Step::none; }

inline void begin_call(Step step, MPI_File handle, const void* buffer = nullptr) {
    current_call = {};
    current_call.step = step;
    current_call.handle = handle;
    current_call.buffer = buffer;
}

// A failure under a call that succeeds goes into the ledger. `status` is null if the program has none.
void record_failure_of_call(MPI_Status* status);

inline int end_call(int code, MPI_Status* status = nullptr) {
    if (current_call.failure && code == MPI_SUCCESS) {
        record_failure_of_call(status);
    }
    current_call.step = Step::none;
    return code;
}

// Whether the status of the current call has a count that is too low, where its code has no error.
inline bool shows_failure_in(const MPI_Status* status) {
    return status != nullptr && current_call.has_failed_on_own_data && knows_the_insides;
}

// Whose system call one is. What the program does to the same file through its own descriptors has no owner.
struct Owner {
    OpenFile* file;
    bool is_current_call;  // or else a request that is making progress

    explicit Owner(int descriptor);

    void note_failure(const char* call, int error, const Span& lost) const;
    void note_success(const Span& written, const void* source) const;
};

// Whether any system call of this thread can have an owner. Under Open MPI a request uses only aio_write.
inline bool is_watching() {
    return is_in_a_call() || (!is_open_mpi && known_descriptors.load(std::memory_order_relaxed) != 0);
}

Loss loss_in(const OpenFile& file, const char* call, int error, const Span& lost);

}  // namespace shim
