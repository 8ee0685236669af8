#include "log.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "kernel.hpp"
#include "switches.hpp"
#include "text.hpp"

namespace shim {
namespace {

// A mend's name is a literal, so its address will do as a key.
struct Tally {
    std::atomic<const char*> mend;
    std::atomic<std::uint64_t> times;
};

Tally tallies[48];
std::atomic<pid_t> counting_process{0};

const char* destination() {
    const char* setting = getenv("RMAGUARD_LOG");
    return setting == nullptr || setting[0] == '\0' || std::string_view(setting) == "0" ? nullptr : setting;
}

bool is_counting() {
    return asked_once([] {
        counting_process = getpid();
        return destination() != nullptr;
    });
}

// One write, so that the lines of many ranks never mix.
void write_line(const char* place, std::initializer_list<std::string_view> pieces) {
    const KeepErrno keep_errno;
    Text line;
    line << "rmaguard: rank " << (world_rank() != nullptr ? world_rank() : "-") << " pid "
         << static_cast<std::uint64_t>(getpid()) << ": ";
    for (const std::string_view piece : pieces) {
        line << piece;
    }
    line << "\n";

    const bool to_file = place != nullptr && std::strchr(place, '/') != nullptr;
    const int descriptor =
        to_file ? kernel::open(place, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK, 0600)
                : STDERR_FILENO;
    if (descriptor >= 0) {
        syscall(SYS_write, descriptor, line.c_str(), line.size());
        if (to_file) {
            kernel::close(descriptor);
        }
    }
}

// A forked child has its parent's counts, and keeps quiet about them.
__attribute__((destructor)) void write_tallies() {
    if (tallies[0].mend == nullptr || counting_process != getpid()) {
        return;
    }
    for (const Tally& tally : tallies) {
        if (const char* mend = tally.mend) {
            Text times;
            times << tally.times.load();
            write_line(destination(),
                       {mend, " fired ", times.c_str(), tally.times == 1 ? " time" : " times"});
        }
    }
}

}  // namespace

void count(std::string_view mend) {
    if (!is_counting()) {
        return;
    }
    for (Tally& tally : tallies) {
        const char* owner = nullptr;
        if (tally.mend.compare_exchange_strong(owner, mend.data()) || owner == mend.data()) {
            ++tally.times;
            return;
        }
    }
}

void log(std::string_view mend, std::string_view action, std::string_view subject) {
    count(mend);
    if (const char* place = destination()) {
        write_line(place, {mend, ": ", action, " ", subject});
    }
}

void warn(std::initializer_list<std::string_view> pieces) { write_line(nullptr, pieces); }
void report(std::initializer_list<std::string_view> pieces) { write_line(destination(), pieces); }

}  // namespace shim
