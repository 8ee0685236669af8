// The files that are open for writing under MPI-IO. No look-up takes a lock.
#pragma once

#include <sys/stat.h>

#include "core/library.hpp"

namespace shim {

// It is unknown unless it was seen at work in the open, and then nothing is assumed about it.
enum class BackEnd { unknown, ompio, romio };

struct OpenFile {
    MPI_File handle;
    BackEnd back_end;
    int rank;  // in the world
    int ranks;
    MPI_Comm duplicate;  // which ompio keeps for the file
    const char* path;
    struct stat identity_at_open;  // all zeros where the handle gives the descriptor

    // The library's, once it may write outside the calls on the file. Until then it is negative.
    std::atomic<int> descriptor{-1};
    std::atomic<bool> is_in_split_write{false};
    std::atomic<bool> has_spoken{false};

    // Whether some mend will see to it that a loss does not pass in silence.
    bool is_accounted_for = false;
    bool ranks_agree = false;
    std::atomic<int> error_code{MPI_SUCCESS};

    // A system call knows only a descriptor, and ROMIO may open its own late.
    struct stat identity() const;
    bool is_behind(int any_descriptor) const;
};

// A HandleTable expects the family's kind of handle, but a file's is an address under both.
inline Word key_of(MPI_File handle) { return is_open_mpi ? (Word)handle : (Word)handle / alignof(void*); }
inline Word key_of(int descriptor) { return (static_cast<Word>(descriptor) + 1) << (is_open_mpi ? 6U : 0U); }

// Null if there is no memory left.
OpenFile* add_open_file(MPI_File handle, MPI_Comm communicator, const char* path);
OpenFile* open_file_of(MPI_File handle);

// Comes before the library can give the handle or the descriptor to another thread.
void withdraw(OpenFile& file);
void dispose_of(OpenFile& withdrawn);

void set_descriptor(OpenFile& file, int descriptor);
OpenFile* open_file_with(int descriptor);

// The descriptor in one of MPICH's handles, or a negative number.
int descriptor_inside(MPI_File handle);

inline std::atomic<int> known_descriptors{0};

}  // namespace shim
