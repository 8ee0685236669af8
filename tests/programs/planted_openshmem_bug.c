/* Sits between the cases and an OpenSHMEM, and leaves out the last element of each put. */
#include <dlfcn.h>
#include <stddef.h>

void shmem_long_put(long* target, const long* source, size_t count, int rank) {
    void* const library = dlopen("liboshmem.so.40", RTLD_LAZY | RTLD_NOLOAD);
    void (*const put)(long*, const long*, size_t, int) = dlsym(library, "pshmem_long_put");
    put(target, source, count - 1, rank);
}
