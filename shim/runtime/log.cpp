#include "log.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "appending.hpp"
#include "switches.hpp"

namespace shim {
namespace {

// A mend's name is a literal, so its address will do as a key.
struct Tally {
    std::atomic<const char*> mend;
    std::atomic<std::uint64_t> times;
};

Tally tallies[48];
std::atomic<pid_t> counting_process{0};

const char* log_file() {
    const char* setting = getenv("RMAGUARD_LOG");
    return setting != nullptr && std::strchr(setting, '/') != nullptr ? setting : nullptr;
}

// One write, so that the lines of many ranks never mix. A line that the log's file refuses goes to stderr.
void write_line(const char* file, Text& line) {
    const KeepErrno keep_errno;
    line << "\n";
    const int descriptor =
        file != nullptr ? kernel::open(file, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK, 0600)
                        : -1;
    const bool is_written = descriptor >= 0 && write_quietly(descriptor, line.c_str(), line.size()) > 0;
    const auto error = static_cast<std::uint64_t>(errno);
    if (descriptor >= 0) {
        kernel::close(descriptor);
    }
    if (static std::atomic<bool> has_complained{false};
        file != nullptr && !is_written && !has_complained.exchange(true)) {
        Text number;
        number << error;
        warn({"cannot write to RMAGUARD_LOG=", file, " (errno ", number.c_str(), "), so the log comes here"});
    }
    if (!is_written) {
        write_quietly(STDERR_FILENO, line.c_str(), line.size());
    }
}

void write_line(const char* file, std::initializer_list<std::string_view> pieces) {
    Text line;
    add_process_to(line);
    for (const std::string_view piece : pieces) {
        line << piece;
    }
    write_line(file, line);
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
            report({mend, " fired ", times.c_str(), tally.times == 1 ? " time" : " times"});
        }
    }
}

}  // namespace

bool has_log() {
    return asked_once([] {
        counting_process = getpid();
        const char* setting = getenv("RMAGUARD_LOG");
        return setting != nullptr && setting[0] != '\0' && std::string_view(setting) != "0";
    });
}

bool has_log_file() { return log_file() != nullptr; }

void add_process_to(Text& line) {
    line << "rmaguard: rank " << (world_rank() != nullptr ? world_rank() : "-") << " pid "
         << static_cast<std::uint64_t>(getpid()) << ": ";
}

void write_to_log(Text& line) { write_line(log_file(), line); }

void count(std::string_view mend) {
    if (!has_log()) {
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
    if (has_log()) {
        report({mend, ": ", action, " ", subject});
    }
}

void warn(std::initializer_list<std::string_view> pieces) { write_line(nullptr, pieces); }
void report(std::initializer_list<std::string_view> pieces) { write_line(log_file(), pieces); }

}  // namespace shim
