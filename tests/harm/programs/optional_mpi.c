/* Uses MPI only where it finds one, by a weak reference or by dlsym. It is built without any. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

extern int MPI_Init(int*, char***) __attribute__((weak));
extern int PMPI_File_close(void*) __attribute__((weak));
extern int MPI_Finalize(void) __attribute__((weak));

int main(int argc, char** argv) {
    const char* earlier_error = dlerror();
    if (MPI_Init != NULL || PMPI_File_close != NULL) {
        MPI_Init(&argc, &argv);
        MPI_Finalize();
    }
    int (*init)(int*, char***) = (int (*)(int*, char***))dlsym(RTLD_DEFAULT, "MPI_Init");
    const int is_parallel = init != NULL && init(&argc, &argv) == 0;
    puts(is_parallel ? "parallel" : (earlier_error != NULL ? earlier_error : "serial"));
    return 0;
}
