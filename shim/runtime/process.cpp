#include "process.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>

#include "digest.hpp"
#include "kernel.hpp"
#include "lines.hpp"
#include "mpi_paths.hpp"
#include "once.hpp"

namespace shim {
namespace {

constexpr std::string_view zero("\0", 1);

bool is_an_interpreter(std::string_view name) {
    // A version may follow, as in python3.6m and julia-1.9, but julia2d is a program.
    if (starts_with(name, "python3.") && (name.back() == 'm' || name.back() == 'd' || name.back() == 't')) {
        name.remove_suffix(1);
    }
    const std::size_t stem = name.find_last_not_of("0123456789.-") + 1;
    name.remove_suffix(stem > 1 ? name.size() - stem : 0);
    constexpr std::string_view names[] = {"python", "pypy",       "julia",           "R",   "perl", "ruby",
                                          "octave", "octave-cli", "platform-python", "lua", "tclsh"};
    return std::find(std::begin(names), std::end(names), name) != std::end(names);
}

// `python -m mpi4py SCRIPT` runs the script.
void add_script_among(std::string_view words, Text& script) {
    for (take_until(words, zero); !words.empty();) {
        const std::string_view word = take_until(words, zero);
        if (word == "-m" && !starts_with(words, "mpi4py")) {
            script << take_until(words, zero);
        } else if (word == "-c" || word == "-e") {
            return;
        } else if (word == "-m" || word == "-W" || word == "-X" || word == "-t" || word == "-p") {
            take_until(words, zero);
        } else if (starts_with(word, "--file=") || !starts_with(word, "-")) {
            const std::size_t start = starts_with(word, "-") ? word.find('=') + 1 : 0;
            add_whole_path(script, {word.data() + start, word.size() - start});
        }
        if (script.size() > 0) {
            return;
        }
    }
}

__attribute__((noinline)) std::string_view find_script() {
    static char kept[PATH_MAX];
    char words[PATH_MAX];
    Text found;
    add_script_among(start_of("/proc/self/cmdline", words, sizeof words), found);
    std::copy_n(found.c_str(), found.size(), kept);
    return {kept, found.size()};
}

// A script may change its working directory before it starts MPI. glibc passes on the arguments of main.
__attribute__((constructor)) void find_script_early(int count, char** words) {
    if (count > 0 && is_an_interpreter(name_in(words[0]))) {
        script();
    }
}

// No variable of Hydra's names the launch. Its proxies, one on each host, all have the launcher's port.
std::uint64_t key_of_hydra() {
    ShortText ancestor;
    ancestor << "/proc/" << static_cast<std::uint64_t>(getppid());
    for (int generation = 0; generation < 8; ++generation) {
        char buffer[512];
        std::string_view words = start_of((ShortText(ancestor) << "/cmdline").c_str(), buffer, sizeof buffer);
        while (!words.empty()) {
            if (take_until(words, zero) == "--control-port") {
                return digest_of(take_until(words, zero));
            }
        }
        std::string_view fields = start_of((ancestor << "/stat").c_str(), buffer, sizeof buffer);
        fields.remove_prefix(fields.rfind(')') + 1);
        take_field(fields);
        ancestor = ShortText() << "/proc/" << take_field(fields);
    }
    return 0;
}

std::uint64_t key_from(std::initializer_list<const char*> variables) {
    std::uint64_t key = digest_of("");
    for (const char* variable : variables) {
        key = digest_of(getenv(variable) != nullptr ? getenv(variable) : "", digest_of(" ", key));
    }
    return getenv(*variables.begin()) != nullptr ? key : 0;
}

}  // namespace

const char* first_set(std::initializer_list<const char*> variables) {
    for (const char* variable : variables) {
        if (const char* value = getenv(variable)) {
            return value;
        }
    }
    return nullptr;
}

const char* world_rank() {
    return first_set({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"});
}
const char* world_size() { return first_set({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}); }
bool is_first_rank() { return world_rank() == nullptr || std::string_view(world_rank()) == "0"; }

const char* job_id() {
    return first_set({"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "JOB_ID", "FLUX_JOB_ID", "PMIX_NAMESPACE"});
}

// The C library's own lookup may load modules and ask a server.
const char* user_name() { return first_set({"SLURM_JOB_USER", "USER", "LOGNAME"}); }

std::string_view host_name() {
    static utsname system;
    return read_once([] { return uname(&system) == 0 ? system.nodename : "-"; });
}

std::string_view executable() {
    return read_once([] {
        const KeepErrno keep_errno;
        static char path[PATH_MAX] = "?";
        syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);
        return path;
    });
}

std::string_view script() {
    return read_once([] { return is_an_interpreter(name_in(executable())) ? find_script() : ""; });
}

// Open MPI's namespace has only 16 bits that differ from launch to launch, but its key for PSM is random.
std::uint64_t key_of_launch() {
    std::uint64_t key = key_from({"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"});
    key = key != 0 ? key : key_of_store.load();
    key = key != 0 ? key : key_from({"I_MPI_HYDRA_UUID"});
    key = key != 0 || first_set({"PMI_FD", "PMI_PORT"}) == nullptr ? key : key_of_hydra();
    key = key != 0 ? key : key_from({"PALS_APID"});
    key = key != 0 ? key : key_from({"FLUX_JOB_ID"});
    key = key != 0 ? key : key_from({"SLURM_STEP_ID", "SLURM_JOB_ID"});
    return key != 0 ? key
                    : digest_of((ShortText() << host_name() << static_cast<std::uint64_t>(getpid())).c_str());
}

}  // namespace shim
