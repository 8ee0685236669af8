// Every rank of a node creates one segment for the shared-memory BTL, and attaches those of its peers.
// After the launch the runner sees that they were removed.
#include "btl_traffic.hpp"

namespace harness {
namespace {

CASE(BtlSegments, AreCreatedAttachedAndRemoved, Needs().ranks(4).own_job()) {
    std::set<std::string> names;
    {
        const Interception watch(Goal::none(), [&](const Call& call) {
            if (call.creates && is_btl_segment(call.path)) {
                names.insert(call.path);
            }
            return 0;
        });
        start_mpi();
    }
    expect_all_pairs_to_talk();
    if (!world().any(count_btl_segments() > 1)) {
        unsupported("this job sends no messages through vader or sm segment files");
    }
    EXPECT_EQ(names.size(), 1U) << finding_mark << "rank " << world_rank() << " created " << names.size()
                                << " BTL segments";
    EXPECT_EQ(count_btl_segments(), world_size())
        << finding_mark << "rank " << world_rank() << " maps " << count_btl_segments() << " BTL segments";
}

}  // namespace
}  // namespace harness
