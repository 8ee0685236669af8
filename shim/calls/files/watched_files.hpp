// The files that are open for writing under MPI-IO, and what each has lost. A system call knows only a
// descriptor, and some back ends open theirs late, so a file is known by its device and inode.
#pragma once

#include <sys/stat.h>

#include <cstdint>

#include "files/carried_over.hpp"

namespace shim {

// The first failure of one rank. `offset` and `end` span all that it has failed to write.
struct Loss {
    int error;  // 0 while nothing is lost
    int rank;   // in the world
    std::int64_t offset;
    std::int64_t end;
    char call[8];
};

inline constexpr std::int64_t unknown_offset = -1;

// The counts are of collective writes, and are the same on all ranks.
struct Pace {
    std::int64_t writes;
    std::int64_t agreed_after;
    int stride;
    std::int64_t agreed_at;  // in nanoseconds
};

struct WatchedFile {
    MPI_File handle;
    MPI_Comm communicator;  // of the mend's own; or null, where each rank answers for itself
    struct stat identity;
    char path[1024];
    Loss loss;
    Pace pace;
    bool has_spoken;
    int error_code;
};

// Null where the table is full. `watch` makes it visible to the system calls.
WatchedFile* reserve_file();
void watch(WatchedFile& file, MPI_File handle);
WatchedFile* watched(MPI_File handle);
void unwatch(WatchedFile& file);

// Both cost one load while the answer is no.
bool any_file_is_watched();
bool any_write_is_lost();

// Whether the descriptor is on a watched file. If so, `identity` says which.
bool is_watched(int descriptor, struct stat& identity);

void note_loss(const struct stat& identity, const char* call, int error, std::int64_t offset,
               std::int64_t end);

// An application may write again what it was told had failed.
void note_rewrite(int descriptor, std::int64_t offset, std::int64_t end);

Loss loss_of(const WatchedFile& file);

// While one lives, this thread's failures on watched files are noted and then reported as successes. A back
// end that sees one may leave a collective step, or keep a lock, so the caller gets the error afterwards.
class DeferredErrors {
public:
    DeferredErrors() { ++depth; }
    DeferredErrors(const DeferredErrors&) = delete;
    DeferredErrors& operator=(const DeferredErrors&) = delete;
    ~DeferredErrors() { --depth; }

    static bool apply() { return depth > 0; }

    // For a failure that has been noted: whether to report it as a success.
    static bool take() {
        ++taken;
        return apply();
    }

    bool took_any() const { return taken != taken_before_; }

private:
    __attribute__((tls_model("initial-exec"))) static inline thread_local int depth = 0;
    __attribute__((tls_model("initial-exec"))) static inline thread_local unsigned taken = 0;
    unsigned taken_before_ = taken;
};

// fail_at_exit.cpp
void fail_at_exit_while_damaged(const WatchedFile& file);
void forgive_damage(const struct stat& of_file_written_again);

}  // namespace shim
