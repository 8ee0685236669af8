// drain-before-free, for rdma-completion-after-free.
//
// The transport hands a transfer's fragment back some time after the transfer has completed, and osc/rdma
// then looks into its window. So the progress engine runs dry before the window goes. What a peer still holds
// then, it hands back before it enters the barrier of MPI_Win_free.
#include "internals.hpp"
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "drain-before-free";

}  // namespace

void prepare_to_free(const WindowFacts& facts) {
    constexpr int most_rounds = 100'000;  // Other traffic may never let up.
    if (facts.component == Component::rdma && OMPI_MAJOR_VERSION >= 5 && needs<mend>()) {
        for (int round = 0; round < most_rounds && make_progress() > 0; ++round) {
            count(mend);
        }
    }
}

}  // namespace shim
