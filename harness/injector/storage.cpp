#include "storage.hpp"

#include <aio.h>
#include <sys/uio.h>

#include <atomic>
#include <cstdarg>
#include <string_view>
#include <utility>

#include "../../shim/runtime/kernel.hpp"
#include "hook.hpp"

namespace {

enum class Step { none, write, short_write, sync, close, read, queue };

std::atomic<Step> failing{Step::none};
std::atomic<int> faults{0};
struct stat victim;
int victims_error = 0;

bool refuses_locks = false;
int refused_locks = 0;

int sink = -1;  // for the writes that only seem to succeed

struct stat paced;
bool is_paced_slow = false;
bool paced_skips_sync = false;
int pauses_left = 0;
void (*after_next_read)() = nullptr;
constexpr int pauses_between_syncs = 6;

bool is_behind(int descriptor, const struct stat& file) {
    const shim::KeepErrno keep_errno;
    struct stat status {};
    return shim::kernel::status(descriptor, status) && shim::kernel::is_same_file(status, file);
}

Step step_for(int descriptor) {
    return failing != Step::none && is_behind(descriptor, victim) ? failing.load() : Step::none;
}

void pause_if_slow(int descriptor, long milliseconds) {
    if (is_paced_slow && pauses_left > 0 && is_behind(descriptor, paced)) {
        const shim::KeepErrno keep_errno;
        --pauses_left;
        shim::kernel::sleep(milliseconds * 1'000'000);
    }
}

int fail() {
    ++faults;
    errno = victims_error;
    return -1;
}

// `write` takes the descriptor and the pieces to use.
template <typename Write>
ssize_t write_pieces(int descriptor, const iovec* pieces, int count, Write write) {
    pause_if_slow(descriptor, 1);
    const Step step = step_for(descriptor);
    if (step == Step::write) {
        return fail();
    }
    if (step == Step::short_write && count > 0 && pieces[0].iov_len > 1) {
        ++faults;
        const iovec half{pieces[0].iov_base, pieces[0].iov_len / 2};
        return write(descriptor, &half, 1);
    }
    return write(step == Step::sync || step == Step::close ? sink : descriptor, pieces, count);
}

template <typename Write>
ssize_t write_bytes(int descriptor, const void* bytes, size_t size, Write write) {
    const iovec piece{const_cast<void*>(bytes), size};
    return write_pieces(descriptor, &piece, 1,
                        [&](int target, const iovec* part, int) { return write(target, part->iov_len); });
}

template <typename Read>
ssize_t read_bytes(int descriptor, Read read) {
    if (step_for(descriptor) == Step::read) {
        return fail();
    }
    const ssize_t result = read();
    pause_if_slow(descriptor, 4);
    if (after_next_read != nullptr && is_behind(descriptor, paced)) {
        const shim::KeepErrno keep_errno;
        std::exchange(after_next_read, nullptr)();
    }
    return result;
}

// glibc carries out a request for no bytes, whose outcome is then replaced.
template <typename Request, typename Submit>
int submit(Step step, Request* request, Submit next) {
    if (step == Step::write && step_for(request->aio_fildes) == Step::queue) {
        return fail();
    }
    if (step_for(request->aio_fildes) != step) {
        return next(request);
    }
    ++faults;
    const size_t size = std::exchange(request->aio_nbytes, 0);
    const int result = next(request);
    while (result == 0 && NEXT(aio_error)(reinterpret_cast<aiocb*>(request)) == EINPROGRESS) {
        shim::kernel::sleep(100'000);
    }
    request->aio_nbytes = size;
    request->__error_code = victims_error;
    request->__return_value = -1;
    return result;
}

}  // namespace

HOOK void rmaguard_injector_fail_storage(const char* path, const char* step, int error) {
    failing = Step::none;
    if (step == nullptr || !shim::kernel::status(path, victim)) {
        return;
    }
    if (sink < 0) {
        sink = shim::kernel::open("/dev/null", O_WRONLY);
    }
    const std::string_view name(step);
    faults = 0;
    victims_error = error;
    failing = name == "write"   ? Step::write
              : name == "short" ? Step::short_write
              : name == "sync"  ? Step::sync
              : name == "read"  ? Step::read
              : name == "queue" ? Step::queue
                                : Step::close;
}

HOOK int rmaguard_injector_refuse_locks(bool refuses) {
    refuses_locks = refuses;
    return std::exchange(refused_locks, 0);
}

// As libc does, this takes a word whether or not the command has an argument.
HOOK int fcntl(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void* const argument = va_arg(arguments, void*);
    va_end(arguments);
    if (refuses_locks && (command == F_SETLK || command == F_SETLKW)) {
        ++refused_locks;
        errno = ENOSYS;
        return -1;
    }
    return NEXT(fcntl)(descriptor, command, argument);
}

HOOK int rmaguard_injector_storage_faults() { return faults; }

HOOK void rmaguard_injector_pace_storage(const char* path, bool is_slow, bool skips_sync) {
    const bool is_there = path != nullptr && shim::kernel::status(path, paced);
    is_paced_slow = is_there && is_slow;
    paced_skips_sync = is_there && skips_sync;
    pauses_left = pauses_between_syncs;
}

HOOK void rmaguard_injector_after_next_read(void (*action)()) { after_next_read = action; }

#define READ_HOOKS(bits)                                                                                   \
    HOOK ssize_t pread##bits(int descriptor, void* bytes, size_t size, off##bits##_t offset) {             \
        return read_bytes(descriptor, [&] { return NEXT(pread##bits)(descriptor, bytes, size, offset); }); \
    }                                                                                                      \
    HOOK ssize_t preadv##bits(int descriptor, const iovec* pieces, int count, off##bits##_t offset) {      \
        return read_bytes(descriptor,                                                                      \
                          [&] { return NEXT(preadv##bits)(descriptor, pieces, count, offset); });          \
    }                                                                                                      \
    HOOK int aio_read##bits(aiocb##bits* request) noexcept {                                               \
        return submit(Step::read, request, NEXT(aio_read##bits));                                          \
    }

READ_HOOKS()
READ_HOOKS(64)

HOOK ssize_t readv(int descriptor, const iovec* pieces, int count) {
    return read_bytes(descriptor, [&] { return NEXT(readv)(descriptor, pieces, count); });
}

#define WRITE_HOOKS(bits)                                                                                \
    HOOK ssize_t pwrite##bits(int descriptor, const void* bytes, size_t size, off##bits##_t offset) {    \
        return write_bytes(descriptor, bytes, size, [&](int target, size_t part) {                       \
            return NEXT(pwrite##bits)(target, bytes, part, offset);                                      \
        });                                                                                              \
    }                                                                                                    \
    HOOK ssize_t pwritev##bits(int descriptor, const iovec* pieces, int count, off##bits##_t offset) {   \
        return write_pieces(descriptor, pieces, count, [&](int target, const iovec* parts, int number) { \
            return NEXT(pwritev##bits)(target, parts, number, offset);                                   \
        });                                                                                              \
    }                                                                                                    \
    HOOK int aio_write##bits(aiocb##bits* request) noexcept {                                            \
        return submit(Step::write, request, NEXT(aio_write##bits));                                      \
    }

WRITE_HOOKS()
WRITE_HOOKS(64)

HOOK ssize_t write(int descriptor, const void* bytes, size_t size) {
    return write_bytes(descriptor, bytes, size,
                       [&](int target, size_t part) { return NEXT(write)(target, bytes, part); });
}

HOOK ssize_t writev(int descriptor, const iovec* pieces, int count) {
    return write_pieces(descriptor, pieces, count, NEXT(writev));
}

HOOK int fsync(int descriptor) {
    pauses_left = pauses_between_syncs;
    if (paced_skips_sync && is_behind(descriptor, paced)) {
        return 0;
    }
    return step_for(descriptor) == Step::sync ? fail() : NEXT(fsync)(descriptor);
}

HOOK int close(int descriptor) {
    const bool fails = step_for(descriptor) == Step::close;
    const int result = NEXT(close)(descriptor);
    return fails ? fail() : result;
}
