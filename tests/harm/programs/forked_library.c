/* Makes Open MPI differ from the one that the shim knows, as a vendor's fork may. FORK says in what:
 *
 *   component   windows are served by one of another name
 *   interface   osc/rdma has another version of the components' interface
 *   window      a window's Fortran handle is not where it used to be
 *   reduction   nor is a reduction's
 *   name        an unnamed window's name is null, as after 6.0 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int differs_in(const char* part) {
    const char* chosen = getenv("FORK");
    return chosen != NULL && strcmp(chosen, part) == 0;
}

int ompi_win_set_name(void* window, const char* name) {
    int (*next)(void*, const char*) = dlsym(RTLD_NEXT, "ompi_win_set_name");
    const int is_new = strstr(name, " window ") != NULL;
    if (is_new && differs_in("interface")) {
        enum { version_of_the_interface = 18 }; /* in ints */
        int* component = dlsym(RTLD_DEFAULT, "mca_osc_rdma_component");
        if (component == NULL) {
            Dl_info caller;
            dladdr(__builtin_return_address(0), &caller);
            component = dlsym(dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD), "mca_osc_rdma_component");
        }
        component[version_of_the_interface] = 9;
    }
    return next(window, is_new && differs_in("component") ? "vendors window 3" : name);
}

/* In 6.0 a pointer to the name comes just before that to the group. */
int ompi_win_allocate_shared(size_t size, long unit, void* info, void* comm, void* base, void*** window) {
    int (*next)(size_t, long, void*, void*, void*, void***) = dlsym(RTLD_NEXT, "ompi_win_allocate_shared");
    int (*find_group)(void*, void**) = dlsym(RTLD_NEXT, "PMPI_Win_get_group");
    const int code = next(size, unit, info, comm, base, window);
    void* group = NULL;
    if (code == 0 && differs_in("name") && find_group(*window, &group) == 0) {
        void** field = *window;
        while (field[1] != group) {
            ++field;
        }
        *field = NULL;
        puts("the name is null");
    }
    return code;
}

#define MOVED_HANDLE(function, part)                      \
    int function(void* handle) {                          \
        int (*next)(void*) = dlsym(RTLD_NEXT, #function); \
        return next(handle) + 1000 * differs_in(part);    \
    }

MOVED_HANDLE(PMPI_Win_c2f, "window")
MOVED_HANDLE(PMPI_Op_c2f, "reduction")
