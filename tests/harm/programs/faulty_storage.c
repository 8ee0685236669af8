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
int side_closes_fail; /* of the files that a back end keeps beside the data, which begin with its name */

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

/* Null for a file that has nothing to do with the data. */
static const char* behind_dat(int descriptor, char (*path)[4096]) {
    char link[64];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const ssize_t length = readlink(link, *path, sizeof *path - 1);
    (*path)[length > 0 ? length : 0] = '\0';
    const char* dat = strstr(*path, ".dat");
    return dat != NULL ? dat + strlen(".dat") : NULL;
}

static int is_data(int descriptor) {
    char path[4096];
    const char* rest = behind_dat(descriptor, &path);
    return rest != NULL && *rest == '\0';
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
    char path[4096];
    const char* rest = closes_fail || side_closes_fail ? behind_dat(descriptor, &path) : NULL;
    const int fails = rest != NULL && (*rest == '\0' ? closes_fail : side_closes_fail);
    const int result = NEXT(close)(descriptor);
    if (fails) {
        errno = EDQUOT;
    }
    return fails ? -1 : result;
}
