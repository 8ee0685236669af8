#include "files/system_calls.hpp"

#include "files/handles.hpp"
#include "runtime/kernel.hpp"

namespace shim {
namespace {

Next<ssize_t(int, const void*, size_t)> next_write("write");
Next<ssize_t(int, const iovec*, int)> next_writev("writev");
Next<ssize_t(int, const void*, size_t, off_t)> next_pwrite("pwrite");
Next<ssize_t(int, const void*, size_t, off64_t)> next_pwrite64("pwrite64");
Next<ssize_t(int, const iovec*, int, off_t)> next_pwritev("pwritev");
Next<ssize_t(int, const iovec*, int, off64_t)> next_pwritev64("pwritev64");
Next<int(int)> next_fsync("fsync");
Next<int(int)> next_close("close");
Next<int(int, int, ...)> next_fcntl("fcntl");
Next<int(aiocb*)> next_aio_read("aio_read");
Next<int(aiocb*)> next_aio_write("aio_write");
Next<int(const aiocb*)> next_aio_error("aio_error");
Next<ssize_t(aiocb*)> next_aio_return("aio_return");
Next<sem_t*(const char*, int, ...)> next_sem_open("sem_open");
Next<int(const char*)> next_sem_unlink("sem_unlink");

// The lookup is not safe in a signal handler, and these calls must be.
__attribute__((constructor)) void find_early() {
    next_write.get();
    next_writev.get();
    next_pwrite.get();
    next_pwrite64.get();
    next_fsync.get();
    next_close.get();
    next_fcntl.get();
}

// Nobody can say which writes a failed sync or close has cost.
constexpr Span anywhere_in_the_file{unknown_offset, INT64_MAX};

}  // namespace

ssize_t forward_write(const SystemWrite& call) {
    return next_write.get()(call.descriptor, call.pieces->iov_base, call.pieces->iov_len);
}

ssize_t forward_writev(const SystemWrite& call) {
    return next_writev.get()(call.descriptor, call.pieces, call.count);
}

ssize_t forward_pwrite(const SystemWrite& call) {
    return next_pwrite.get()(call.descriptor, call.pieces->iov_base, call.pieces->iov_len, call.offset);
}

ssize_t forward_pwrite64(const SystemWrite& call) {
    return next_pwrite64.get()(call.descriptor, call.pieces->iov_base, call.pieces->iov_len, call.offset);
}

ssize_t forward_pwritev(const SystemWrite& call) {
    return next_pwritev.get()(call.descriptor, call.pieces, call.count, call.offset);
}

ssize_t forward_pwritev64(const SystemWrite& call) {
    return next_pwritev64.get()(call.descriptor, call.pieces, call.count, call.offset);
}

std::int64_t SystemWrite::first_offset(std::size_t done) const {
    const KeepErrno keep_errno;
    return offset != unknown_offset ? offset : lseek64(descriptor, 0, SEEK_CUR) - static_cast<off64_t>(done);
}

ssize_t SystemWrite::write_part(const char* bytes, std::size_t part_size, std::size_t done) const {
    return offset == unknown_offset
               ? next_write.get()(descriptor, bytes, part_size)
               : next_pwrite64.get()(descriptor, bytes, part_size, offset + static_cast<off64_t>(done));
}

void SystemWrite::note(ssize_t result) const {
    const Owner owner(descriptor);
    if (owner.file == nullptr || count <= 0) {
        return;
    }
    const std::int64_t first = first_offset(std::max<ssize_t>(result, 0));
    if (result < 0) {
        owner.note_failure("write", errno, {first, first + static_cast<std::int64_t>(size())});
    } else {
        owner.note_success({first, first + result}, pieces->iov_base);
    }
}

int SystemSync::start() const {
    const int result = next_fsync.get()(descriptor);
    // EINVAL says only that there is nothing to flush to.
    if (result != 0 && is_in_a_call() && errno != EINVAL) {
        Owner(descriptor).note_failure("sync", errno, anywhere_in_the_file);
    }
    return result;
}

int SystemClose::start() const {
    // MPICH returns the error of a close itself.
    if (!is_open_mpi || current_call.step != Step::close) {
        return next_close.get()(descriptor);
    }
    // After a close the descriptor tells nothing, and to ask before each one would cost. Both back ends close
    // the data last, so a failure is taken for that of the data until the data turns out to be still open.
    const OpenFile& file = *current_call.known_file;
    if (std::string_view(current_call.failure.call) == "close" && file.is_behind(descriptor)) {
        current_call.failure = {};
    }
    const int result = next_close.get()(descriptor);
    if (result != 0 && errno != EINTR && errno != EBADF) {
        current_call.failure.add(loss_in(file, "close", errno, anywhere_in_the_file));
    }
    return result;
}

int SystemControl::start() const { return next_fcntl.get()(descriptor, command, argument); }

int RequestStart::start() const {
    if (OpenFile* const file =
            is_in_a_call() && current_call.step != Step::close ? current_call.file() : nullptr) {
        set_descriptor(*file, request->aio_fildes);
    }
    return next_aio_write.get()(request);
}

int ReadRequestStart::start() const {
    if (Handle* const file = current_call.step == Step::read ? handle_of(current_call.handle) : nullptr) {
        set_read_descriptor(*file, request->aio_fildes);
    }
    return next_aio_read.get()(request);
}

int RequestError::start() const { return next_aio_error.get()(request); }
ssize_t RequestResult::start() const { return next_aio_return.get()(request); }
sem_t* SemaphoreOpening::start() const { return next_sem_open.get()(name, flags, mode, value); }
int SemaphoreRemoval::start() const { return next_sem_unlink.get()(name); }

}  // namespace shim
