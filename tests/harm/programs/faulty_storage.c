/* A preload, for the faults that no limit can cause. They strike the files whose names end in .dat. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

int writes_are_halved;
int closes_fail;

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static int is_data(int descriptor) {
    char link[64];
    char path[4096];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const ssize_t length = readlink(link, path, sizeof path);
    return length > 4 && memcmp(path + length - 4, ".dat", 4) == 0;
}

ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
    return NEXT(pwrite)(descriptor, bytes, writes_are_halved && is_data(descriptor) ? (size + 1) / 2 : size,
                        offset);
}

ssize_t pwritev(int descriptor, const struct iovec* pieces, int count, off_t offset) {
    return writes_are_halved && is_data(descriptor)
               ? pwrite(descriptor, pieces->iov_base, pieces->iov_len, offset)
               : NEXT(pwritev)(descriptor, pieces, count, offset);
}

int close(int descriptor) {
    const int fails = closes_fail && is_data(descriptor);
    const int result = NEXT(close)(descriptor);
    if (fails) {
        errno = EDQUOT;
    }
    return fails ? -1 : result;
}
