// A window that /dev/shm cannot hold gives every rank an error. One that is granted can be used.
#include <cstring>

#include "harness.hpp"

namespace harness {
namespace {

constexpr std::size_t dev_shm_size = 96 * mebibyte;

struct Allocation {
    char* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
};

Allocation allocate_together(const std::string& flavor, std::size_t bytes) {
    Allocation made;
    const auto size = static_cast<MPI_Aint>(bytes);
    const int code =
        flavor == "shared"
            ? RETURNED(MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, world(), &made.base, &made.window))
            : RETURNED(MPI_Win_allocate(size, 1, MPI_INFO_NULL, world(), &made.base, &made.window));
    const bool refused = code != MPI_SUCCESS;
    if (world().any(refused) && world().any(!refused)) {
        fail("error", "only some ranks were told that the window could not be made");
        abandon_launch();
    }
    return refused ? Allocation() : made;
}

void use_and_free(const std::vector<Allocation>& allocations, std::size_t bytes) {
    for (Allocation allocation : allocations) {
        if (allocation.window != MPI_WIN_NULL) {
            step("the first touch of a window that was granted");
            std::memset(allocation.base, 1, bytes);
        }
    }
    world().barrier();
    for (Allocation allocation : allocations) {
        if (allocation.window != MPI_WIN_NULL) {
            CHECKED(MPI_Win_free(&allocation.window));
        }
    }
}

PROGRAM(job_with_an_oversized_window) {
    start_mpi();
    use_and_free({allocate_together(argument, dev_shm_size)}, dev_shm_size);
    use_windows();
    finish_mpi();
}

// Each window fits by itself, and untouched pages take no room.
PROGRAM(job_with_two_large_windows) {
    constexpr std::size_t bytes = dev_shm_size * 3 / 10;
    start_mpi();
    use_and_free({allocate_together("shared", bytes), allocate_together("shared", bytes)}, bytes);
    finish_mpi();
}

// The library may say why it refused a window.
void expect_to_end_well(Job job) {
    const Sandbox sandbox(dev_shm_size);
    const Outcome outcome = job.run();
    expect_success({outcome.status, outcome.status == 0 ? "" : outcome.output});
    sandbox.expect_no_segments();
}

class OversizedWindow : public testing::TestWithParam<Flavor> {};

CASE_P(OversizedWindow, GivesEveryRankAnError, Needs().ranks(2).stage()) {
    expect_to_end_well(Job(job_with_an_oversized_window, name_of(GetParam())));
}

PARAMETERS(OversizedWindow, testing::Values(Flavor::allocate, Flavor::shared));

CASE(GrantedWindow, CanBeTouched, Needs().ranks(2).stage()) {
    expect_to_end_well(Job(job_with_two_large_windows));
}

}  // namespace
}  // namespace harness
