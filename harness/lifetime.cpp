#include "lifetime.hpp"

#include <dlfcn.h>

#include "outcomes.hpp"
#include "yielding.hpp"

namespace harness {
namespace {

bool running = false;
int rank = -1;
int size = 0;

// A preload may define any MPI_ name, and the PMPI_ names of the calls that it mends.
std::string loaded_library() {
    Dl_info place{};
    void* entry = dlsym(RTLD_DEFAULT, "PMPI_Get_version");
    return entry != nullptr && dladdr(entry, &place) != 0 ? place.dli_fname : "";
}

// While it starts, Open MPI redirects its help texts to the launcher. That parts them from their case, and
// 4.0.2 garbles some on the way. This puts the rank's own printer back.
class LocalHelp {
public:
    void restore() const {
        if (printer_ != nullptr && *printer_ != local_) {
            *printer_ = local_;
        }
    }

private:
    void** printer_ = static_cast<void**>(dlsym(RTLD_DEFAULT, "opal_show_help"));
    void* local_ = printer_ != nullptr ? *printer_ : nullptr;
};

}  // namespace

void start_mpi(bool with_threads) {
    const LocalHelp help;
    record("library", loaded_library());
    record("host", host_name());
    report_crashes();
    int provided = 0;
    const int code = RETURNED(
        MPI_Init_thread(nullptr, nullptr, with_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided));
    if (code != MPI_SUCCESS) {
        fail("error", text("MPI_Init_thread failed with code ", code), {{"in_call", "MPI_Init_thread"}});
        abandon_launch();
    }
    running = true;
    help.restore();
    report_crashes();
    CHECKED(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    CHECKED(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    CHECKED(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    CHECKED(MPI_Comm_size(MPI_COMM_WORLD, &size));
    record("started", text(rank, '\t', size));
    start_yielding();
}

void finish_mpi() {
    running = false;
    record("finalizing");
    if (const int code = RETURNED(MPI_Finalize()); code != MPI_SUCCESS) {
        fail("error", text("MPI_Finalize failed with code ", code), {{"in_call", "MPI_Finalize"}});
    }
    stop_yielding();
    step("after MPI_Finalize");
}

bool mpi_is_running() { return running; }
int world_rank() { return rank; }
int world_size() { return size; }

bool is_open_mpi() {
#ifdef OPEN_MPI
    return true;
#else
    return false;
#endif
}

// Every osc component but sm names a new window "COMPONENT window CID".
std::string component_of(MPI_Win window) {
    if (!is_open_mpi()) {
        return "";
    }
    char name[MPI_MAX_OBJECT_NAME] = {};
    int length = 0;
    CHECKED(MPI_Win_get_name(window, name, &length));
    const std::string words = name;
    return words.empty() ? "sm" : words.substr(0, words.find(' '));
}

void require_threads() {
    int level = 0;
    CHECKED(MPI_Query_thread(&level));
    if (level != MPI_THREAD_MULTIPLE) {
        unsupported("this MPI does not provide MPI_THREAD_MULTIPLE");
    }
}

}  // namespace harness
