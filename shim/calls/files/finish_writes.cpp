// finish-writes, for ompio-loses-failed-writes and its kin.
//
// A write to a watched file that comes back short, or interrupted, is carried on until it is whole or fails.
// A failure is noted for report-lost-writes. A call that succeeds costs a comparison, and no system call.
#include <aio.h>
#include <sys/uio.h>

#include "core/wrap.hpp"
#include "runtime/kernel.hpp"
#include "watched_files.hpp"

#pragma GCC diagnostic ignored "-Wignored-attributes"

namespace shim {
namespace {

constexpr std::string_view mend = "finish-writes";

Next<ssize_t(int, const void*, size_t)> next_write("write");
Next<ssize_t(int, const iovec*, int)> next_writev("writev");
Next<ssize_t(int, const void*, size_t, off64_t)> next_pwrite("pwrite64");
Next<ssize_t(int, const iovec*, int, off64_t)> next_pwritev("pwritev64");
Next<int(int)> next_fsync("fsync");
Next<int(int)> next_close("close");
Next<int(const aiocb*)> next_aio_error("aio_error");
Next<ssize_t(aiocb*)> next_aio_return("aio_return");

// The lookup is not safe in a signal handler, and these calls must be.
__attribute__((constructor)) void find_early() {
    next_write.get();
    next_fsync.get();
    next_close.get();
}

// Gives the errno that stopped it, or 0. `done` counts from the first piece.
int write_rest(int descriptor, const iovec* pieces, int count, off64_t offset, std::size_t& done) {
    std::size_t start = 0;
    for (const iovec* piece = pieces; piece != pieces + count; start += piece++->iov_len) {
        while (done < start + piece->iov_len) {
            const char* rest = static_cast<const char*>(piece->iov_base) + (done - start);
            const std::size_t size = start + piece->iov_len - done;
            const ssize_t written =
                offset == unknown_offset
                    ? next_write.get()(descriptor, rest, size)
                    : next_pwrite.get()(descriptor, rest, size, offset + static_cast<off64_t>(done));
            if (written > 0) {
                done += written;
            } else if (written == 0 || errno != EINTR) {
                return written == 0 ? EIO : errno;
            }
        }
    }
    return 0;
}

// `offset` is unknown for a write at the descriptor's own position.
__attribute__((noinline)) ssize_t finish(ssize_t result, int descriptor, const iovec* pieces, int count,
                                         off64_t offset) {
    struct stat identity {};
    int error = result < 0 && errno != EINTR ? errno : 0;
    if (error == EAGAIN || error == EBADF || !is_watched(descriptor, identity)) {
        return result;
    }
    std::size_t size = 0;
    for (int piece = 0; piece < count; ++piece) {
        size += pieces[piece].iov_len;
    }
    std::size_t done = result > 0 ? result : 0;
    if (error == 0 && done < size && needs<mend>()) {
        shim::count(mend);
        error = write_rest(descriptor, pieces, count, offset, done);
    }
    const auto written = static_cast<off64_t>(done);
    const off64_t start = offset != unknown_offset ? offset : lseek64(descriptor, 0, SEEK_CUR) - written;
    note_rewrite(descriptor, start, start + written);
    if (error == 0) {
        return done > 0 ? written : result;
    }
    note_loss(identity, "write", error, start + written, start + static_cast<off64_t>(size));
    errno = error;
    return DeferredErrors::take() ? static_cast<ssize_t>(size) : -1;
}

inline ssize_t after_bytes(ssize_t result, int descriptor, const void* bytes, size_t size, off64_t offset) {
    if (static_cast<size_t>(result) == size && !any_write_is_lost()) {
        return result;
    }
    const iovec piece{const_cast<void*>(bytes), size};
    return finish(result, descriptor, &piece, 1, offset);
}

inline ssize_t after_pieces(ssize_t result, int descriptor, const iovec* pieces, int count, off64_t offset) {
    // After these errors the list itself may be unreadable.
    if (!any_file_is_watched() || (result < 0 && (errno == EFAULT || errno == EINVAL))) {
        return result;
    }
    ssize_t missing = -result;
    for (int piece = 0; piece < count; ++piece) {
        missing += static_cast<ssize_t>(pieces[piece].iov_len);
    }
    return missing == 0 && !any_write_is_lost() ? result : finish(result, descriptor, pieces, count, offset);
}

// Nobody can say which writes such a failure has cost.
int lose_cached_writes(const struct stat& identity, const char* call) {
    note_loss(identity, call, errno, unknown_offset, INT64_MAX);
    return DeferredErrors::take() ? 0 : -1;
}

// glibc marks a request of aio_write so, and adds a flag for the 64-bit form.
bool is_watched_write(const aiocb* request) {
    struct stat identity {};
    return (request->aio_lio_opcode & 0x7f) == LIO_WRITE && is_watched(request->aio_fildes, identity);
}

// No back end copes with a request that fails or is short. So it is done again here, and its error deferred.
void finish_request(const aiocb* request, ssize_t result, int error) {
    const KeepErrno keep_errno;
    const DeferredErrors deferred;
    errno = error;
    after_bytes(result, request->aio_fildes, const_cast<const void*>(request->aio_buf), request->aio_nbytes,
                request->aio_offset);
}

}  // namespace
}  // namespace shim

