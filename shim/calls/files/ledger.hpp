// The losses that the program has not been told of. One that it has been told of is its own to deal with, in
// any way that it likes, and so is never in here.
#pragma once

#include "files/loss.hpp"
#include "files/open_files.hpp"

namespace shim {

enum class Trace {
    none,
    short_count,  // A status shows it, to a program that looks.
    split_write,  // The call that ends the split write is to return it.
};

struct LedgerEntry {
    const OpenFile* file;  // null once it is closed
    Trace trace;
    Loss loss;
    int serial;
    MPI_Count bytes_in_request;  // of a request's short count, or negative

    // These outlive the open file.
    struct stat identity;
    std::uint64_t generation;
    const char* path;
    LedgerEntry* next;
};

// How many entries the open files have, and how many of those are short counts.
inline std::atomic<int> open_losses{0};
inline std::atomic<int> short_counts{0};

// Until there is one, the hooks on reading a count lead straight to the library. hooks.cpp then turns them.
inline std::atomic<bool> has_had_short_counts{false};
void begin_to_watch_counts();

inline bool has_open_losses() { return open_losses.load(std::memory_order_relaxed) != 0; }

// These three also say on stderr that the file has lost data.
void record_loss(OpenFile& file, const Loss& loss, Trace trace);
void record_short_status(OpenFile& file, const Loss& loss, MPI_Status& status);
void record_short_request(OpenFile& file, const Loss& loss, MPI_Count bytes);

// For the one who is going to tell the program.
Loss take_losses(const OpenFile& file);
Loss take_losses(const OpenFile& file, Trace only);

// The program is reading this status' count.
void strike_loss_shown_by(const MPI_Status& status);

// A write that may have put back what it read, as data sieving does, counts only if it repeats the lost one.
void strike_rewritten(const OpenFile& file, const Span& written, bool may_be_sieved);
void strike_beyond(const OpenFile& file, std::int64_t size);
void strike_closed(const OpenFile& opened_again);

void keep_past_close(const OpenFile& file);

// Gives the first entry that passes the test, which stays valid while no other thread uses a file.
const LedgerEntry* find_entry(bool (*test)(const LedgerEntry&));

// Tells a file from a later one with the same inode. It is 0 where the file system cannot.
std::uint64_t generation_of(const char* path);

}  // namespace shim
