// A correct job ends with status 0, although its launcher gets no processor just as the ranks say goodbye.
#include <unistd.h>

#include <csignal>

#include "harness.hpp"

namespace harness {
namespace {

PROGRAM(job_that_waits_to_say_goodbye) {
    start_mpi();
    const Interception hold(Goal::none(), [](const Call& call) {
        if (is(call, "PMIx_Finalize")) {
            board::post(text("goodbye-", world_rank()));
            board::await("paused");
        }
        return 0;
    });
    finish_mpi();
}

// PMIx waits two seconds for an answer.
CASE(SlowLauncher, StillHearsThatTheRanksHaveFinalized, Needs().ranks(2).stage().full()) {
    const LongStep long_step;
    Job job(job_that_waits_to_say_goodbye);
    job.start();
    const auto are_leaving = [] { return board::read("goodbye-0") && board::read("goodbye-1"); };
    await("the ranks to say goodbye", [&] { return job.has_ended() || are_leaving(); });
    Goal::if_supported("the ranks do not call PMIx_Finalize").reach_if(are_leaving());
    if (are_leaving()) {
        note("the launcher is stopped for three seconds", {{"condition", "launcher_stopped"}});
        kill(job.pid(), SIGSTOP);
        board::post("paused");
        sleep(3);
        kill(job.pid(), SIGCONT);
    }
    // The launcher says that it passes SIGCONT on.
    Outcome outcome = job.wait();
    if (const std::size_t notice = outcome.output.find("Forwarding signal"); notice != std::string::npos) {
        const std::size_t line = outcome.output.rfind('\n', notice) + 1;
        outcome.output.erase(line, outcome.output.find('\n', notice) - line + 1);
    }
    expect_success(outcome);
}

}  // namespace
}  // namespace harness
