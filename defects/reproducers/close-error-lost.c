/*
 * The kernel is made to act as NFS does when a write-back fails: the data is gone, and close says EIO.
 * MPI_File_close still returns MPI_SUCCESS.
 * Launch: mpiexec -n 1 ./reproducer
 */
#include "frame.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { BYTES = 8192 };
static const char path[] = "reproducer.data";

static void fail_close_of(int fd) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_close, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, fd, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EIO),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof rules[0], rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0 || ftruncate(fd, 0) != 0) {
        perror("cannot make the close fail");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
}

static void lose_the_data(void) {
    struct stat doomed = {0};
    struct stat opened;
    stat(path, &doomed);
    for (int fd = 0; fd < 1024; ++fd) {
        if (fstat(fd, &opened) == 0 && opened.st_dev == doomed.st_dev && opened.st_ino == doomed.st_ino) {
            fail_close_of(fd);
        }
    }
}

static void reproduce(void) {
    static char data[BYTES];
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    int was_told = MPI_File_write_at(file, 0, data, BYTES, MPI_BYTE, MPI_STATUS_IGNORE) != MPI_SUCCESS;
    lose_the_data();
    was_told |= MPI_File_close(&file) != MPI_SUCCESS;

    struct stat after = {0};
    stat(path, &after);
    unlink(path);
    expect("bytes in the file, with no error from any call", BYTES, was_told ? BYTES : after.st_size);
}
