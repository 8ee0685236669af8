// The OpenSHMEM that comes with an MPI starts, moves data in its symmetric heap, and ends.
#include <csignal>

#include "companion.hpp"
#include "harness.hpp"

namespace harness {
namespace {

std::string openshmem_module() { return companion_path("openshmem", "OpenSHMEM"); }

int carry_out_in_openshmem(const std::string& function) {
    constexpr int left_out = 1 << 30;
    const int outcome =
        from_companion<int(void (*)(const char*))>(openshmem_module(), function.c_str())(step);
    if (outcome == left_out) {
        record("unsupported", "this OpenSHMEM has no teams");
    } else if (outcome < 0) {
        fail("error", "OpenSHMEM refuses a call that its header declares", {{"problem", "refused"}});
    } else if (outcome > 0) {
        fail("wrong data", text(outcome, " values are wrong after calls of OpenSHMEM"));
    }
    return outcome;
}

PROGRAM(openshmem_job) {
    carry_out_in_openshmem("start");
    board::post("started");
    report_crashes();
    carry_out_in_openshmem(argument);
    if (argument != "transfers") {
        std::signal(SIGSEGV, SIG_DFL);  // The end has a case of its own.
    }
    carry_out_in_openshmem("end");
}

// It needs UCX, and a transport of that which can reach the other rank.
Outcome run_openshmem(Job& job) {
    openshmem_module();
    Outcome outcome = job.run();
    if (!board::read("started")) {
        unsupported("OpenSHMEM does not start here");
    }
    return outcome;
}

struct Task {
    const char* name;
};

TOPIC(OpenShmem, one_of(Task{"narrow_swap"}, Task{"team_maximum"}));

CASE_P(OpenShmem, CarriesOut, Needs().ranks(2).stage()) {
    run_openshmem(Job(openshmem_job, parameter().name).doomed());
}

CASE(OpenShmemJob, MovesDataAndEnds, Needs().ranks(2).stage()) {
    Job job(openshmem_job, "transfers");
    expect_success(run_openshmem(job));
}

TOPIC(SymmetricHeap, one_of(Task{"mmap"}, Task{"sysv"}, Task{"ucx"}));

CASE_P(SymmetricHeap, IsServedByEachComponent, Needs().ranks(2).stage().full()) {
    expect_success(run_openshmem(Job(openshmem_job, "transfers").set("OMPI_MCA_sshmem", parameter().name)));
}

}  // namespace
}  // namespace harness
