/* Makes Open MPI differ from the one that the shim knows, as a vendor's fork may. FORK says in what:
 *
 *   component   windows are served by one of another name
 *   interface   osc/rdma has another version of the components' interface
 *   window      a window's Fortran handle is not where it used to be
 *   reduction   nor is a reduction's */
#define _GNU_SOURCE
#include <dlfcn.h>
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

#define MOVED_HANDLE(function, part)                      \
    int function(void* handle) {                          \
        int (*next)(void*) = dlsym(RTLD_NEXT, #function); \
        return next(handle) + 1000 * differs_in(part);    \
    }

MOVED_HANDLE(PMPI_Win_c2f, "window")
MOVED_HANDLE(PMPI_Op_c2f, "reduction")