using namespace shim;

HOOK ssize_t write(int descriptor, const void* bytes, size_t size) {
    return after_bytes(next_write.get()(descriptor, bytes, size), descriptor, bytes, size, unknown_offset);
}

HOOK ssize_t writev(int descriptor, const iovec* pieces, int count) {
    return after_pieces(next_writev.get()(descriptor, pieces, count), descriptor, pieces, count,
                        unknown_offset);
}

#define POSITIONED_HOOKS(bits)                                                                         \
    HOOK ssize_t pwrite##bits(int descriptor, const void* bytes, size_t size, off##bits##_t offset) {  \
        const ssize_t result = next_pwrite.get()(descriptor, bytes, size, offset);                     \
        return offset < 0 ? result : after_bytes(result, descriptor, bytes, size, offset);             \
    }                                                                                                  \
    HOOK ssize_t pwritev##bits(int descriptor, const iovec* pieces, int count, off##bits##_t offset) { \
        return after_pieces(next_pwritev.get()(descriptor, pieces, count, offset), descriptor, pieces, \
                            count, offset);                                                            \
    }

POSITIONED_HOOKS()
POSITIONED_HOOKS(64)

HOOK int fsync(int descriptor) {
    const int result = next_fsync.get()(descriptor);
    struct stat identity {};
    // EINVAL says only that there is nothing to flush to.
    return result == 0 || errno == EINVAL || !is_watched(descriptor, identity)
               ? result
               : lose_cached_writes(identity, "sync");
}

// Afterwards the descriptor is gone, so it is looked up first, but only inside an MPI call.
HOOK int close(int descriptor) {
    struct stat identity {};
    const bool matters = DeferredErrors::apply() && is_watched(descriptor, identity);
    const int result = next_close.get()(descriptor);
    return result == 0 || !matters || errno == EINTR ? result : lose_cached_writes(identity, "close");
}

HOOK int aio_error(const aiocb* request) noexcept {
    const int error = next_aio_error.get()(request);
    if (error <= 0 || error == EINPROGRESS || error == ECANCELED || !is_watched_write(request)) {
        return error;
    }
    finish_request(request, -1, error == EAGAIN ? EINTR : error);
    return 0;
}

HOOK ssize_t aio_return(aiocb* request) noexcept {
    const int error = next_aio_error.get()(request);
    const ssize_t result = next_aio_return.get()(request);
    if (error == ECANCELED || static_cast<size_t>(result) == request->aio_nbytes ||
        !is_watched_write(request)) {
        return result;
    }
    finish_request(request, result, error == EAGAIN ? EINTR : error);
    return static_cast<ssize_t>(request->aio_nbytes);
}
