// The other hooks on libc: underneath the calls on files, and for what becomes of a file that has lost data.
#include <unistd.h>

#include <cstdarg>
#include <cstdio>

#include "files/hooking.hpp"

#define NEXT(name) Next<decltype(name)> next_##name(#name)

namespace shim {
namespace {

// NOLINTBEGIN(clang-diagnostic-ignored-attributes)
#pragma GCC diagnostic ignored "-Wignored-attributes"
NEXT(lseek);
NEXT(lseek64);
NEXT(fsync);
NEXT(close);
NEXT(fcntl);
NEXT(ftruncate);
NEXT(ftruncate64);
NEXT(truncate);
NEXT(truncate64);
NEXT(rename);
NEXT(renameat);
NEXT(aio_read);
NEXT(aio_write);
NEXT(aio_error);
NEXT(aio_return);
NEXT(sem_open);
NEXT(sem_unlink);
// NOLINTEND(clang-diagnostic-ignored-attributes)
Next<void(int)> next_exit("_exit");

// The lookup is not safe in a signal handler, and these calls must be.
__attribute__((constructor)) void find_early() {
    next_lseek.get(), next_lseek64.get(), next_fsync.get(), next_close.get(), next_fcntl.get();
    next_ftruncate.get(), next_ftruncate64.get(), next_rename.get(), next_renameat.get(), next_exit.get();
}

bool is_the_librarys(int descriptor) {
    return current_call.file != nullptr && current_call.file->descriptor() == descriptor;
}

std::int64_t after_seek(int descriptor, int whence, std::int64_t place) {
    if (current_call.step == Step::open && whence == SEEK_END && place > 0) {
        state_of_call<Opened>().has_found_data = true;
    }
    if (!is_the_librarys(descriptor)) {
        return place;
    }
    current_call.position = place;
    if (current_call.step != Step::seek || whence != SEEK_END || place < 0) {
        return place;
    }
    current_call.end_of_file = place;
    return Mends::walk(SizeFound{place});
}

int submit(int (*next)(aiocb*), aiocb* request, bool writes) {
    const int descriptor = request->aio_fildes;
    if (is_the_librarys(descriptor)) {
        expect_requests_on(*current_call.file);
        current_call.has_written = current_call.has_written || writes;
    }
    const Span span{request->aio_offset,
                    request->aio_offset + static_cast<std::int64_t>(request->aio_nbytes)};
    int result = next(request);
    File* const file = writes || result != 0 ? file_with_requests_on(descriptor) : nullptr;
    if (file != nullptr && result != 0) {
        result = Mends::walk(RequestRefusal{*file, *request, writes, errno});
    }
    if (file != nullptr && writes) {
        file->written = file->written.joined_with(span);
        file->bytes_written += span.size();
        if (result != 0) {
            note_failure(*file, "start a write", span);
        }
    }
    return result;
}

bool has_failed(int error) { return error > 0 && error != EINPROGRESS && error != ECANCELED; }

}  // namespace

sem_t* SemaphoreOpening::start() const { return next_sem_open.get()(name, flags, mode, value); }
int SemaphoreRemoval::start() const { return next_sem_unlink.get()(name); }

}  // namespace shim

using namespace shim;

#define HOOK_WIDTHS(bits)                                                                          \
    HOOK off##bits##_t lseek##bits(int descriptor, off##bits##_t offset, int whence) noexcept {    \
        return after_seek(descriptor, whence, next_lseek##bits.get()(descriptor, offset, whence)); \
    }                                                                                              \
    HOOK int ftruncate##bits(int descriptor, off##bits##_t size) noexcept {                        \
        const int result = next_ftruncate##bits.get()(descriptor, size);                           \
        return result == 0 && has_losses() ? note_cut(descriptor, size), 0 : result;               \
    }                                                                                              \
    HOOK int truncate##bits(const char* path, off##bits##_t size) noexcept {                       \
        const int result = next_truncate##bits.get()(path, size);                                  \
        return result == 0 && has_losses() ? note_cut(path, size), 0 : result;                     \
    }

