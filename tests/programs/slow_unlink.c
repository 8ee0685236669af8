/* Holds rank 0 before it unlinks its vader segment, to give the launcher time to remove the file. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int unlink(const char* path) {
    const char* rank = getenv("OMPI_COMM_WORLD_RANK");
    if (rank != NULL && strcmp(rank, "0") == 0 && strstr(path, "/vader_segment.") != NULL) {
        const int in_session = strstr(path, "/ompi.") != NULL;
        for (int waited = 0; waited < (in_session ? 60000 : 500) && access(path, F_OK) == 0; ++waited) {
            usleep(1000);
        }
        printf("held, and the file is %s\n", access(path, F_OK) == 0 ? "there" : "gone");
    }
    return unlinkat(AT_FDCWD, path, 0);
}
