/*
 * A write through a view with gaps that the storage cuts short succeeds, and so do the sync and the close.
 * A limit on the size of files stands in for storage that is nearly full.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { count = 4096, whole = (2 * count - 1) * sizeof(int) };

int main(void) {
    static int cells[count];
    MPI_Init(NULL, NULL);
    MPI_Datatype every_other;
    MPI_Type_vector(count, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    MPI_File file;
    remove("short.dat");
    MPI_File_open(MPI_COMM_SELF, "short.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, every_other, "native", MPI_INFO_NULL);

    struct rlimit usual, low;
    getrlimit(RLIMIT_FSIZE, &usual);
    low = usual;
    low.rlim_cur = whole / 2;
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &low);
    int was_told = MPI_File_write(file, cells, count, MPI_INT, MPI_STATUS_IGNORE) != MPI_SUCCESS;
    setrlimit(RLIMIT_FSIZE, &usual);
    was_told |= MPI_File_sync(file) != MPI_SUCCESS;
    was_told |= MPI_File_close(&file) != MPI_SUCCESS;

    struct stat status;
    stat("short.dat", &status);
    remove("short.dat");
    const int wrong = !was_told && status.st_size != whole;
    if (wrong) {
        printf("WRONG: every call succeeded: expected %d bytes, found %d\n", (int)whole, (int)status.st_size);
    } else {
        puts("OK");
    }
    fflush(stdout);
    MPI_Type_free(&every_other);
    MPI_Finalize();
    return wrong;
}
