// Several jobs of one user on one node leave each other alone.

#include <fstream>
#include <iomanip>

#include "harness.hpp"

namespace harness {
namespace {

struct Hold {
    const char* name;
    const char* rule;
};

TOPIC(SessionDirectoryRace, one_of(Hold{"after_the_top", "launcher mkdir directory1 1 hold-after"},
                                   Hold{"before_its_own", "launcher mkdir directory2 1 hold-before"}));

// As under `ctest -j`: one launcher is held while it makes its session directory, and another comes and goes.
CASE_P(SessionDirectoryRace, HeldLauncherStillStarts, Needs().ranks(2).stage()) {
    Job held(ordinary_job);
    held.inject(parameter().rule, Goal::if_supported("this launcher makes no session directory")).start();
    await("the launcher to be held", [&] { return held.has_ended() || !report_lines("held").empty(); });
    if (report_lines("held").empty()) {
        expect_success(held.wait());
        return;
    }
    note("held " + report_lines("fired").at(0), {{"condition", "launcher_held"}});
    // The other job has no guard, whatever this one has.
    expect_success(Job(ordinary_job).unguarded().run());
    std::ofstream(reports_directory() + "/release") << "go";
    expect_success(held.wait());
}

PROGRAM(twin_job) {
    start_mpi();
    for (const Segment& segment : mapped_segments()) {
        if ((is_btl_segment(segment.path) || segment.path.rfind("/dev/shm/mpich_shm_", 0) == 0) &&
            world_rank() == 0) {
            const std::string notice = text("segment-", segment.inode);
            if (board::read(notice)) {
                hazard("wrong data", "two jobs in twin PID namespaces both map " + segment.path,
                       {{"problem", "shared_segment"}, {"path", segment.path}});
                abandon_launch();  // Their queues are one now, and anything could follow.
            }
            board::post(notice);
        }
    }
    world().barrier();
    board::post(argument + "-twin-runs");
    board::await("second-twin-runs");
    use_windows();
    finish_mpi();
}

// Containers with one host name and one /dev/shm: their launchers have the same pid, and start in the
// same second.
CASE(TwinPidNamespaces, JobsKeepTheirOwnSegments, Needs().ranks(2).stage()) {
    const Sandbox sandbox;
    Job first(twin_job, "first");
    Job second(twin_job, "second");
    const std::string now = text(time(nullptr));
    first.set("RMAGUARD_LAUNCHER_TIME", now);
    second.set("RMAGUARD_LAUNCHER_TIME", now);
    first.in_new_pid_namespace().temporary_directory(make_scratch_directory("first")).start();
    await("the first job to run", [&] { return first.has_ended() || board::read("first-twin-runs"); });
    Goal::required("the first job ended before the second could start").reach_if(!first.has_ended());
    if (first.has_ended()) {
        expect_success(first.wait());
        return;
    }
    note("a second job starts in a twin PID namespace", {{"condition", "twin_namespace"}});
    expect_success(second.in_new_pid_namespace().temporary_directory(make_scratch_directory("second")).run());
    board::post("second-twin-runs");
    expect_success(first.wait());
}

// Killed jobs have left every name that shmem/posix ever tries.
CASE(StaleNames, DoNotStopANewJob, Needs().ranks(2).stage().across("shmem")) {
    const Sandbox sandbox;
    for (int number = 0; number < 128; ++number) {
        std::ofstream(text("/dev/shm/open_mpi.", std::setfill('0'), std::setw(4), number)) << "stale";
    }
    Goal::required("the stale names could not be planted").reach_if(names_in("/dev/shm").size() == 128);
    expect_success(Job(ordinary_job).run());
}

}  // namespace
}  // namespace harness
