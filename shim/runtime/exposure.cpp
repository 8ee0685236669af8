#include "exposure.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "log.hpp"
#include "policy.hpp"
#include "record.hpp"
#include "site.hpp"
#include "switches.hpp"

namespace shim {
namespace {

constexpr std::size_t most_defects = 32;
constexpr std::size_t size_of_table = most_defects * sizeof(Exposure);

Exposure* table = nullptr;
Alarm alarms[most_defects]{};
std::size_t used = 0;
Exposure discarded;
bool is_in_a_file = false;
pid_t owner = 0;

void add_new_path_to(Text& path, const char* folder) {
    path << folder << "/exposures." << host_name() << "." << static_cast<std::uint64_t>(getpid()) << "."
         << kernel::nanoseconds(CLOCK_REALTIME);
}

// The file gets its blocks first, since a store into a hole on a full disk would raise SIGBUS. A write past
// the limit on a file's size would raise SIGXFSZ.
__attribute__((noinline)) void* map_file_in(const char* folder) {
    Text path;
    add_new_path_to(path, folder);
    rlimit limit{};
    const bool may_write = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size_of_table;
    const int file = may_write ? kernel::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL, 0600) : -1;
    if (file < 0) {
        return MAP_FAILED;
    }
    static const Exposure empty{};
    std::size_t size = 0;
    while (size < size_of_table && syscall(SYS_write, file, &empty, sizeof empty) == sizeof empty) {
        size += sizeof empty;
    }
    void* const memory =
        size == size_of_table ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    kernel::close(file);
    return memory;
}

void make_table() {
    const char* folder = getenv("RMAGUARD_ROLL");
    void* memory = folder != nullptr ? map_file_in(folder) : MAP_FAILED;
    is_in_a_file = memory != MAP_FAILED;
    if (memory == MAP_FAILED) {
        memory = mmap(nullptr, size_of_table, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    table = memory != MAP_FAILED ? static_cast<Exposure*>(memory) : nullptr;
    owner = getpid();
}

std::string_view word_for(Certainty certainty) { return certainty == Certainty::seen ? "seen" : "could"; }

void add_to_record(const Alarm& alarm, const FirstCall& first) {
    static Json item;
    item.keep(0) << R"({"defect":")" << alarm.defect << "\"";
    item.field("outcome", alarm.is_cured ? "cured" : alarm.is_guarded ? "told" : "observed");
    const std::size_t telling = item.field("certainty", word_for(alarm.certainty)).size();
    item.field("call", first.call.c_str()).field("subject", first.subject.c_str());
    item.field("site", first.site.c_str()).field("through", first.through.c_str()) << "}";
    record_event("met", item.c_str(), telling);
}

void add_line_for(const Alarm& alarm, const FirstCall& first, Text& line) {
    add_process_to(line);
    line << (alarm.is_cured ? "guarded " : "observed ") << alarm.defect << " ";
    add_job_to(line);
    line << " host=" << host_name() << " ranks=" << (world_size() != nullptr ? world_size() : "-")
         << " call=\"" << first.call.c_str() << "\" site=" << first.site.c_str()
         << " callers=" << first.callers.c_str() << " through=" << first.through.c_str()
         << " certainty=" << word_for(alarm.certainty) << " subject=" << first.subject.c_str()
         << " script=" << (ShortText() << script()).c_str() << " ";
    add_executable_to(line);
}

// One thread is in here at a time, and keeps little on its stack.
Exposure* exposure_for(const Alarm& alarm, const FirstCall& first) {
    const auto is_this = [&](const Alarm& other) {
        return other.defect == alarm.defect && other.is_cured == alarm.is_cured &&
               other.certainty == alarm.certainty;
    };
    if (const Alarm* known = std::find_if(alarms, alarms + used, is_this); known != alarms + used) {
        return table + (known - alarms);
    }
    if (is_one_of(alarm.defect, variable("RMAGUARD_RULED_OUT")) || mode_of(alarm.defect) == Mode::leave) {
        return &discarded;
    }
    if (table == nullptr) {
        make_table();
    }
    if (table == nullptr || used == most_defects) {
        return &discarded;
    }
    add_to_record(alarm, first);
    static Text line;
    add_line_for(alarm, first, line.keep(0));

    Exposure& exposure = table[used];
    std::memcpy(exposure.text, line.c_str(), std::min(line.size(), sizeof exposure.text - 1));
    const bool needs_lines = has_log() || (!is_in_a_file && has_use_for_counts());
    exposure.next_line = needs_lines && first.is_logged ? 1 : 0;
    alarms[used++] = alarm;
    // A link takes no descriptor and has no size. It tells of the first call, where the count cannot be kept.
    if (const char* folder = getenv("RMAGUARD_ROLL"); folder != nullptr && !is_in_a_file) {
        add_new_path_to(line.keep(0), folder);
        syscall(SYS_symlinkat, exposure.text, AT_FDCWD, line.c_str());
    }
    return &exposure;
}

// A forked child has its parent's counts, and keeps quiet about them.
__attribute__((destructor)) void write_exposures() {
    for (std::size_t index = 0; index < used && owner == getpid(); ++index) {
        if (table[index].calls > 1 && table[index].next_line != 0) {
            write_exposure(table[index], table[index].calls);
        }
    }
}

}  // namespace

bool has_use_for_counts() {
    return asked_once([] { return has_log() || getenv("RMAGUARD_ROLL") != nullptr || !keeps_records(); });
}

bool is_counting() {
    return asked_once([] {
        bool observes = mode_of_job() == Mode::observe;
        for_each_exception([](Mode mode, std::string_view /*defect*/,
                              void* any) { *static_cast<bool*>(any) |= mode == Mode::observe; },
                           &observes);
        return observes || has_log() || keeps_records();
    });
}

// The last entry stays empty, and so ends every search.
Exposure* add_exposure(const Alarm& alarm, const FirstCall& first) {
    static std::atomic<bool> is_taken{false};
    static std::size_t keys = 0;
    while (is_taken.exchange(true)) {
        sched_yield();
    }
    Exposure* const exposure = exposure_for(alarm, first);
    const char* const key = alarm.key();
    const auto is_this = [&](const KnownExposure& known) { return known.key == key; };
    if (keys + 1 < std::size(known_exposures) &&
        std::none_of(known_exposures, known_exposures + keys, is_this)) {
        known_exposures[keys].exposure = exposure;
        known_exposures[keys++].key = key;
    }
    is_taken = false;
    return exposure;
}

// A log in a file gets a line at each power of ten, so that a job which is killed leaves a lower bound.
void write_exposure(Exposure& exposure, std::uint64_t calls) {
    exposure.next_line = has_log_file() ? 10 * calls : UINT64_MAX;
    Text line;
    line << exposure.text << " calls=" << calls;
    write_to_log(line);
}

void add_job_to(Text& line) {
    line << "job=" << (job_id() != nullptr ? job_id() : "-")
         << " uid=" << static_cast<std::uint64_t>(getuid());
}

void add_executable_to(Text& line) { line << "executable=" << executable(); }

}  // namespace shim
