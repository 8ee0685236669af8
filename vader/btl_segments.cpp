// Every rank of a node creates one segment for the shared-memory BTL, and attaches those of its peers.
// After the launch the runner sees that they were removed.
#include "harness.hpp"

namespace harness {
namespace {

int count_btl_segments() {
    const Segments segments = mapped_segments();
    return static_cast<int>(std::count_if(segments.begin(), segments.end(), [](const Segment& segment) {
        return is_btl_segment(segment.path);
    }));
}

// The sizes fall on both sides of the BTL's inline, eager and single-copy limits.
void expect_all_pairs_to_talk() {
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

CASE(BtlSegments, AreCreatedAttachedAndRemoved, Needs().ranks(4).own_job()) {
    int created = 0;
    {
        const Interception watch([&](const Call& call) {
            created += call.creates && is_btl_segment(call.path) ? 1 : 0;
            return 0;
        });
        start_mpi();
    }
    expect_all_pairs_to_talk();
    if (!world().any(count_btl_segments() > 1)) {
        unsupported("this job sends no messages through vader or sm segment files");
    }
    EXPECT_EQ(created, 1) << finding_mark << "rank " << world_rank() << " created " << created
                          << " BTL segments";
    EXPECT_EQ(count_btl_segments(), world_size())
        << finding_mark << "rank " << world_rank() << " maps " << count_btl_segments() << " BTL segments";
}

}  // namespace
}  // namespace harness
