/* Forces the collision of two groups: the first unlink of a window file waits for a second one. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int unlink(const char* path) {
    if (strstr(path, "/osc_rdma.") != NULL) {
        char mark[4096];
        snprintf(mark, sizeof mark, "%s.held", getenv("RMAGUARD_LOG"));
        const int first = symlink("held", mark) == 0;
        for (int waited = 0; first && waited < 60000 && access(path, F_OK) == 0; ++waited) {
            usleep(1000);
        }
    }
    return unlinkat(AT_FDCWD, path, 0);
}
