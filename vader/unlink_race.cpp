// A rank that is slow in MPI_Finalize still finds its own BTL segment when it comes to unlink it.
//
// The case refuses Open MPI's test of /dev/shm, so that the segments go into the job's session directory,
// as they do on macOS. Then it holds rank 0 just before its unlink until the file is gone, or until nobody
// is left awake who could remove it.
#include <unistd.h>

#include "btl_traffic.hpp"

namespace harness {
namespace {

CASE(VaderUnlinkRace, SlowRankStillFindsItsSegment, Needs().ranks(4).own_job()) {
    const std::string segment = start_without_dev_shm();
    std::vector<int> others{getppid()};
    for (const std::string& process : world().gather_all(text(getpid()))) {
        if (std::stoi(process) != getpid()) {
            others.push_back(std::stoi(process));
        }
    }
    if (world_rank() != 0) {
        return;
    }

    const Goal held = Goal::if_supported("the ranks of this MPI never unlink their own segments");
    const Interception slow_unlink(held, [&](const Call& call) {
        if (call.removes && call.path == segment) {
            note_injection("held", call);
            if (await_unless_idle(others, [&] { return access(call.path, F_OK) != 0; })) {
                note("the segment was removed under its owner");
            }
        }
        return 0;
    });
    finish_mpi();
}

}  // namespace
}  // namespace harness
