// A rank that polls a window makes progress on its other traffic too.
//
// Rank 1's synchronous send can end only when rank 0's library looks at it, and rank 0 only polls. The two
// take turns for a fixed number of rounds, so a missing progress shows at once, and not as a real hang.
#include "epochs.hpp"

namespace harness {
namespace {

constexpr int rounds = 40;

// Whether the send ended while rank 0 only called `poll`. Both ranks get the answer.
bool send_ends_during(const std::function<void()>& poll) {
    MPI_Request request = MPI_REQUEST_NULL;
    // A rank may need the other's progress to get out of the caller's barrier.
    if (world_rank() == 0) {
        await_with_progress("sender-is-ready");
        CHECKED(MPI_Irecv(nullptr, 0, MPI_INT, 1, 0, world(), &request));
        board::post("receive-is-posted");
    } else {
        board::post("sender-is-ready");
        await_with_progress("receive-is-posted");
        CHECKED(MPI_Issend(nullptr, 0, MPI_INT, 0, 0, world(), &request));
    }
    int ended = 0;
    for (int round = 0; round < rounds && ended == 0; ++round) {
        if (world_rank() == 0) {
            ended = std::stoi(board::await(text("tested-", round)));
            for (int count = 0; count < 50 && ended == 0; ++count) {
                poll();
            }
            board::post(text("polled-", round));
        } else {
            for (int count = 0; count < 20 && ended == 0; ++count) {
                CHECKED(MPI_Test(&request, &ended, MPI_STATUS_IGNORE));
            }
            board::post(text("tested-", round), text(ended));
            await_with_progress(text("polled-", round));
        }
    }
    CHECKED(MPI_Wait(&request, MPI_STATUS_IGNORE));
    return ended != 0;
}

TOPIC(Progress, all_flavors);

CASE_P(Progress, IsMadeByPollingWinTest, pair_of_ranks()) {
    const Window window(world(), parameter(), 1);
    const Group other(world(), {world().next()});
    if (world_rank() == 0) {
        CHECKED(MPI_Win_post(other, 0, window));
    }
    world().barrier();
    const bool ended = send_ends_during([&] {
        int done = 0;
        CHECKED(MPI_Win_test(window, &done));
        ASSERT_EQ(done, 0) << finding_mark << "MPI_Win_test ended an epoch that no origin had started";
    });
    if (world_rank() == 0) {
        if (!ended) {
            fail("hang", "a synchronous send never ended while its receiver polled MPI_Win_test",
                 {{"problem", "no_progress"}});
        }
        CHECKED(MPI_Win_wait(window));
    } else {
        CHECKED(MPI_Win_start(other, 0, window));
        CHECKED(MPI_Win_complete(window));
    }
}

// The standard does not plainly ask a flush to do this, but programs that spin on a flag rely on it.
CASE_P(Progress, IsMadeByPollingWithAFlush, pair_of_ranks()) {
    const Window window(world(), parameter(), 1);
    CHECKED(MPI_Win_lock_all(0, window));
    world().barrier();
    const bool ended = send_ends_during([&] {
        Cell flag = 0;
        CHECKED(MPI_Fetch_and_op(nullptr, &flag, MPI_INT, 0, window.at(0), MPI_NO_OP, window));
        CHECKED(MPI_Win_flush(0, window));
    });
    if (!ended && world_rank() == 0) {
        hazard("hang", "a synchronous send never ended while its receiver polled a flag with MPI_Win_flush",
               {{"problem", "no_progress"}});
    }
    CHECKED(MPI_Win_unlock_all(window));
}

}  // namespace
}  // namespace harness
