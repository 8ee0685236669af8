#include "core/first_call.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "runtime/kernel.hpp"
#include "runtime/lines.hpp"
#include "runtime/mpi_paths.hpp"

namespace shim {
namespace {

bool is_named_like(const char* object, std::initializer_list<std::string_view> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](std::string_view prefix) { return starts_with(name_in(object), prefix); });
}

// A binding for Fortran is in one of these too.
bool is_of_mpi(const char* object) {
    return is_named_like(object, {"libmpi.", "libmpi_", "libmpich", "libmpifort", "libmpicxx.",
                                  "libopen_mpi.", "librmaguard", "mca_"});
}

// The name of a profiler, of a library for files or windows, or of a package of Python's. Otherwise it is
// empty.
std::string_view name_if_a_library(const Dl_info& frame) {
    std::string_view path = frame.dli_fname;
    if (const std::size_t place = path.rfind("-packages/"); place != path.npos) {
        path.remove_prefix(path.find('/', place) + 1);
        return take_until(path, "/.");
    }
    const char* const preloads = getenv("LD_PRELOAD");
    std::string_view name = name_in(path);
    const bool is_one =
        is_named_like(frame.dli_fname, {"libhdf5", "libnetcdf", "libpnetcdf", "libadios", "libpio", "libcgns",
                                        "libsion", "libarmci", "libga.", "libcaf_", "libdarshan", "libscorep",
                                        "libTAU", "libmpiP", "libipm", "libmpitrace"}) ||
        (starts_with(name, "lib") && frame.dli_sname != nullptr && starts_with(frame.dli_sname, "MPI_")) ||
        (preloads != nullptr && name.find(".so") != name.npos &&
         std::string_view(preloads).find(name) != name.npos);
    return is_one ? take_until(name, ".") : "";
}

// The frames are those outside MPI. An interpreter's own say nothing of its script.
void add_place(FirstCall& first, void* const* frames, int depth) {
    const link_map* own = nullptr;
    std::string_view last;
    for (int frame = 0, kept = 0; frame < depth && kept < 24; ++frame) {
        Dl_info info{};
        link_map* object = nullptr;
        if (dladdr1(frames[frame], &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0 ||
            (own != nullptr && object != own)) {
            return;
        }
        // The executable has no name here.
        const bool is_executable = object->l_name[0] == '\0';
        if (!script().empty() &&
            (is_executable || is_named_like(object->l_name, {"libpython", "libjulia"}))) {
            return;
        }
        if (const std::string_view library = is_executable || own != nullptr ? "" : name_if_a_library(info);
            !library.empty()) {
            first.through << (last.empty() || library == last ? "" : ",") << (library == last ? "" : library);
            last = library;
        } else if (!is_named_like(object->l_name, {"libc.", "libc-", "libffi", "ld-"})) {
            // A return address lies behind its call.
            ShortText& text =
                own == nullptr ? first.site << object->l_name << "+" : first.callers << (kept > 1 ? "," : "");
            (text << "0x").add(reinterpret_cast<Word>(frames[frame]) - 1 - object->l_addr, 16);
            own = object;
            ++kept;
        }
    }
}

// "MPI_Put" for that or PMPI_Put, and nothing for a symbol of another form, as Fortran's are.
std::string_view name_of_call(const char* symbol) {
    std::string_view name = symbol != nullptr ? symbol : "";
    name.remove_prefix(starts_with(name, "PMPI_") ? 1 : 0);
    const bool is_of_c = starts_with(name, "MPI_") && name.size() > 5 && name[5] >= 'a' &&
                         name.back() >= 'a' && name.rfind("_f") != name.size() - 2;
    return is_of_c ? name : "";
}

}  // namespace

void prepare_to_describe_calls() {
    int level = MPI_THREAD_SINGLE;
    if (void* frame = nullptr;
        is_counting() && REAL(Query_thread)(&level) == MPI_SUCCESS && level > MPI_THREAD_FUNNELED) {
        const KeepErrno keep_errno;
        backtrace(&frame, 1);
    }
}

void add_subject(ShortText& text, Subject subject) {
    if (subject.window == nullptr) {
        text << subject.path;
        return;
    }
    char name[MPI_MAX_OBJECT_NAME] = {};
    int length = 0;
    int* flavor = nullptr;
    MPI_Aint* size = nullptr;
    int has_flavor = 0;
    int has_size = 0;
    REAL(Win_get_name)(*subject.window, name, &length);
    REAL(Win_get_attr)(*subject.window, MPI_WIN_CREATE_FLAVOR, &flavor, &has_flavor);
    REAL(Win_get_attr)(*subject.window, MPI_WIN_SIZE, &size, &has_size);
    // Open MPI gives each window a name such as "rdma window 3", which means nothing to the user.
    if (length > 0 && !fits_pattern(name, "* window ?*")) {
        text << "the window '" << name << "'";
    } else if (has_flavor == 0 || has_size == 0 || *flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        text << (has_flavor != 0 ? "a dynamic window" : "a window");
    } else {
        text << (*flavor == MPI_WIN_FLAVOR_CREATE   ? "a created"
                 : *flavor == MPI_WIN_FLAVOR_SHARED ? "a shared"
                                                    : "an allocated")
             << " window of " << static_cast<std::uint64_t>(*size) << " bytes";
    }
}

void describe_current_call(FirstCall& first, Subject subject) {
    constexpr int deepest = 96;
    void* frames[deepest];
    const int depth = backtrace(frames, deepest);
    std::string_view call = name_of_call(last_hook);
    int caller = depth;
    for (int frame = 0; frame < depth; ++frame) {
        if (Dl_info object{}; dladdr(frames[frame], &object) != 0 && is_of_mpi(object.dli_fname)) {
            caller = frame + 1;
            call = name_of_call(object.dli_sname).empty() ? call : name_of_call(object.dli_sname);
        }
    }
    first.call << (call.empty() ? "an MPI call" : call);
    add_subject(first.subject, subject);
    add_place(first, frames + caller, depth - caller);
}

void add_type(FirstCall& first, MPI_Datatype type) {
    char name[MPI_MAX_OBJECT_NAME] = {};
    int length = 0;
    REAL(Type_get_name)(type, name, &length);
    first.call << " on " << (starts_with(name, "MPI_") ? name : "a derived datatype");
}

void add_reduction(FirstCall& first, MPI_Op op, MPI_Datatype type) {
#define NAMED(op) \
    { op, #op }
    const std::pair<MPI_Op, const char*> names[] = {
        NAMED(MPI_SUM),    NAMED(MPI_PROD),   NAMED(MPI_MAX),     NAMED(MPI_MIN),  NAMED(MPI_LAND),
        NAMED(MPI_LOR),    NAMED(MPI_LXOR),   NAMED(MPI_BAND),    NAMED(MPI_BOR),  NAMED(MPI_BXOR),
        NAMED(MPI_MAXLOC), NAMED(MPI_MINLOC), NAMED(MPI_REPLACE), NAMED(MPI_NO_OP)};
#undef NAMED
    for (const auto& [known, name] : names) {
        if (known == op) {
            first.call << ", " << name;
        }
    }
    add_type(first, type);
}

}  // namespace shim
