/* A preload under which each BTL segment is already gone when its rank comes to unlink it. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int unlink(const char* path) {
    if (strstr(path, "/vader_segment.") != NULL) {
        unlinkat(AT_FDCWD, path, 0);
    }
    return unlinkat(AT_FDCWD, path, 0);
}
