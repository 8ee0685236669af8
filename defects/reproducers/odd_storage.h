#pragma once
#include "frame.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/uio.h>

/* The program's own hooks on libc. They make the storage slow, which makes a race certain, or fail a read. */
static int microseconds_after_read, microseconds_before_write, fails_reads;

#define OF_LIBC(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
    const ssize_t result = fails_reads ? (errno = EIO, -1) : OF_LIBC(pread)(descriptor, bytes, size, offset);
    usleep(microseconds_after_read);
    return result;
}

ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
    usleep(microseconds_before_write);
    return OF_LIBC(pwrite)(descriptor, bytes, size, offset);
}

ssize_t pwritev(int descriptor, const struct iovec* pieces, int count, off_t offset) {
    usleep(microseconds_before_write);
    return OF_LIBC(pwritev)(descriptor, pieces, count, offset);
}

ssize_t writev(int descriptor, const struct iovec* pieces, int count) {
    usleep(microseconds_before_write);
    return OF_LIBC(writev)(descriptor, pieces, count);
}
