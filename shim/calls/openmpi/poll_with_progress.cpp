// poll-with-progress, for flush-makes-no-progress.
//
// A loop that waits for a flag reads it with MPI_NO_OP or a compare-and-swap, and flushes. Neither runs the
// progress engine, so every so often the read does. The flush itself stays untouched, and costs nothing more.
#include "internals.hpp"
#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "poll-with-progress";

}  // namespace

bool wants_progress_in_polls() { return needs<mend>(); }

void note_poll() {
    constexpr unsigned polls_per_progress = 32;
    __attribute__((tls_model("initial-exec"))) thread_local unsigned polls = 0;
    if (++polls % polls_per_progress == 0 && needs<mend>()) {
        count(mend);
        make_progress();
    }
}

}  // namespace shim
