#include "sandbox.hpp"

#include <ftw.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "job.hpp"
#include "outcomes.hpp"
#include "segments.hpp"

namespace harness {
namespace {

bool write_file(const char* path, const std::string& content) {
    return static_cast<bool>(std::ofstream(path) << content << std::flush);
}

bool enter_namespaces() {
    constexpr int namespaces = CLONE_NEWNS | CLONE_NEWIPC;
    const uid_t user = geteuid();
    const gid_t group = getegid();
    // Root needs no user namespace, and would lose the way into other users' directories in one.
    return unshare(namespaces) == 0 ||
           (unshare(CLONE_NEWUSER | namespaces) == 0 && write_file("/proc/self/setgroups", "deny") &&
            write_file("/proc/self/uid_map", text(user, ' ', user, " 1")) &&
            write_file("/proc/self/gid_map", text(group, ' ', group, " 1")));
}

void mount_tmpfs(const std::string& directory, std::size_t size, unsigned long flags) {
    if (mount("rmaguard", directory.c_str(), "tmpfs", flags, text("size=", size).c_str()) != 0) {
        unsupported(text("this machine allows no private tmpfs: ", std::strerror(errno)));
    }
}

void remove_tree(const std::string& directory) {
    for (const std::string& name : names_in(directory)) {
        const std::string path = text(directory, '/', name);
        if (unlink(path.c_str()) != 0) {
            remove_tree(path);
            rmdir(path.c_str());
        }
    }
}

// One that is marked for removal outlives its process while anyone is reading that process's files in /proc.
bool has_lasting_sysv_segment() {
    std::ifstream table("/proc/sysvipc/shm");
    std::string row;
    std::getline(table, row);
    while (std::getline(table, row)) {
        unsigned mode = 0;
        if (std::sscanf(row.c_str(), "%*d %*d %o", &mode) != 1 || (mode & SHM_DEST) == 0) {
            return true;
        }
    }
    return false;
}

}  // namespace

Sandbox::Sandbox(std::size_t dev_shm_size) {
    if (scratch_directory().rfind("/dev/shm/", 0) == 0) {
        unsupported("a private /dev/shm would hide TMPDIR, which is inside it");
    }
    if (!enter_namespaces() || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) {
        unsupported(text("this machine allows no user namespace: ", std::strerror(errno)));
    }
    mount_tmpfs("/dev/shm", dev_shm_size, 0);
    // The runner cannot see these segments, and must not take their names for the real /dev/shm's.
    setenv("RMAGUARD_NO_LEDGER", "1", 1);
}

Sandbox::~Sandbox() {
    await_all_processes();
    if (!mounted_.empty()) {
        umount2(mounted_.c_str(), MNT_DETACH);
    }
    remove_tree(scratch_directory());
}

std::string Sandbox::mount_directory(std::size_t size, bool read_only) {
    mounted_ = make_scratch_directory("mounted");
    mount_tmpfs(mounted_, size, read_only ? MS_RDONLY : 0);
    return mounted_;
}

void Sandbox::expect_no_segments() const {
    await_all_processes();
    for (const std::string& name : names_in("/dev/shm")) {
        struct stat status {};
        if (stat(("/dev/shm/" + name).c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
            fail("leak", "the job left /dev/shm/" + name,
                 {{"problem", "left_behind"}, {"path", "/dev/shm/" + name}});
        }
    }
    if (has_lasting_sysv_segment()) {
        fail("leak", "the job left a System V segment", {{"problem", "left_behind"}, {"path", "sysv"}});
    }
}

void Sandbox::expect_no_temporary_files() const {
    await_all_processes();
    const auto report = [](const char* path, const struct stat*, int kind) {
        if (kind != FTW_D) {
            const std::string shown = "$TMPDIR" + std::string(path).substr(scratch_directory().size());
            fail("leak", "the job left " + shown, {{"problem", "left_behind"}, {"path", shown}});
        }
        return 0;
    };
    ftw(scratch_directory().c_str(), report, 8);
}

}  // namespace harness
