// The MPI calls on files that a mend can take, and those that a back end makes on the way.
#pragma once

#include <sys/uio.h>

#include "core/mend.hpp"
#include "files/current_call.hpp"
#include "files/transfer.hpp"

namespace shim {

// Once it has succeeded, current_call has the file, if that is open for writing.
struct FileOpening {
    MPI_Comm communicator;
    const char* path;
    int mode;
    MPI_Info info;
    MPI_File* handle;

    int start() const;
};

// The program closes a file. A mend can give the close an error to return, once it has raised that.
struct LastUse {
    Handle& file;
    int& owed_code;
};

// MPI_File_set_atomicity has switched it on.
struct AtomicMode {
    Handle& file;
};

// MPI_File_set_size is about to run.
struct Resizing {
    Handle& file;
};

struct FileRemoval {
    const char* path;
    MPI_Info info;

    int start() const { return REAL(File_delete)(path, info); }
};

struct ViewChange : ViewTypes {
    Handle& file;
    MPI_Info info;

    int start() const;

    // Gives the library other types, and frees them. MPI_File_get_view still gives the program's own.
    int replace_with(ViewTypes others, int (*rest)(const ViewChange&)) const;
};

struct ExtentQuery {
    const Handle& file;
    MPI_Datatype type;
    void* extent;
    bool is_large;  // Then the extent is an MPI_Count, and otherwise an MPI_Aint.

    int start() const;
    void answer(MPI_Aint bytes) const;
};

struct Seek {
    MPI_File handle;
    Handle* file;  // null for a handle that is not valid
    bool is_shared;
    MPI_Offset offset;
    int whence;

    int start() const;
};

struct Preallocation {
    MPI_File handle;
    const Handle* file;
    MPI_Offset size;

    int start() const { return REAL(File_preallocate)(handle, size); }
};

// Of a file that is open for writing.
struct FileClosing {
    MPI_File* handle;
    OpenFile& file;

    int start() const { return REAL(File_close)(handle); }
};

struct FileSync {
    OpenFile& file;

    int start() const { return REAL(File_sync)(file.handle); }
};

// Stands for any of a set of calls, whose arguments it leaves with the hook.
struct AnyCall {
    int (*run)(const void* arguments);
    const void* arguments;

    int start() const { return run(arguments); }
};

// current_call says which kind it is.
struct FileWrite : AnyCall {
    MPI_Status* status;  // null if the program has none
};

// A FileTransfer that reads, as the mends have left it.
struct FileRead : AnyCall {
    const FileTransfer& transfer;
};

// ompio has sorted the pieces of the file that the ranks of a collective call want. Each base is an offset.
struct SortedPieces {
    const iovec* pieces;
    int count;
    const int* order;
};

struct SplitWriteEnd : AnyCall {
    OpenFile& file;
};

// ROMIO calls these two by their PMPI_ names. A C program does not, and so meets no hook.
struct InnerReduction {
    const void* source;
    void* result;
    int count;
    MPI_Datatype type;
    MPI_Op operation;
    MPI_Comm communicator;

    int start() const {
        current_call.has_met_romio = true;
        current_call.has_counted_rounds = current_call.has_counted_rounds || operation == MPI_MAX;
        // Later ones may be on the file of the shared pointer.
        if (current_call.step == Step::open && communicator != current_call.communicator &&
            current_call.duplicate == MPI_Comm{}) {
            current_call.duplicate = communicator;
        }
        return REAL(Allreduce)(source, result, count, type, operation, communicator);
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

// Open MPI frees a communicator, for the program or for itself.
struct InnerRelease {
    MPI_Comm* communicator;

    int start() const;
};

}  // namespace shim
