/* Makes Open MPI put its segments into the session directory, as it does on macOS. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int access(const char* path, int mode) {
    if (strcmp(path, "/dev/shm") == 0) {
        errno = EACCES;
        return -1;
    }
    return faccessat(AT_FDCWD, path, mode, 0);
}
