#include "yielding.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <sys/time.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "lifetime.hpp"

namespace harness {
namespace {

std::atomic<bool> polls_ucx{false};

bool is_wanted() {
    static const bool wanted = std::getenv("RMAGUARD_YIELD") != nullptr;
    return wanted;
}

void set_timer(long microseconds) {
    const itimerval timer{{0, microseconds}, {0, microseconds}};
    setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace

void start_yielding() {
    // mpi_yield_when_idle is not enough: Open MPI before 4.1 still spins while it makes a communicator.
    if (void* entry = dlsym(RTLD_DEFAULT, "opal_progress_register"); entry != nullptr && is_wanted()) {
        reinterpret_cast<int (*)(int (*)())>(entry)([] { return sched_yield(); });
    }
    // A device without UCX has no call to hook in its loop, so a timer interrupts it.
    if (is_wanted() && !is_open_mpi() && !polls_ucx) {
        struct sigaction action {};
        action.sa_handler = [](int) { sched_yield(); };
        action.sa_flags = SA_RESTART;
        sigaction(SIGALRM, &action, nullptr);
        set_timer(200);
    }
}

void stop_yielding() { set_timer(0); }

}  // namespace harness

// Exported from the executable, so it comes before UCX's own.
extern "C" unsigned ucp_worker_progress(void* worker) {
    using Progress = unsigned (*)(void*);
    static const auto progress = [] {
        // Open MPI's components may hold UCX out of RTLD_NEXT's sight.
        void* next = dlsym(RTLD_NEXT, "ucp_worker_progress");
        void* library = next != nullptr ? nullptr : dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD);
        harness::polls_ucx = true;
        return reinterpret_cast<Progress>(library != nullptr ? dlsym(library, "ucp_worker_progress") : next);
    }();
    const unsigned events = progress(worker);
    if (events == 0 && harness::is_wanted()) {
        sched_yield();
    }
    return events;
}
