#include "ledger.hpp"

#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "../../shim/runtime/kernel.hpp"

namespace injector {

void append_line(const char* name, const char* format, ...) {
    const char* reports = getenv("RMAGUARD_REPORTS");
    if (reports == nullptr) {
        return;
    }
    const shim::KeepErrno keep_errno;
    char text[PATH_MAX + 128];
    snprintf(text, sizeof text, "%s/%s", reports, name);
    const int descriptor = shim::kernel::open(text, O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (descriptor < 0) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text - 1, format, arguments);
    va_end(arguments);
    const size_t length = strlen(text);
    text[length] = '\n';
    syscall(SYS_write, descriptor, text, length + 1);
    shim::kernel::close(descriptor);
}

static bool is_kept() { return getenv("RMAGUARD_NO_LEDGER") == nullptr; }

bool is_new_shared_file(const char* path) {
    const shim::KeepErrno keep_errno;
    struct stat status {};
    return strncmp(path, "/dev/shm/", strlen("/dev/shm/")) == 0 && is_kept() &&
           !shim::kernel::status(path, status);
}

void record_file(const char* path, int descriptor) {
    struct stat status {};
    if (shim::kernel::status(descriptor, status)) {
        append_line("ledger", "file %d %lu %o %s", getpid(), static_cast<unsigned long>(status.st_ino),
                    status.st_mode & 0777U, path);
    }
}

void record_sysv(int identifier, int mode) {
    if (!is_kept()) {
        return;
    }
    append_line("ledger", "sysv %d %d %o sysv", getpid(), identifier, static_cast<unsigned>(mode) & 0777U);
}

}  // namespace injector
