#include "rules.hpp"

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "../../shim/runtime/kernel.hpp"
#include "../../shim/runtime/mpi_paths.hpp"
#include "ledger.hpp"

namespace injector {
namespace {

std::atomic<int> occurrences{0};

const char* rule() { return getenv("RMAGUARD_INJECT"); }

// Names carry pids, hosts and random parts. What is left without them is the same in every run.
void describe_object(const Call& call, std::string_view below_tmpdir, char (&object)[64]) {
    if (strcmp(call.name, "mkdir") == 0 || strcmp(call.name, "rmdir") == 0) {
        int depth = 0;
        for (std::size_t place = 0; place + 1 < below_tmpdir.size(); ++place) {
            depth += below_tmpdir[place] == '/' && below_tmpdir[place + 1] != '/' ? 1 : 0;
        }
        snprintf(object, sizeof object, "directory%d", depth);
        return;
    }
    const char* slash = strrchr(call.path, '/');
    const char* name = slash != nullptr ? slash + 1 : call.path;
    constexpr const char* letters = "abcdefghijklmnopqrstuvwxyz";
    std::size_t length = strspn(name, letters);
    if (name[length] == '_') {
        length += 1 + strspn(name + length + 1, letters);
    }
    snprintf(object, sizeof object, "%.*s", static_cast<int>(length), name);
}

}  // namespace

bool has_rule() { return rule() != nullptr; }

void hold() {
    const shim::KeepErrno keep_errno;
    char release[PATH_MAX];
    snprintf(release, sizeof release, "%s/release", getenv("RMAGUARD_REPORTS"));
    append_line("held", "%d", getpid());
    struct stat status {};
    constexpr int cap_in_milliseconds = 120'000;
    for (int waited = 0; waited < cap_in_milliseconds && !shim::kernel::status(release, status); ++waited) {
        shim::kernel::sleep(1'000'000);
    }
}

Ruling apply_rule(const Call& call) {
    if (!has_rule()) {
        return {};  // On one of its error paths, MPICH unlinks a path that cannot be read.
    }
    const char* tmpdir = getenv("TMPDIR");
    std::string_view path = call.path;
    const bool in_tmpdir =
        tmpdir != nullptr && shim::starts_with(path, tmpdir) && path.size() > strlen(tmpdir);
    if (!in_tmpdir && !shim::starts_with(path, "/dev/shm/") && path != "sysv") {
        return {};
    }
    const shim::KeepErrno keep_errno;
    path.remove_prefix(in_tmpdir ? strlen(tmpdir) : 0);
    char object[64];
    describe_object(call, path, object);
    if (strstr(rule(), " * ") != nullptr) {
        snprintf(object, sizeof object, "*");
    }
    const char* rank = getenv("PMIX_RANK") != nullptr ? getenv("PMIX_RANK") : getenv("PMI_RANK");
    const bool opens = strstr(call.name, "open") != nullptr;
    char subject[160];
    const int length =
        snprintf(subject, sizeof subject, "%s%s %s%s %s ", rank != nullptr ? "rank" : "launcher",
                 rank != nullptr ? rank : "", call.name, opens && call.creates ? "_new" : "", object);
    if (strcmp(rule(), "trace") == 0) {
        append_line("trace", "%s", subject);
    }
    char* action = nullptr;
    if (strncmp(rule(), subject, length) != 0 || ++occurrences != strtol(rule() + length, &action, 10)) {
        return {};
    }
    append_line("fired", "%s(%s)", call.name, call.path);
    if (strcmp(action, " hold-before") == 0) {
        hold();
    }
    return {static_cast<int>(strtol(action, nullptr, 10)), strcmp(action, " hold-after") == 0};
}

}  // namespace injector
