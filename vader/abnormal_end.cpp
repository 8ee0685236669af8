// These jobs end wrongly on purpose. All that is judged is that they do end, and what they leave.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "harness.hpp"

namespace harness {
namespace {

constexpr int ranks = 2;

// The launcher learns of an exit twice, from the closed connection and from the signal, in either order.
// This forces the first, which is the harder one for it.
void exit_after_hanging_up() {
    const FactScope facts(Facts{{"during", "exit"}});
    step("exit(0) without MPI_Finalize");
    for (const std::string& descriptor : names_in("/proc/self/fd")) {
        fcntl(std::stoi(descriptor), F_SETFD, std::stoi(descriptor) > STDERR_FILENO ? FD_CLOEXEC : 0);
    }
    execlp("sleep", "sleep", "0.5", nullptr);
    broken("cannot run sleep");
}

PROGRAM(doomed_job) {
    start_mpi();
    const Window window(world(), Flavor::shared, 1024);
    world().barrier();
    board::post(text("parent-of-", world_rank()), text(getppid()));
    board::post(text("pid-of-", world_rank()), text(getpid()));
    board::await("all-ranks-ready");
    if (world_rank() == 1 && argument == "abort") {
        RETURNED(MPI_Abort(world(), 3));
    }
    if (world_rank() == 1 && argument == "exit") {
        exit_after_hanging_up();
    }
    step("waiting to be ended");
    while (true) {
        pause();
    }
}

int posted_pid(const char* notice, int rank) { return std::stoi(board::await(text(notice, rank))); }

// As a scheduler does it, with no chance for anyone to clean up.
void kill_everything(const Job& job) {
    const int everyone[] = {job.pid(), posted_pid("parent-of-", 0), posted_pid("pid-of-", 0),
                            posted_pid("pid-of-", 1)};
    for (const int signal : {SIGSTOP, SIGKILL}) {
        for (const int pid : everyone) {
            kill(pid, signal);
        }
    }
}

struct Ending {
    const char* name;
    void (*cause)(const Job&);
};

const Ending endings[] = {
    {"abort", [](const Job&) {}},
    {"exit", [](const Job&) {}},
    {"sigint", [](const Job& job) { kill(job.pid(), SIGINT); }},
    {"sigterm", [](const Job& job) { kill(job.pid(), SIGTERM); }},
    {"sigkill_to_a_rank", [](const Job&) { kill(posted_pid("pid-of-", 1), SIGKILL); }},
    {"sigkill_to_all", kill_everything},
};

TOPIC(AbnormalEnd, endings);

CASE_P(AbnormalEnd, LeavesNoSegment,
       Needs().ranks(ranks).stage().across("shmem").sampled_by("exit").sampled_by("sigkill_to_all")) {
    const Sandbox sandbox;
    Job job(doomed_job, parameter().name);
    job.doomed().start();
    await("the ranks to be ready",
          [&] { return job.has_ended() || (board::read("pid-of-0") && board::read("pid-of-1")); });
    Goal::required("the job ended before it could be ended").reach_if(!job.has_ended());
    if (job.has_ended()) {
        expect_success(job.wait());
        return;
    }
    board::post("all-ranks-ready");
    parameter().cause(job);
    job.wait();
    sandbox.expect_no_segments();
}

}  // namespace
}  // namespace harness
