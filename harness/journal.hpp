// Each rank reports to a file of its own, outside MPI, so that a broken MPI cannot hide or block a result.
// The rank's stdout and stderr go to the same file, which ties a warning to the case that caused it.
#pragma once

#include <cstdint>
#include <sstream>
#include <string>

namespace harness {

// The base of whatever its destructor undoes.
struct Uncopied {
    Uncopied() = default;
    Uncopied(const Uncopied&) = delete;
    Uncopied& operator=(const Uncopied&) = delete;
};

template <typename... Pieces>
std::string text(const Pieces&... pieces) {
    std::ostringstream stream;
    static_cast<void>((stream << ... << pieces));
    return stream.str();
}

// As an initializer in C, which cannot be empty.
template <typename Items, typename Show>
std::string braced(const Items& items, Show show) {
    std::string list;
    for (const auto& item : items) {
        list += text(list.empty() ? "" : ", ", show(item));
    }
    return '{' + (list.empty() ? "0" : list) + '}';
}

// The directory that the runner reads. Ends the process if there is no runner.
const std::string& reports_directory();

// Whether the ranks of this launch may be on several hosts.
bool is_spread();

std::string host_name();

// A guest is a rank of a job that a stage started. Its output stays where it is, for the stage to read.
void open_journal(bool as_guest);

// One event: see docs/architecture.md for the kinds.
void record(const char* kind, const std::string& detail = "");

// Names what this rank does now, for the watchdog, and counts as progress.
void step(const char* description);

// The facts of the FactScopes that live. The runner reads them too, after a crash or a hang.
inline constexpr std::size_t room_for_facts = 1024;
char* current_facts();

// Changes with every step that is progress.
std::uint64_t steps_taken();

// The step of one MPI call. A call among the arguments of another gives the outer one its name back.
class CallStep : Uncopied {
public:
    explicit CallStep(const char* call);
    ~CallStep();

private:
    const char* outer_;
};

// While one lives, steps are named but are no progress: a loop that polls for ever is a hang.
class Polling : Uncopied {
public:
    Polling();
    ~Polling();
};

// While one lives, the watchdog allows a step so long, as for a copy of gigabytes.
class LongStep : Uncopied {
public:
    explicit LongStep(int seconds = 60) { record("patience", std::to_string(seconds)); }
    ~LongStep() { record("patience", "0"); }
};

// Tells the runner that this rank cannot go on, and waits for it to end the launch. Unwinding is no option:
// destructors would enter collective calls that the other ranks are not in.
[[noreturn]] void abandon_launch();

// Reports a fatal signal with a backtrace. MPI_Init may install other handlers, so call it after that too.
void report_crashes();

}  // namespace harness
