// A job starts, and makes its windows, under the soft limits that a login may have.
#include <fcntl.h>

#include "harness.hpp"

namespace harness {
namespace {

CASE(PmixStore, FitsAFileSizeLimitOfOneMebibyte, Needs().ranks(2).stage()) {
    const Sandbox sandbox;
    expect_success(Job(ordinary_job).soft_limit(RLIMIT_FSIZE, mebibyte).run());
}

CASE(PmixStore, SurvivesAnInterruptedFallocate, Needs().ranks(2).stage()) {
    const Sandbox sandbox;
    const Goal interrupted = Goal::if_supported("this launcher does not call posix_fallocate");
    const Outcome outcome =
        Job(ordinary_job).inject(text("launcher fallocate * 1 ", EINTR), interrupted).run();
    for (const std::string& call : report_lines("fired")) {
        note("interrupted " + call);
    }
    expect_success(outcome);
}

void expect_launcher_to_cope_with(rlim_t descriptors) {
    const Sandbox sandbox(2048 * mebibyte);
    expect_success(Job(ordinary_job).soft_limit(RLIMIT_NOFILE, descriptors).run());
}

// The launcher needs 3 or 4 descriptors for each local rank. The first case is the second to scale.
CASE(Descriptors, LauncherStartsMoreRanksThanItsSoftLimitAllows, Needs().ranks(8).stage()) {
    expect_launcher_to_cope_with(40);
}

CASE(Descriptors, LauncherStarts340RanksAtASoftLimitOf1024, Needs().ranks(340).stage().full()) {
    expect_launcher_to_cope_with(1024);
}

// With MPI's own, about a thousand files take every descriptor below 1024.
PROGRAM(job_with_many_files) {
    start_mpi();
    int descriptor = 0;
    while (descriptor >= 0 && descriptor < 1023) {
        descriptor = open("/dev/null", O_RDONLY);
    }
    rlimit limit{};
    if (descriptor < 0 &&
        (errno != EMFILE || getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur < 1024)) {
        broken("the rank could not take every descriptor below 1024");
    }
    note("the rank holds every descriptor below 1024", {{"condition", "no_descriptor_left"}});
    use_windows();
    finish_mpi();
}

CASE(Descriptors, RankWithAThousandFilesMakesWindows, Needs().ranks(2).stage()) {
    const Sandbox sandbox;
    expect_success(Job(job_with_many_files).soft_limit(RLIMIT_NOFILE, 1024).run());
}

}  // namespace
}  // namespace harness
