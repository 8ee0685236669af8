#include "journal.hpp"

#include <execinfo.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace harness {
namespace {

// Mapped from a file, so a step costs no system call.
struct StepPage {
    std::atomic<std::uint64_t> progress;
    char description[248];
    char facts[room_for_facts];
};

int journal = STDERR_FILENO;
StepPage unmapped_page;
StepPage* page = &unmapped_page;
thread_local int polling_depth = 0;
thread_local const char* current_call = nullptr;

[[noreturn]] void give_up(const std::string& path) {
    std::perror(path.c_str());
    std::_Exit(2);
}

void write_all(const char* bytes, std::size_t size) {
    if (write(journal, bytes, size) != static_cast<ssize_t>(size)) {
        std::_Exit(2);
    }
}

void write_literal(const char* literal) { write_all(literal, std::strlen(literal)); }

const std::pair<int, const char*> fatal_signals[] = {{SIGSEGV, "\036crash\tSIGSEGV\n"},
                                                     {SIGBUS, "\036crash\tSIGBUS\n"},
                                                     {SIGABRT, "\036crash\tSIGABRT\n"},
                                                     {SIGFPE, "\036crash\tSIGFPE\n"},
                                                     {SIGILL, "\036crash\tSIGILL\n"}};

void on_fatal_signal(int number) {
    for (const auto& [fatal, event] : fatal_signals) {
        write_literal(fatal == number ? event : "");
    }
    void* frames[16];
    backtrace_symbols_fd(frames, backtrace(frames, 16), journal);
    abandon_launch();
}

}  // namespace

const std::string& reports_directory() {
    static const std::string directory = [] {
        const char* setting = std::getenv("RMAGUARD_REPORTS");
        if (setting == nullptr) {
            std::fputs("These cases need their runner: use `rmaguard check` or `ctest`.\n", stderr);
            std::_Exit(2);
        }
        return std::string(setting);
    }();
    return directory;
}

bool is_spread() { return std::getenv("RMAGUARD_SPREAD") != nullptr; }

std::string host_name() {
    char name[256] = {};
    gethostname(name, sizeof name - 1);
    return name;
}

void open_journal(bool as_guest) {
    // Other hosts, and jobs in twin PID namespaces, have the same pids.
    const std::string key = as_guest      ? text(getpid(), ".job", std::getenv("RMAGUARD_JOB"))
                            : is_spread() ? text(getpid(), '-', std::hash<std::string>()(host_name()))
                                          : text(getpid());
    const std::string steps = text(reports_directory(), "/step.", key);
    const int descriptor = open(steps.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0 || write(descriptor, &unmapped_page, sizeof(StepPage)) < 0) {
        give_up(steps);
    }
    void* mapping = mmap(nullptr, sizeof(StepPage), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (mapping == MAP_FAILED) {
        give_up(steps);
    }
    page = static_cast<StepPage*>(mapping);
    close(descriptor);

    const std::string path = text(reports_directory(), "/journal.", key);
    journal = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (journal < 0) {
        give_up(path);
    }
    if (as_guest) {
        return;
    }
    // Hydra takes the end of a rank's pipes for the end of the rank, so they stay open.
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        fcntl(stream, F_DUPFD_CLOEXEC, 3);
        dup2(journal, stream);
    }
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
}

void record(const char* kind, const std::string& detail) {
    std::string line = std::string("\x1e") + kind + '\t';
    for (const char letter : detail) {
        line += letter == '\n' || letter == '\x1e' ? ' ' : letter;
    }
    line += '\n';
    write_all(line.data(), line.size());
}

void step(const char* description) {
    std::strncpy(page->description, description, sizeof page->description - 1);
    if (polling_depth == 0) {
        page->progress.fetch_add(1, std::memory_order_relaxed);
    }
}

char* current_facts() { return page->facts; }

std::uint64_t steps_taken() { return page->progress.load(std::memory_order_relaxed); }

CallStep::CallStep(const char* call) : outer_(std::exchange(current_call, call)) { step(call); }

CallStep::~CallStep() {
    current_call = outer_;
    if (outer_ != nullptr) {
        step(outer_);
    }
}

Polling::Polling() { ++polling_depth; }
Polling::~Polling() { --polling_depth; }

void abandon_launch() {
    write_literal("\036abandon\t\n");
    while (true) {
        pause();
    }
}

void report_crashes() {
    void* frame = nullptr;
    backtrace(&frame, 1);  // The first call loads a library, which a handler must not do.

    static char spare_stack[64 * 1024];
    const stack_t stack{spare_stack, 0, sizeof spare_stack};
    sigaltstack(&stack, nullptr);

    struct sigaction action {};
    action.sa_handler = on_fatal_signal;
    action.sa_flags = SA_ONSTACK;
    for (const auto& [number, event] : fatal_signals) {
        sigaction(number, &action, nullptr);
    }
}

}  // namespace harness
