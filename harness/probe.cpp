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

// A job that makes one window of each flavor starts and ends without a word, and leaves nothing.
CASE(Probe, JobStartsAndEndsCleanly, Needs().ranks(2).own_job().across("osc").across("shmem")) {
    start_mpi();
    for (const Flavor flavor : all_flavors) {
        const Segments before = mapped_segments();
        MPI_Win window = MPI_WIN_NULL;
        if (world().any(make_window(flavor, &window) != MPI_SUCCESS)) {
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
}

}  // namespace
}  // namespace harness
