#include "exposure.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "log.hpp"
#include "switches.hpp"

namespace shim {
namespace {

constexpr std::size_t most_defects = 24;
constexpr std::size_t size_of_table = most_defects * sizeof(Exposure);

Exposure* table = nullptr;
std::pair<std::string_view, bool> defects[most_defects];  // each with whether it is cured
std::size_t used = 0;
Exposure discarded;
bool is_in_a_file = false;
pid_t owner = 0;

std::string_view host() {
    static utsname system;
    return uname(&system) == 0 ? system.nodename : "-";
}

void add_new_path_to(Text& path, const char* folder) {
    path << folder << "/exposures." << host() << "." << static_cast<std::uint64_t>(getpid()) << "."
         << kernel::nanoseconds(CLOCK_REALTIME);
}

// The file gets its blocks first, since a store into a hole on a full disk would raise SIGBUS. A write past
// the limit on a file's size would raise SIGXFSZ.
void* map_file_in(const char* folder) {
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

Exposure* exposure_for(std::string_view defect, bool is_cured, const FirstCall& first) {
    if (const auto* known = std::find(defects, defects + used, std::pair(defect, is_cured));
        known != defects + used) {
        return table + (known - defects);
    }
    if (const char* absent = getenv("RMAGUARD_RULED_OUT"); absent != nullptr && list_names(absent, defect)) {
        return &discarded;
    }
    if (table == nullptr) {
        make_table();
    }
    if (table == nullptr || used == most_defects) {
        return &discarded;
    }
    const char* ranks = first_set({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
    Text line;
    add_process_to(line);
    line << (is_cured ? "guarded " : "observed ") << defect << " ";
    add_job_to(line);
    line << " host=" << host() << " ranks=" << (ranks != nullptr ? ranks : "-") << " call=\""
         << first.call.c_str() << "\" site=" << first.site.c_str() << " ";
    add_executable_to(line);

    Exposure& exposure = table[used];
    std::memcpy(exposure.text, line.c_str(), std::min(line.size(), sizeof exposure.text - 1));
    exposure.next_line = (has_log() || !is_in_a_file) && first.is_logged ? 1 : 0;
    defects[used++] = {defect, is_cured};
    // A link takes no descriptor and has no size. It tells of the first call, where the count cannot be kept.
    if (const char* folder = getenv("RMAGUARD_ROLL"); folder != nullptr && !is_in_a_file) {
        Text path;
        add_new_path_to(path, folder);
        syscall(SYS_symlinkat, exposure.text, AT_FDCWD, path.c_str());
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

bool is_counting() {
    return asked_once([] { return only_observes() || has_log(); });
}

// The last entry stays empty, and so ends every search.
Exposure* add_exposure(std::string_view defect, bool is_cured, const FirstCall& first) {
    static std::atomic<bool> is_taken{false};
    static std::size_t keys = 0;
    while (is_taken.exchange(true)) {
        sched_yield();
    }
    Exposure* const exposure = exposure_for(defect, is_cured, first);
    const char* const key = defect.data() + (is_cured ? 1 : 0);
    const auto is_this = [&](const KnownExposure& known) { return known.defect == key; };
    if (keys + 1 < std::size(known_exposures) &&
        std::none_of(known_exposures, known_exposures + keys, is_this)) {
        known_exposures[keys].exposure = exposure;
        known_exposures[keys++].defect = key;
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
    const char* job =
        first_set({"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "JOB_ID", "FLUX_JOB_ID", "PMIX_NAMESPACE"});
    line << "job=" << (job != nullptr ? job : "-") << " uid=" << static_cast<std::uint64_t>(getuid());
}

void add_executable_to(Text& line) {
    char executable[PATH_MAX] = "?";
    syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", executable, sizeof executable - 1);
    line << "executable=" << executable;
}

}  // namespace shim
