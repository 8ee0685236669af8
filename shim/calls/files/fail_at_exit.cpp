// fail-at-exit, for ompio-loses-failed-writes and its kin.
//
// Errors on files return by default, and many programs never look. So a rank that lost data, and is about to
// exit with status 0 while the damaged file is still there, exits with 74 (EX_IOERR). A program that has
// removed the file, or opened it for writing again, has dealt with it.
#include <sysexits.h>

#include <cstdlib>
#include <cstring>

#include "runtime/kernel.hpp"
#include "watched_files.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "fail-at-exit";

struct DamagedFile {
    std::atomic<int> descriptor{-1};  // follows the file when it is renamed, or the program changes directory
    struct stat identity;
    char path[sizeof WatchedFile::path];
};

constexpr int capacity = 16;
DamagedFile damaged[capacity];
std::atomic<int> ever_damaged{0};
pid_t owner = 0;

void check_at_exit(int status, void* /*unused*/) {
    for (const DamagedFile& file : damaged) {
        struct stat now {};
        if (status == 0 && getpid() == owner && file.descriptor >= 0 &&
            kernel::status(file.descriptor, now) && kernel::is_same_file(now, file.identity) &&
            now.st_nlink > 0) {
            warn({"exits with status 74, since data is missing from ", file.path, " (", mend, ")"});
            std::exit(EX_IOERR);  // glibc goes on with the remaining handlers, under the new status.
        }
    }
}

}  // namespace

void fail_at_exit_while_damaged(const WatchedFile& file) {
    if (!needs<mend>()) {
        return;
    }
    const int earlier = ever_damaged++;
    if (earlier == 0) {
        owner = getpid();
        on_exit(check_at_exit, nullptr);
    }
    DamagedFile& entry = damaged[earlier % capacity];
    entry.identity = file.identity;
    std::memcpy(entry.path, file.path, sizeof entry.path);
    if (const int oldest = entry.descriptor.exchange(kernel::open(file.path, O_PATH)); oldest >= 0) {
        kernel::close(oldest);
    }
}

void forgive_damage(const struct stat& of_file_written_again) {
    for (DamagedFile& file : damaged) {
        if (file.descriptor >= 0 && kernel::is_same_file(file.identity, of_file_written_again)) {
            kernel::close(file.descriptor.exchange(-1));
        }
    }
}

}  // namespace shim
