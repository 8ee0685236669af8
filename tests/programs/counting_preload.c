/* Somebody else's preload. It hooks the same two calls as the shim, and says when it is called. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int unlink(const char* path) {
    int (*next)(const char*) = (int (*)(const char*))dlsym(RTLD_NEXT, "unlink");
    return next(path);
}

int opal_shmem_segment_create(void* segment, const char* path, size_t size) {
    static int told = 0;
    if (!told++) {
        fputs("the other preload was called\n", stderr);
    }
    int (*next)(void*, const char*, size_t) = (int (*)(void*, const char*, size_t))dlsym(RTLD_NEXT, __func__);
    return next(segment, path, size);
}
