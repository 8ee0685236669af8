/* Makes calls of libc that the shim hooks, and no others. With OPENS_LIBRARIES it needs libdl too. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void) {
    char text[5] = "";
    const int made = mkdir("folder", 0700);
    const int file = open("folder/file", O_CREAT | O_RDWR, 0600);
    const int failures = (made != 0) + (posix_fallocate(file, 0, 4) != 0) + (write(file, "work", 4) != 4) +
                         (fsync(file) != 0) + (pread(file, text, 4, 0) != 4) + (fcntl(file, F_GETFD) != 0) +
                         (close(file) != 0) + (unlink("folder/file") != 0);
#ifdef OPENS_LIBRARIES
    if (dlopen("libm.so.6", RTLD_NOW) == NULL) {
        return 1;
    }
#endif
    printf("%s, %d failures\n", text, failures);
    return 0;
}
