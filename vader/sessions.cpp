// A program may start MPI through a session, end it, and start another, and loses no descriptor on the way.
#include "harness.hpp"

namespace harness {
namespace {

#ifdef MPI_SESSION_NULL
constexpr bool has_sessions = true;

void use_a_session() {
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm communicator = MPI_COMM_NULL;
    CHECKED(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
    CHECKED(MPI_Group_from_session_pset(session, "mpi://WORLD", &group));
    CHECKED(MPI_Comm_create_from_group(group, "rmaguard", MPI_INFO_NULL, MPI_ERRORS_RETURN, &communicator));
    int ranks = 1;
    CHECKED(MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, communicator));
    if (ranks != 2) {
        fail("wrong data", text("a session of 2 ranks counted ", ranks));
    }
    CHECKED(MPI_Comm_free(&communicator));
    CHECKED(MPI_Group_free(&group));
    CHECKED(MPI_Session_finalize(&session));
}
#else
constexpr bool has_sessions = false;
void use_a_session() {}
#endif

PROGRAM(job_with_sessions) {
    report_crashes();
    use_a_session();
    const std::size_t after_first = names_in("/proc/self/fd").size();
    for (int done = 1; done < std::stoi(argument); ++done) {
        note("in a later session", {{"condition", "later_session"}});
        use_a_session();
    }
    if (const std::size_t now = names_in("/proc/self/fd").size(); now > after_first) {
        fail("leak", text("later sessions left ", now - after_first, " more descriptors open"),
             {{"problem", "descriptors_left"}});
    }
}

void run_sessions(int count) {
    if (!has_sessions) {
        unsupported("this MPI has no sessions");
    }
    expect_success(Job(job_with_sessions, text(count)).run());
}

CASE(Sessions, StartAndEndOnce, Needs().ranks(2).stage()) { run_sessions(1); }
CASE(Sessions, StartAgainAfterTheyEnd, Needs().ranks(2).stage()) { run_sessions(3); }

}  // namespace
}  // namespace harness
