// Each system call that MPI makes on its own files and segments fails once, with each error that it can
// really give. The job may fall back or fail with a message. It may not hang, crash, leak or give wrong data.
//
// Without a fault this case lists the calls, and the runner then repeats it once for each.
#include <cstring>

#include "harness.hpp"

namespace harness {
namespace {

struct Error {
    const char* name;
    int number;
};

#define ERROR(name) (Error{#name, name})

// A removal can only find that someone else was quicker: MPI is not to blame for a file that will not go.
const std::map<std::string, std::vector<Error>> errors_of{
    {"open_new", {ERROR(ENOSPC), ERROR(EMFILE)}},
    {"open", {ERROR(EMFILE)}},
    {"shm_open_new", {ERROR(ENOSPC), ERROR(EMFILE)}},
    {"shm_open", {ERROR(EMFILE)}},
    {"ftruncate", {ERROR(EFBIG), ERROR(EINTR)}},
    {"fallocate", {ERROR(ENOSPC), ERROR(EINTR)}},
    {"mmap", {ERROR(ENOMEM)}},
    {"mkdir", {ERROR(ENOSPC)}},
    {"unlink", {ERROR(ENOENT)}},
    {"shm_unlink", {ERROR(ENOENT)}},
    {"rmdir", {ERROR(ENOENT)}},
    {"shmget", {ERROR(ENOSPC)}},
    {"shmat", {ERROR(ENOMEM)}},
    {"shmctl", {ERROR(EINVAL)}},
};

// As an application does, it ends the job on the first call that fails.
PROGRAM(job_that_aborts_on_error) {
    let_errors_end_the_job();
    start_mpi();
    use_windows();
    finish_mpi();
}

void list_faults() {
    expect_success(Job(job_that_aborts_on_error).inject("trace", Goal::none()).run());
    std::map<std::string, int> occurrences;
    for (const std::string& subject : report_lines("trace")) {
        std::string who;
        std::string call;
        std::string object;
        std::istringstream(subject) >> who >> call >> object;
        const int occurrence = ++occurrences[subject];
        const auto errors = errors_of.find(call);
        for (const Error& error : errors != errors_of.end() ? errors->second : std::vector<Error>()) {
            record("variant", text(who, '-', call, '-', object, '-', occurrence, '-', error.name, '\t',
                                   subject, occurrence, ' ', error.number));
        }
    }
    if (occurrences.empty()) {
        broken("the injector saw no call");
    }
}

CASE(FaultSweep, SurvivesOneFailedCall, Needs().ranks(2).sweep().across("shmem")) {
    const Sandbox sandbox;
    const char* fault = getenv("RMAGUARD_VARIANT");
    if (fault == nullptr) {
        list_faults();
        return;
    }
    const Goal fired = Goal::if_supported("this run did not make the call that was to fail");
    const Outcome outcome = Job(job_that_aborts_on_error).inject(fault, fired).run();
    expect_success_or_clear_error(outcome);
    sandbox.expect_no_segments();
}

}  // namespace
}  // namespace harness