HOOK_WIDTHS()
HOOK_WIDTHS(64)

HOOK int rename(const char* from, const char* to) noexcept {
    const int result = next_rename.get()(from, to);
    return result == 0 && has_losses() ? note_move(AT_FDCWD, to), 0 : result;
}

HOOK int renameat(int from_folder, const char* from, int to_folder, const char* to) noexcept {
    const int result = next_renameat.get()(from_folder, from, to_folder, to);
    return result == 0 && has_losses() ? note_move(to_folder, to), 0 : result;
}

HOOK void _exit(int status) {
    next_exit.get()(has_losses() ? Mends::walk(Exiting{status}) : status);
    __builtin_unreachable();
}

HOOK void _Exit(int status) noexcept { _exit(status); }

// EINVAL says only that there is nothing to flush to.
HOOK int fsync(int descriptor) {
    const int result = next_fsync.get()(descriptor);
    if (result != 0 && is_the_librarys(descriptor) && errno != EINVAL) {
        note_failure(*current_call.file, "sync", {});
    }
    return result;
}

HOOK int close(int descriptor) {
    if (current_call.step == Step::open) {
        Mends::tell(SystemClose{descriptor});
    }
    if (current_call.step != Step::close || !is_the_librarys(descriptor)) {
        return next_close.get()(descriptor);
    }
    File& file = *current_call.file;
    note_closing(file);
    const int result = next_close.get()(descriptor);
    file.noted_descriptor = -1;
    if (result != 0 && errno != EINTR && errno != EBADF) {
        note_failure(file, "close", {});
        Mends::tell(CloseFailure{});
    }
    return result;
}

// As libc does, this takes a word whether or not the command has an argument.
HOOK int fcntl(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    const auto* const argument = va_arg(arguments, const struct flock*);
    va_end(arguments);
    if ((command != F_SETLK && command != F_SETLKW) || !is_the_librarys(descriptor)) {
        return next_fcntl.get()(descriptor, command, argument);
    }
    current_call.has_locked = true;
    return Mends::walk(SystemLock{next_fcntl.get(), descriptor, command, *argument});
}

HOOK int aio_read(aiocb* request) noexcept { return submit(next_aio_read.get(), request, false); }
HOOK int aio_write(aiocb* request) noexcept { return submit(next_aio_write.get(), request, true); }

HOOK int aio_error(const aiocb* request) noexcept {
    const int error = next_aio_error.get()(request);
    File* const file = has_failed(error) ? file_with_requests_on(request->aio_fildes) : nullptr;
    return file != nullptr ? Mends::walk(RequestFailure{*file, *request, error}) : error;
}

HOOK ssize_t aio_return(aiocb* request) noexcept {
    const int error = next_aio_error.get()(request);
    const ssize_t result = next_aio_return.get()(request);
    const bool is_whole = static_cast<std::size_t>(result) == request->aio_nbytes;
    File* const file = !is_whole || has_losses() ? file_with_requests_on(request->aio_fildes) : nullptr;
    if (file == nullptr || (result < 0 && !has_failed(error))) {
        return result;
    }
    const KeepErrno keep_errno;
    if (iovec piece{}; is_a_write(*request)) {
        errno = error;
        note_write(write_in_place_of(*file, *request, piece), result, file->may_sieve_in_a_request());
    }
    return is_whole ? result : Mends::walk(RequestShortfall{*file, *request, result, error});
}

#ifdef OPEN_MPI
HOOK sem_t* sem_open(const char* name, int flags, ...) noexcept {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;
    const unsigned value = (flags & O_CREAT) != 0 ? va_arg(arguments, unsigned) : 0;
    va_end(arguments);
    return Mends::take(SemaphoreOpening{name, flags, mode, value});
}

HOOK int sem_unlink(const char* name) noexcept { return Mends::take(SemaphoreRemoval{name}); }
#endif
