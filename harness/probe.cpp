// The first launch of every configuration. It tells the runner what the configuration really gives, and
// the warnings and leftovers that it shows are not blamed on the other cases again.
#include "harness.hpp"

namespace harness {
namespace {

int make_window(Flavor flavor, MPI_Win* window) {
    constexpr int bytes = 64;
    alignas(bytes) static char memory[bytes];
    void* base = nullptr;
    switch (flavor) {
        case Flavor::create:
            return RETURNED(MPI_Win_create(memory, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, window));
        case Flavor::allocate:
            return RETURNED(MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, window));
        case Flavor::shared:
            return RETURNED(MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, window));
        default:
            return RETURNED(MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, window));
    }
}

// By the devices that this rank has open, now that it has talked to the other.
std::string fabric_in_use() {
    const std::vector<std::string> hosts = world().gather_all(host_name());
    if (hosts.front() == hosts.back()) {
        return "shared memory";
    }
    const std::pair<const char*, const char*> fabrics[] = {
        {"/dev/cxi", "Slingshot"},
        {"/dev/hfi1", "Omni-Path"},
        {"/dev/infiniband/uverbs", "verbs (InfiniBand, RoCE or EFA)"}};
    for (const auto& [device, fabric] : fabrics) {
        for (int descriptor = 0; descriptor < 1024; ++descriptor) {
            char target[64] = {};
            if (readlink(text("/proc/self/fd/", descriptor).c_str(), target, sizeof target - 1) > 0 &&
                std::string(target).rfind(device, 0) == 0) {
                return fabric;
            }
        }
    }
    return "TCP";
}

// Empty where no file can be opened. That is for the cases of MPI-IO to report.
std::string back_end_in_use() {
    const std::string path = text(scratch_directory(), "/probe-", world().gather_all(text(getpid())).at(0));
    const int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE;
    MPI_File file = MPI_FILE_NULL;
    if (world().any(RETURNED(MPI_File_open(world(), path.c_str(), mode, MPI_INFO_NULL, &file)) !=
                    MPI_SUCCESS)) {
        return "";
    }
    std::string back_end = back_end_of(file);
    CHECKED(MPI_File_close(&file));
    return back_end;
}

// A job that makes a file, and one window of each flavor, starts and ends without a word, and leaves nothing.
CASE(Probe, JobStartsAndEndsCleanly, Needs().ranks(2).own_job().across("osc").across("shmem").across("io")) {
    start_mpi();
    for (const Flavor flavor : all_flavors) {
        const Segments before = mapped_segments();
        MPI_Win window = MPI_WIN_NULL;
        if ((flavor == Flavor::shared && is_spread()) || is_unserved(flavor)) {
            continue;
        }
        const FactScope facts(Facts{{"flavor", name_of(flavor)}});
        const int code = make_window(flavor, &window);
        if (code != MPI_SUCCESS && std::getenv("RMAGUARD_NEEDS_ALL_FLAVORS") != nullptr) {
            fail("error", text("no window of flavor ", name_of(flavor), " can be made across hosts: "),
                 {error_fact(code)}, error_text(code));
        }
        if (world().any(code != MPI_SUCCESS)) {
            continue;
        }
        record("fact", text(name_of(flavor), '\t', component_of(window)));
        for (const Segment& segment : mapped_segments() - before) {
            if (is_open_mpi() && component_of(window) != "ucx") {
                record("fact", "shmem\t" + segment.shmem_component());
            }
        }
        CHECKED(MPI_Win_free(&window));
    }
    record("fact", "fabric\t" + fabric_in_use());
    if (const std::string back_end = back_end_in_use(); !back_end.empty()) {
        record("fact", "io\t" + back_end);
    }
}

}  // namespace
}  // namespace harness
