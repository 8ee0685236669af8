#include "core/first_call.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <utility>

#include "runtime/mpi_paths.hpp"

namespace shim {
namespace {

// A binding for Fortran is in one of these too.
bool is_of_mpi(const char* object) {
    const std::string_view name = name_in(object);
    constexpr std::string_view prefixes[] = {"libmpi.",    "libmpi_",      "libmpich",    "libmpifort",
                                             "libmpicxx.", "libopen_mpi.", "librmaguard", "mca_"};
    return std::any_of(std::begin(prefixes), std::end(prefixes),
                       [&](std::string_view prefix) { return starts_with(name, prefix); });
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

void describe_current_call(FirstCall& first) {
    constexpr int deepest = 64;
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

    Dl_info unused{};
    link_map* object = nullptr;
    if (caller < depth &&
        dladdr1(frames[caller], &unused, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) != 0) {
        // The executable has no name here. A return address lies behind its call.
        first.site << object->l_name << "+0x";
        first.site.add(reinterpret_cast<Word>(frames[caller]) - 1 - object->l_addr, 16);
    }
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
