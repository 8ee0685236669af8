#include "core/library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include "core/wrap.hpp"
#include "runtime/appending.hpp"
#include "runtime/lines.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/policy.hpp"
#include "runtime/record.hpp"

#if __has_include("identity.hpp")
#include "identity.hpp"
#endif

#define QUOTED(number) #number
#define DIGITS(number) QUOTED(number)

namespace shim {
namespace {

#ifdef LIBRARY_NAME
constexpr std::string_view family = LIBRARY_NAME;
constexpr std::string_view number = LIBRARY_VERSION;
#elif defined(OPEN_MPI)
constexpr std::string_view family = "Open MPI";
constexpr std::string_view number =
    DIGITS(OMPI_MAJOR_VERSION) "." DIGITS(OMPI_MINOR_VERSION) "." DIGITS(OMPI_RELEASE_VERSION);
#elif defined(MVAPICH_VERSION)
constexpr std::string_view family = "MVAPICH";
constexpr std::string_view number = MVAPICH_VERSION;
#else
constexpr std::string_view family = "MPICH";
constexpr std::string_view number = MPICH_VERSION;
#endif

// Any MPI answers this call at any time. MPICH's answer is the longest.
struct Description {
    char text[8192 + 1] = {};

    Description() {
        int length = 0;
        if (auto* const ask = REAL(Get_library_version)) {
            ask(text, &length);
        }
    }
};

// One release can come with two sets of handles: its own, and those of MPI 5's standard ABI.
bool has_loaded_standard_abi() {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(REAL(Get_library_version)), &library);
    return library.dli_fname != nullptr && starts_with(name_in(library.dli_fname), "libmpi_abi.");
}

bool has_loaded_this_release() {
    const Description description;
    const std::string_view text = description.text;
#ifdef LIBRARY_HEADLINE
    return std::string_view(text.data(), std::min(text.find('\n'), text.size())) == LIBRARY_HEADLINE;
#else
    const std::size_t start = text.find_first_of("0123456789");
    // The header of MVAPICH 4 calls itself MPICH, whose binary interface it has.
    const bool is_of_family = text.find(family) == 0 || (family == "MPICH" && text.find("MVAPICH ") == 0);
    if (!is_of_family || start == text.npos || text.find(number) != start) {
        return false;
    }
    const char behind = description.text[start + number.size()];
    return behind < '0' || behind > '9';
#endif
}

bool matches() { return has_loaded_this_release() && has_loaded_standard_abi() == has_standard_abi; }

void say_that_it_stands_aside() {
    const KeepErrno keep_errno;
    auto* const any_fits = reinterpret_cast<bool (*)()>(find_first_definition("rmaguard_calls_fit"));
    if (REAL(Get_library_version) == nullptr || (any_fits != nullptr && any_fits())) {
        return;
    }
    // Of several such libraries the first speaks, on the first rank.
    if (!is_first_rank() ||
        !in_same_object(reinterpret_cast<void*>(any_fits), reinterpret_cast<void*>(matches))) {
        return;
    }
    ShortText own;
    own << family << " " << number
        << (has_standard_abi            ? " with the standard ABI"
            : has_loaded_standard_abi() ? " with its own ABI"
                                        : "");
    Text line;
    line << "rmaguard: this job's MPI is not " << own.c_str()
         << ", so the mends that wrap MPI calls stand aside";
    if (has_log_file()) {
        Text copy = line;
        write_to_log(copy);
    }
    line << "\n";
    if (mode_of_job() != Mode::leave) {
        write_quietly(STDERR_FILENO, line.c_str(), line.size());
    }
    const std::uint64_t ranks = number_in("SLURM_STEP_NUM_TASKS", 1);
    record_start(name_of_loaded_mpi().c_str(),
                 number_in("OMPI_COMM_WORLD_SIZE", number_in("PMI_SIZE", ranks)), own.c_str());
}

}  // namespace

bool is_built_for_this_mpi() {
    enum { unknown, yes, no };
    static std::atomic<int> known{unknown};
    // Python may load an MPI later.
    if (known == unknown && REAL(Get_library_version) != nullptr &&
        known.exchange(matches() ? yes : no) == unknown && known == no) {
        say_that_it_stands_aside();
    }
    return known == yes;
}

// The answers begin as in "Open MPI v4.1.4, package" and "MPICH Version:\t4.0.2".
ShortText name_of_loaded_mpi() {
    const Description description;
    std::string_view rest = description.text;
    std::string_view line = take_until(rest, ",\n");
    ShortText name;
    for (bool has_number = false; !line.empty() && !has_number;) {
        std::string_view word = take_field(line);
        word.remove_prefix(fits_pattern(word, "v?.*") ? 1 : 0);
        has_number = word.find_first_of("0123456789") == 0;
        if (!same_name(word, "version:") && !same_name(word, "version") && word != ":") {
            name << (name.size() > 0 ? " " : "") << word;
        }
    }
    return name;
}

bool library_describes_itself_with(std::string_view text) {
    return std::string_view(Description().text).find(text) != std::string_view::npos;
}

bool has_world() {
    int initialized = 0;
    int finalized = 0;
    REAL(Initialized)(&initialized);
    REAL(Finalized)(&finalized);
    return initialized != 0 && finalized == 0;
}

void say_refused(std::string_view mend, std::string_view reason) {
    warn({mend, ": refused a call that this MPI gets wrong: ", reason});
}

bool in_same_object(const void* first, const void* second) {
    Dl_info one{};
    Dl_info other{};
    return first == second ||
           (dladdr(first, &one) != 0 && dladdr(second, &other) != 0 && one.dli_fbase == other.dli_fbase);
}

}  // namespace shim

// A shell may preload one such library for each of several MPIs. Whether this one or a later one fits.
HOOK bool rmaguard_calls_fit() {
    static shim::Next<bool()> later("rmaguard_calls_fit");
    return shim::matches() || (later.get() != nullptr && later.get()());
}
