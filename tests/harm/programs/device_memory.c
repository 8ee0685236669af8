/* Stands in for an Open MPI that knows a GPU: its copy can reach a page that the host cannot touch. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static void* page_of(const void* address) { return (char*)address - (uintptr_t)address % 4096; }

/* A system call finds out without a signal. */
static int is_on_device(const void* address) { return access(address, F_OK) != 0 && errno == EFAULT; }

int ompi_datatype_sndrcv(const void* source, int count, void* type, void* target, int target_count,
                         void* target_type) {
    void* page = is_on_device(source) ? page_of(source) : (is_on_device(target) ? page_of(target) : NULL);
    if (page != NULL) {
        mprotect(page, 4096, PROT_READ | PROT_WRITE);
    }
    int (*copy)(const void*, int, void*, void*, int, void*) =
        (int (*)(const void*, int, void*, void*, int, void*))dlsym(RTLD_NEXT, __func__);
    const int code = copy(source, count, type, target, target_count, target_type);
    if (page != NULL) {
        mprotect(page, 4096, PROT_NONE);
    }
    return code;
}
