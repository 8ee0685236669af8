// What the cases of the shared-memory BTL share.
#pragma once

#include "harness.hpp"

namespace harness {

inline int count_btl_segments() {
    const Segments segments = mapped_segments();
    const auto is_btls = [](const Segment& segment) { return is_btl_segment(segment.path); };
    return static_cast<int>(std::count_if(segments.begin(), segments.end(), is_btls));
}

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
            expect_pattern(received, from, round);
        }
    }
}

// Starts MPI as where /dev/shm is closed. Gives the path of this rank's BTL segment.
inline std::string start_without_dev_shm() {
    std::string segment;
    {
        const Goal refused = Goal::if_supported("this MPI does not ask whether it may write to /dev/shm");
        const Interception no_dev_shm(refused, [&](const Call& call) {
            if (call.creates && is_btl_segment(call.path)) {
                segment = call.path;
            }
            return is_open_mpi() && is(call, "access") && std::string(call.path) == "/dev/shm" ? EACCES : 0;
        });
        start_mpi();
    }
    if (world().any(segment.empty())) {
        unsupported("this job has no vader or sm segment files");
    }
    if (world().any(segment.rfind(scratch_directory(), 0) != 0)) {
        unsupported("this job keeps its vader or sm segments outside its session directory");
    }
    return segment;
}

}  // namespace harness
