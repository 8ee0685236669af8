// Any read or write of a file, and the ways in which a mend can get at its count.
#pragma once

#include "core/datatypes.hpp"
#include "files/file.hpp"

namespace shim {

struct FileTransfer {
    bool writes;
    Pointer pointer;
    Manner manner;
    bool is_large;
    File& file;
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
    bool is_valid() const { return count >= 0 && offset >= 0 && is_a_type(type); }
    MPI_Count bytes() const { return count * size_of(type); }

    bool may_gather() const {
        return manner == Manner::collective && file.back_end == BackEnd::ompio && file.ranks > 1;
    }

    // Whether ompio has gathered the data, which is the same on every rank. Only a failure of the storage can
    // be one rank's alone after the ranks have met. Any other error has kept this rank from meeting them.
    bool has_gathered(int code) const;

    // For a call whose data the library has already moved, in whatever way the program will get the count.
    int set_count(MPI_Count bytes) const;
};

// The library has returned from a transfer under which some system call has failed, or has fallen short.
struct Aftermath {
    const FileTransfer& call;
    int code;

    int start() const { return code; }
};

// The call that ends a split one. Only its way, its buffer and its status are set.
struct SplitEnd {
    const FileTransfer& call;

    int start() const;
};

inline void add_arguments(FirstCall& first, const FileTransfer& call) { add_type(first, call.type); }

MPI_Count bytes_in(const MPI_Status& status);
void set_bytes(MPI_Status& status, MPI_Count bytes);

// Makes a blocking, independent call in place of a nonblocking or split one.
int carry_out_alone(const FileTransfer& call, Rest<FileTransfer> rest);

}  // namespace shim
