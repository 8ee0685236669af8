/* Stands in for libopen-pal: makes the file, and copies its name into the descriptor as OPAL does. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int opal_shmem_segment_create(void* name, const char* path, size_t room) {
    snprintf(name, room, "%s", path);
    if (getenv("MOCK_PAUSES") != NULL) {
        dprintf(STDOUT_FILENO, "paused\n");
        pause();
    }
    const int file = open(path, O_CREAT | O_RDWR | (getenv("MOCK_IS_PATCHED") != NULL ? O_EXCL : 0), 0600);
    return ftruncate(file, (off_t)room) + close(file);
}

/* The call goes through the dynamic linker, as a component's does. */
int create(char* name, const char* path, size_t room) { return opal_shmem_segment_create(name, path, room); }
