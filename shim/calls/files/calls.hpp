// The MPI calls on files that a mend can take, and those that a back end makes on the way.
#pragma once

#include "core/mend.hpp"
#include "files/current_call.hpp"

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
