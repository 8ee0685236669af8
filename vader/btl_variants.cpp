// The shared-memory BTL carries messages and windows with each way of copying, and wherever its segments are.
#include <sys/wait.h>
#include <unistd.h>

#include "btl_traffic.hpp"

namespace harness {
namespace {

// Whether the library has this control variable, and, if `value` is given, whether it takes that value.
bool offers_in_this_process(const char* variable, const std::string& value) {
    int unused = 0;
    int index = 0;
    if (MPI_T_init_thread(MPI_THREAD_SINGLE, &unused) != MPI_SUCCESS ||
        MPI_T_cvar_get_index(variable, &index) != MPI_SUCCESS) {
        return false;
    }
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_T_enum values = MPI_T_ENUM_NULL;
    int count = 0;
    MPI_T_cvar_get_info(index, nullptr, nullptr, &unused, &type, &values, nullptr, nullptr, &unused, &unused);
    if (values != MPI_T_ENUM_NULL) {
        MPI_T_enum_get_info(values, &count, nullptr, nullptr);
    }
    for (int item = 0; item < count; ++item) {
        char name[64] = {};
        int length = sizeof name;
        if (MPI_T_enum_get_item(values, item, &unused, name, &length) == MPI_SUCCESS && value == name) {
            return true;
        }
    }
    return value.empty();
}

// The tool interface reads the environment once, so a child asks.
bool offers(const char* variable, const std::string& value = "") {
    const pid_t child = fork();
    if (child == 0) {
        close(STDERR_FILENO);
        _exit(offers_in_this_process(variable, value) ? 0 : 1);
    }
    int status = 1;
    return waitpid(child, &status, 0) == child && status == 0;
}

struct Mechanism {
    const char* name;
};

TOPIC(SingleCopy, one_of(Mechanism{"cma"}, Mechanism{"emulated"}, Mechanism{"none"}));

CASE_P(SingleCopy, CarriesMessagesAndWindows, Needs().ranks(2).own_job()) {
    const std::string mechanism = parameter().name;
    if (is_open_mpi() && offers("btl_vader_single_copy_mechanism", mechanism)) {
        setenv("OMPI_MCA_btl_vader_single_copy_mechanism", mechanism.c_str(), 1);
    } else if (is_open_mpi() && mechanism != "emulated" && offers("smsc_cma_priority")) {
        setenv("OMPI_MCA_smsc", mechanism == "cma" ? "cma" : "^cma,knem,xpmem", 1);
    } else {
        start_mpi();
        unsupported("this MPI has no vader or sm transport with the single-copy mechanism " + mechanism);
    }
    start_mpi();
    bool has_used_cma = false;
    {
        const Interception watch(Goal::none(), [&](const Call& call) {
            has_used_cma = has_used_cma || is(call, "process_vm_readv");
            return 0;
        });
        expect_all_pairs_to_talk();
    }
    use_windows();
    Goal::if_supported("this job sends no messages through vader or sm segment files")
        .reach_if(count_btl_segments() > 1);
    // A transport that may not use a mechanism takes another in silence.
    Goal::if_supported("the transport did not copy as the mechanism " + mechanism + " does")
        .reach_if(world().any(has_used_cma) == (mechanism == "cma"));
}

CASE(BtlSegments, WorkFromTheSessionDirectory, Needs().ranks(2).own_job()) {
    start_without_dev_shm();
    expect_all_pairs_to_talk();
    use_windows();
    // Left to chance, the unlink race would show here now and then. It has a case of its own, so here the
    // unlink succeeds whether or not the file is still there.
    const Interception forgiving(Goal::none(), [](const Call& call) {
        return call.removes && is_btl_segment(call.path) ? injector::succeed : 0;
    });
    finish_mpi();
}

}  // namespace
}  // namespace harness
