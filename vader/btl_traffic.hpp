// What the cases of the shared-memory BTL share.
#pragma once

#include "harness.hpp"

namespace harness {

// The sizes fall on both sides of the BTL's inline, eager and single-copy limits.
inline void expect_all_pairs_to_talk() {
    int round = 0;
    for (const int count : {1, 100, 2000, 100'000}) {
        const Cells sent = pattern_of(world_rank(), count, ++round);
        for (int distance = 1; distance < world_size(); ++distance) {
            const int to = (world_rank() + distance) % world_size();
            const int from = (world_rank() + world_size() - distance) % world_size();
            Cells received(count);
            CHECKED(MPI_Sendrecv(sent.data(), count, MPI_INT, to, 0, received.data(), count, MPI_INT, from, 0,
                                 world(), MPI_STATUS_IGNORE));
            EXPECT_THAT(received, HoldsPatternOf(from, round));
        }
    }
}

// Starts MPI as where /dev/shm is closed. Gives the path of this rank's BTL segment, if it has one.
inline std::string start_without_dev_shm() {
    std::string segment;
    const Interception no_dev_shm([&](const Call& call) {
        if (call.creates && is_btl_segment(call.path)) {
            segment = call.path;
        }
        return is_open_mpi() && is(call, "access") && std::string(call.path) == "/dev/shm" ? EACCES : 0;
    });
    start_mpi();
    return segment;
}

}  // namespace harness
