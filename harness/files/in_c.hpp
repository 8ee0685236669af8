// What the transcript of a program on a file needs beside MPI's calls.
#pragma once

namespace harness::files {

inline constexpr const char* file_helpers = R"(#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
static char path[64];

static void expect(const char* what, long long expected, long long found) {
    if (expected != found && !wrong++) printf("WRONG: rank %d, %s: expected %lld, found %lld\n", rank, what, expected, found);
}

static unsigned char* filled(unsigned seed, int size, int has_longs) {
    unsigned char* bytes = malloc(size + 1);
    for (int i = 0; i < size; ++i) bytes[i] = has_longs && i % 8 >= 4 ? 0 : ((seed * 40503U + i) * 2654435761U >> 16) % 126 + 1;
    return bytes;
}

/* Counts the bytes that differ, and frees them. Any value may stand where -1 is expected. */
static int differences(const short* expected, unsigned char* found, int size) {
    int count = 0;
    for (int i = 0; i < size; ++i) count += expected[i] != -1 && expected[i] != found[i];
    free(found);
    return count;
}

static unsigned char* from_file(long long first, int size) {
    unsigned char* found = calloc(size + 1, 1);
    const int descriptor = open(path, O_RDONLY);
    expect("the bytes that the file has", size, pread(descriptor, found, size, first));
    close(descriptor);
    return found;
}

static void make_file(MPI_Comm group, long long hole, int size) {
    sprintf(path, "reproducer-%d.dat", getpid());
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, group);
    const int descriptor = rank == 0 ? open(path, O_WRONLY | O_CREAT | O_EXCL, 0600) : -1;
    if (rank == 0 && (ftruncate(descriptor, hole) || pwrite(descriptor, filled(0, size, 0), size, hole) != size || close(descriptor))) {
        perror(path);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
}

)";

inline constexpr const char* slow_storage = R"(#include <dlfcn.h>
/* Slow storage makes the race certain. */
ssize_t pread(int descriptor, void* bytes, size_t size, off_t offset) {
    const ssize_t result = ((ssize_t(*)(int, void*, size_t, off_t))dlsym(RTLD_NEXT, "pread"))(descriptor, bytes, size, offset);
    usleep(4000);
    return result;
}

ssize_t pwrite(int descriptor, const void* bytes, size_t size, off_t offset) {
    usleep(1000);
    return ((ssize_t(*)(int, const void*, size_t, off_t))dlsym(RTLD_NEXT, "pwrite"))(descriptor, bytes, size, offset);
}

)";

}  // namespace harness::files
