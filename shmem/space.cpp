// A window that /dev/shm cannot hold gives every rank an error. One that is granted can be used.
#include <cstring>

#include "harness.hpp"

namespace harness {
namespace {

constexpr std::size_t dev_shm_size = 96 * mebibyte;
const char* const kept_elsewhere =
    "this MPI keeps such a window outside /dev/shm, so a full one does not matter";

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
        fail("error", "only some ranks were told that the window could not be made",
             {{"problem", "only_some_told"}});
        abandon_launch();
    }
    return refused ? Allocation() : made;
}

bool was_granted(const Allocation& allocation) { return allocation.window != MPI_WIN_NULL; }

void use_and_free(const std::vector<Allocation>& allocations, std::size_t bytes) {
    char value = static_cast<char>(10 * world_rank());
    for (const Allocation& allocation : allocations) {
        if (was_granted(allocation)) {
            const FactScope facts(Facts{{"during", "first_touch"}});
            step("the first touch of a window that was granted");
            std::memset(allocation.base, ++value, bytes);
        }
    }
    world().barrier();
    for (auto last = allocations.rbegin(); last != allocations.rend(); ++last) {
        if (was_granted(*last) &&
            static_cast<std::size_t>(std::count(last->base, last->base + bytes, value--)) != bytes) {
            fail("wrong data", "a window that was granted lost what its rank stored in it");
        }
    }
    for (Allocation allocation : allocations) {
        if (was_granted(allocation)) {
            CHECKED(MPI_Win_free(&allocation.window));
        }
    }
}

PROGRAM(job_with_an_oversized_window) {
    start_mpi();
    const Allocation allocation = allocate_together(argument, dev_shm_size);
    Goal::if_supported(kept_elsewhere).reach_if(!was_granted(allocation));
    use_and_free({allocation}, dev_shm_size);
    use_windows();
    finish_mpi();
}

// Each window fits by itself, and untouched pages take no room.
PROGRAM(job_with_two_large_windows) {
    constexpr std::size_t bytes = dev_shm_size * 3 / 10;
    start_mpi();
    const std::vector allocations{allocate_together("shared", bytes), allocate_together("shared", bytes)};
    if (!was_granted(allocations[0])) {
        fail("error", "a window that /dev/shm has room for was refused");
    }
    Goal::if_supported(kept_elsewhere).reach_if(!was_granted(allocations[1]));
    use_and_free(allocations, bytes);
    finish_mpi();
}

// The library may say why it refused a window.
void expect_to_end_well(Job job) {
    const Sandbox sandbox(dev_shm_size);
    const Outcome outcome = job.run();
    expect_success({outcome.status, outcome.status == 0 ? "" : outcome.output});
    sandbox.expect_no_segments();
}

TOPIC(OversizedWindow, one_of(Flavor::allocate, Flavor::shared));

CASE_P(OversizedWindow, GivesEveryRankAnError, Needs().ranks(2).stage()) {
    expect_to_end_well(Job(job_with_an_oversized_window, name_of(parameter())));
}

CASE(GrantedWindow, CanBeTouched, Needs().ranks(2).stage()) {
    expect_to_end_well(Job(job_with_two_large_windows));
}

}  // namespace
}  // namespace harness
