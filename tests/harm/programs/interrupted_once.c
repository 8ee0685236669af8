/* A signal interrupts the first posix_fallocate on a file named "interrupted". */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int posix_fallocate(int file, off_t offset, off_t size) {
    static int has_interrupted = 0;
    char link[64];
    char path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/interrupted") != NULL &&
        !has_interrupted++) {
        return EINTR;
    }
    return ((int (*)(int, off_t, off_t))dlsym(RTLD_NEXT, __func__))(file, offset, size);
}
