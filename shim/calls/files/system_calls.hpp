// The calls of libc that a mend of files can take. Their start() notes each failure that has an owner.
#pragma once

#include <aio.h>
#include <semaphore.h>
#include <sys/uio.h>

#include "core/mend.hpp"
#include "files/current_call.hpp"

namespace shim {

// write, writev, pwrite or pwritev.
struct SystemWrite {
    ssize_t (*forward)(const SystemWrite&);
    int descriptor;
    const iovec* pieces;
    int count;
    std::int64_t offset;  // unknown for a write at the descriptor's own position

    ssize_t start() const {
        const ssize_t result = forward(*this);
        if (is_watching() && (result < 0 || current_call.failure || has_open_losses())) {
            note(result);
        }
        return result;
    }

    // The list may be unreadable, unless the call has succeeded or has an owner.
    std::size_t size() const {
        std::size_t bytes = 0;
        for (int piece = 0; piece < count; ++piece) {
            bytes += pieces[piece].iov_len;
        }
        return bytes;
    }

    // Where it began, now that `done` bytes of it are written.
    std::int64_t first_offset(std::size_t done) const;

    // Writes what it can of these bytes, which are `done` bytes into the call, and notes nothing.
    ssize_t write_part(const char* bytes, std::size_t part_size, std::size_t done) const;

    void note(ssize_t result) const;
};

// read, readv, pread or preadv.
struct SystemRead {
    ssize_t (*forward)(const SystemRead&);
    int descriptor;
    const iovec* pieces;
    int count;
    std::int64_t offset;

    ssize_t start() const { return forward(*this); }
};

// A program may define these calls itself, as a tracer that is linked in does, and go from there straight to
// the kernel. This makes the MPI's own calls come to our hooks first.
void get_ahead_of_other_reads();

struct SystemSync {
    int descriptor;

    int start() const;
};

struct SystemClose {
    int descriptor;

    int start() const;
};

// fcntl, with whatever argument its command takes.
struct SystemControl {
    int descriptor;
    int command;
    void* argument;

    int start() const;
};

// aio_read, aio_write, aio_error and aio_return.
struct ReadRequestStart {
    aiocb* request;

    int start() const;
};

// glibc marks each request so, and adds a flag for the 64-bit form.
inline bool is_request_to(int operation, const aiocb& request) {
    return (request.aio_lio_opcode & 0x7f) == operation;
}

struct RequestStart {
    aiocb* request;

    int start() const;
};

struct RequestError {
    const aiocb* request;

    int start() const;
};

struct RequestResult {
    aiocb* request;

    ssize_t start() const;
};

struct SemaphoreOpening {
    const char* name;
    int flags;
    mode_t mode;
    unsigned value;

    sem_t* start() const;
};

struct SemaphoreRemoval {
    const char* name;

    int start() const;
};

ssize_t forward_write(const SystemWrite& call);
ssize_t forward_writev(const SystemWrite& call);
ssize_t forward_pwrite(const SystemWrite& call);
ssize_t forward_pwrite64(const SystemWrite& call);
ssize_t forward_pwritev(const SystemWrite& call);
ssize_t forward_pwritev64(const SystemWrite& call);

}  // namespace shim
