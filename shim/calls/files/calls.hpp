// The MPI calls on files that a mend can take, and what a back end shows of its work on the way.
#pragma once

#include <sys/uio.h>

#include "files/current_call.hpp"
#include "files/transfer.hpp"

namespace shim {

struct FileOpening {
    MPI_Comm communicator;
    const char* path;
    int mode;
    MPI_Info info;
    MPI_File* handle;

    int start() const;
};

// What the hooks of a back end learn in an open.
struct Opened {
    MPI_Comm communicator;
    MPI_Comm duplicate;
    const void* ompios;
    const void* romios;
    const char* given_path;
    const char* path;  // as ompio has got it
    bool has_opened_others;
    bool has_found_data;  // as it looked for the end, to append
};

struct OmpioOpening {
    MPI_Comm communicator;
    const char* path;
};

struct FileRemoval {
    const char* path;
    MPI_Info info;

    int start() const { return REAL(File_delete)(path, info); }
};

struct ViewChange {
    File& file;
    MPI_Offset displacement;
    MPI_Datatype etype;
    MPI_Datatype filetype;
    const char* representation;
    MPI_Info info;

    int start() const;
};

struct ViewQuery {
    File& file;
    MPI_Offset* displacement;
    MPI_Datatype* etype;
    MPI_Datatype* filetype;
    char* representation;

    int start() const {
        return REAL(File_get_view)(file.handle, displacement, etype, filetype, representation);
    }
};

struct OffsetQuery {
    File& file;
    MPI_Offset offset;
    MPI_Offset* place;

    int start() const { return REAL(File_get_byte_offset)(file.handle, offset, place); }
};

// The library is about to get them.
struct HintsChanged {
    const File& file;
    MPI_Info hints;
};

struct Seek {
    File& file;
    bool is_shared;
    MPI_Offset offset;
    int whence;

    int start() const {
        return (is_shared ? REAL(File_seek_shared) : REAL(File_seek))(file.handle, offset, whence);
    }
};

struct Preallocation {
    File& file;
    MPI_Offset size;

    int start() const { return REAL(File_preallocate)(file.handle, size); }
};

struct FileSync {
    File& file;

    int start() const;
};

// Once the rest of the list has had it, the handle is gone, and so is each mend's state for the file.
struct FileClosing {
    File& file;
    MPI_File* handle;

    int start() const;
};

// ompio has sorted the pieces of the file that the ranks of a collective call want, or those of them that
// fall to one aggregator. There is at least one.
struct SortedPieces {
    const iovec* pieces;
    int count;
    const int* order;

    Span operator[](int place) const {
        const auto first = reinterpret_cast<std::int64_t>(pieces[order[place]].iov_base);
        return {first, first + static_cast<std::int64_t>(pieces[order[place]].iov_len)};
    }
};

// ompio has moved this rank's own data, and has not yet raised any error.
struct OwnDataMoved {};

// One of the reads and writes by which the first rank of ompio preallocates.
struct InnerCopy {
    Step step;
    int (*next)(Word, Word, Word, Word, Word);
    Word words[5];

    int start() const { return next(words[0], words[1], words[2], words[3], words[4]); }
};

// ROMIO calls these four by their PMPI_ names. A C program does not, and so meets no hook.
struct InnerReduction {
    const void* source;
    void* result;
    int count;
    MPI_Datatype type;
    MPI_Op operation;
    MPI_Comm communicator;

    int start() const;

    // ROMIO agrees so on an error and on its rounds. The file of a shared pointer has a single rank.
    bool is_a_maximum_of_the_file() const;
};

// In each round of a collective call the ranks first tell each other how much they will send.
struct InnerExchange {
    const void* source;
    int count;
    MPI_Datatype type;
    void* result;
    int result_count;
    MPI_Datatype result_type;
    MPI_Comm communicator;

    int start() const {
        ++current_call.exchanges;
        return REAL(Alltoall)(source, count, type, result, result_count, result_type, communicator);
    }
};

// Before a collective call the ranks gather where each one's range begins, and then where it ends.
struct InnerGathering {
    const void* source;
    int count;
    MPI_Datatype type;
    void* result;
    int result_count;
    MPI_Datatype result_type;
    MPI_Comm communicator;

    int start() const {
        return REAL(Allgather)(source, count, type, result, result_count, result_type, communicator);
    }
};

struct InnerBroadcast {
    void* buffer;
    int count;
    MPI_Datatype type;
    int root;
    MPI_Comm communicator;

    int start() const { return REAL(Bcast)(buffer, count, type, root, communicator); }
};

}  // namespace shim
