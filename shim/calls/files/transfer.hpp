// Any read or write of a file, and the ways in which a mend can get at its outcome.
#pragma once

#include "core/mend.hpp"
#include "files/handles.hpp"
#include "files/runs.hpp"

namespace shim {

// A collective call with the shared pointer is an ordered one.
enum class Pointer : char { explicit_offset, individual, shared };
enum class Manner : char { independent, nonblocking, collective, split, nonblocking_collective };

struct FileTransfer {
    bool writes;
    Pointer pointer;
    Manner manner;
    bool is_large;
    Handle& file;
    MPI_Offset offset;
    void* buffer;
    MPI_Count count;
    MPI_Datatype type;
    MPI_Status* status;  // null if the program wants none, or gets it later
    MPI_Request* request;

    int start() const;

    bool is_blocking() const { return manner == Manner::independent || manner == Manner::collective; }
    bool is_collective() const { return manner >= Manner::collective; }
    bool may_give_a_status() const { return status != nullptr || !is_blocking(); }

    // A mend leaves it to the library to refuse arguments that are wrong.
    bool is_valid() const {
        return count >= 0 && offset >= 0 && type != MPI_DATATYPE_NULL && type != MPI_Datatype{};
    }
    MPI_Count bytes() const { return count * size_of(type); }

    // Where it begins, unless it uses the shared pointer.
    MPI_Offset first_etype() const;
};

void add_arguments(FirstCall& first, const FileTransfer& transfer);

MPI_Count bytes_in(const MPI_Status& status);
void set_bytes(MPI_Status& status, MPI_Count bytes);

// Ends a split call, as the program's own call does.
int end_split(const FileTransfer& transfer);

// What a mend does to the outcome of a transfer. It lives on the heap, if the call is still going on.
struct Sequel {
    void (*run)(void* state, MPI_Status& status);
    void* state;
};

// Completes the transfer, runs the sequel, and keeps the status for the call that asks for it. Only MPICH's
// nonblocking collectives need other ranks to complete, and there the sequel runs when the request does.
int carry_out(const FileTransfer& transfer, Rest<FileTransfer> rest, Sequel sequel);

template <typename After>
int carry_out_and_then(const FileTransfer& transfer, Rest<FileTransfer> rest, After after) {
    void* const memory = std::malloc(sizeof after);
    if (memory == nullptr) {
        return transfer.file.raise(MPI_ERR_NO_MEM);
    }
    const auto run = [](void* state, MPI_Status& status) {
        (*static_cast<After*>(state))(status);
        static_cast<After*>(state)->~After();
        std::free(state);
    };
    return carry_out(transfer, rest, {run, new (memory) After(std::move(after))});
}

// Makes a blocking, independent call in its place.
int carry_out_alone(const FileTransfer& transfer, Rest<FileTransfer> rest);

}  // namespace shim
