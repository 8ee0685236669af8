// What the library asks of libc on the descriptor of a file. No mend sees what the program does on its own.
#pragma once

#include <aio.h>
#include <semaphore.h>
#include <sys/uio.h>
#include <unistd.h>

#include <climits>

#include "files/current_call.hpp"

namespace shim {

// read, readv, pread or preadv, and the same for writing.
template <bool writes>
struct SystemTransfer {
    ssize_t (*forward)(const SystemTransfer&);
    File& file;
    int descriptor;
    const iovec* pieces;
    int count;
    std::int64_t place;  // may be unknown, for a call at the descriptor's own position
    ssize_t size;

    // A call that fails or falls short goes through the list again, as a Shortfall.
    ssize_t start() const;
    ssize_t attempt() const;

    // Otherwise it is a request's, which makes progress in some other call.
    bool is_of_current_call() const { return current_call.file == &file; }

    bool is_of_a_sieve() const {
        return !writes && (is_of_current_call() ? current_call.step == Step::write
                                                : file.may_sieve_in_a_request() && !file.last_request_reads);
    }

    // The call for as many of its bytes from `done` on as lie in one piece, which goes into `piece`.
    SystemTransfer part(ssize_t done, iovec& piece) const {
        const iovec* found = pieces;
        std::size_t within = done;
        while (within >= found->iov_len) {
            within -= found++->iov_len;
        }
        piece = {static_cast<char*>(found->iov_base) + within, found->iov_len - within};
        const std::int64_t later = place != unknown ? place + done : unknown;
        return {forward, file, descriptor, &piece, 1, later, static_cast<ssize_t>(piece.iov_len)};
    }
};

using SystemRead = SystemTransfer<false>;
using SystemWrite = SystemTransfer<true>;

template <typename Transfer>
struct Shortfall {
    const Transfer& call;
    ssize_t result;

    ssize_t start() const { return result; }
};

// fcntl, to set or clear a lock.
struct SystemLock {
    int (*next)(int, int, ...);
    int descriptor;
    int command;
    const struct flock& range;

    int start() const { return next(descriptor, command, &range); }
};

// The library has asked for the size with lseek, in a seek of the program's.
struct SizeFound {
    std::int64_t size;

    std::int64_t start() const { return size; }
};

// glibc marks each request with its operation, and adds a flag for the 64-bit form.
inline bool is_a_write(const aiocb& request) { return (request.aio_lio_opcode & 0x7f) == LIO_WRITE; }

// aio_read or aio_write has failed.
struct RequestRefusal {
    File& file;
    aiocb& request;
    bool writes;
    int error;

    static int start() { return -1; }
};

// aio_error has found that a request has failed. No back end copes with that.
struct RequestFailure {
    File& file;
    const aiocb& request;
    int error;

    int start() const { return error; }
};

// aio_return has found that a request has moved too few bytes, or has failed.
struct RequestShortfall {
    File& file;
    aiocb& request;
    ssize_t result;
    int error;

    ssize_t start() const { return result; }

    bool is_cut_by_linux() const { return result == (INT_MAX & -getpagesize()); }
};

// The rest of a request, as a blocking call.
SystemWrite write_in_place_of(File& file, const aiocb& request, iovec& piece);

// Reads until the span is full or the file ends, and gives how much that was, or -1 if a read fails. The
// reads go through the hooks, as the library's own would.
inline std::int64_t read_span(int descriptor, char* bytes, Span span) {
    std::int64_t done = 0;
    for (ssize_t more = 1; more > 0 && done < span.size(); done += more) {
        more = TEMP_FAILURE_RETRY(pread64(descriptor, bytes + done, span.size() - done, span.first + done));
        if (more < 0) {
            return -1;
        }
    }
    return done;
}

struct CloseFailure {};

// These three are of any file, in an open.
struct SystemClose {
    int descriptor;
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

}  // namespace shim
