// The hooks on libc, underneath the calls on files.
#include <fcntl.h>
#include <unistd.h>

#include <cstdarg>

#include "core/wrap.hpp"
#include "list.hpp"

using namespace shim;

HOOK ssize_t write(int descriptor, const void* bytes, size_t size) {
    const iovec piece{const_cast<void*>(bytes), size};
    return Mends::take(SystemWrite{forward_write, descriptor, &piece, 1, unknown_offset});
}

HOOK ssize_t writev(int descriptor, const iovec* pieces, int count) {
    return Mends::take(SystemWrite{forward_writev, descriptor, pieces, count, unknown_offset});
}

#define POSITIONED_HOOKS(bits)                                                                         \
    HOOK ssize_t pwrite##bits(int descriptor, const void* bytes, size_t size, off##bits##_t offset) {  \
        const iovec piece{const_cast<void*>(bytes), size};                                             \
        return Mends::take(SystemWrite{forward_pwrite##bits, descriptor, &piece, 1, offset});          \
    }                                                                                                  \
    HOOK ssize_t pwritev##bits(int descriptor, const iovec* pieces, int count, off##bits##_t offset) { \
        return Mends::take(SystemWrite{forward_pwritev##bits, descriptor, pieces, count, offset});     \
    }

POSITIONED_HOOKS()
POSITIONED_HOOKS(64)

HOOK int fsync(int descriptor) { return Mends::take(SystemSync{descriptor}); }
HOOK int close(int descriptor) { return Mends::take(SystemClose{descriptor}); }

// As libc does, this takes a word whether or not the command has an argument.
HOOK int fcntl(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void* const argument = va_arg(arguments, void*);
    va_end(arguments);
    return Mends::take(SystemControl{descriptor, command, argument});
}

HOOK int aio_read(aiocb* request) noexcept { return Mends::take(ReadRequestStart{request}); }
HOOK int aio_write(aiocb* request) noexcept { return Mends::take(RequestStart{request}); }
HOOK int aio_error(const aiocb* request) noexcept { return Mends::take(RequestError{request}); }
HOOK ssize_t aio_return(aiocb* request) noexcept { return Mends::take(RequestResult{request}); }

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
