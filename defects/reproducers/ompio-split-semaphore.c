/*
 * Two groups open files of one name in two folders, and the ranks of the second end up with different
 * semaphores for one shared file pointer. The program only delays sem_open.
 * Launch: mpiexec -n 4 ./reproducer
 */
#include "frame.h"

#include <dlfcn.h>
#include <sys/stat.h>

static unsigned long inode;

void* sem_open(const char* name, int flags, unsigned mode, unsigned value) {
    void* (*next)(const char*, int, ...) = dlsym(RTLD_NEXT, "sem_open");
    sleep(rank == 2 ? 0 : rank == 3 ? 3 : 1);
    void* semaphore = next(name, flags, mode, value);
    char path[300];
    struct stat status = {0};
    snprintf(path, sizeof path, "/dev/shm/sem.%s", name + (name[0] == '/'));
    stat(path, &status);
    inode = status.st_ino;
    return semaphore;
}

static void reproduce(void) {
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &pair);
    char path[64];
    mkdir(rank < 2 ? "first" : "second", 0700);
    snprintf(path, sizeof path, "%s/reproducer.dat", rank < 2 ? "first" : "second");
    MPI_File file;
    MPI_File_open(pair, path, MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                  &file);
    MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    unsigned long inodes[4];
    MPI_Allgather(&inode, 1, MPI_UNSIGNED_LONG, inodes, 1, MPI_UNSIGNED_LONG, MPI_COMM_WORLD);
    expect("semaphores of ranks 2 and 3", 1, inodes[2] == inodes[3] ? 1 : 2);
    MPI_File_close(&file);
}
