/* Stands for a mend that leaves every kind of trace. It acts only in a process that has the guard. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As the shim does, it goes past the wrappers of libc. */
int MPI_Finalize(void) {
    enum { size = 100 << 20 };
    struct stat status;
    if (strstr(getenv("LD_PRELOAD"), "librmaguard.so") != NULL) {
        const long file = syscall(SYS_openat, AT_FDCWD, "planted", O_CREAT | O_RDWR, 0600);
        syscall(SYS_fstat, file, &status);
        syscall(SYS_fcntl, file, F_SETLK, &(struct flock){.l_type = F_RDLCK});
        syscall(SYS_pwrite64, file, &status, 1, 0);
        syscall(SYS_pread64, file, &status, 1, 0);
        syscall(SYS_ftruncate, file, 0);
        syscall(SYS_fsync, file);
        syscall(SYS_write, STDERR_FILENO, "rmaguard: planted\n", 18);
        static char* volatile memory;
        memory = memset(malloc(size), 1, size);
        PMPI_Barrier(MPI_COMM_WORLD);
        PMPI_Send(memory, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    }
    return PMPI_Finalize();
}
