#include "yielding.hpp"

#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "journal.hpp"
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
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION * 100 + OMPI_MINOR_VERSION < 401
    if (void* entry = dlsym(RTLD_DEFAULT, "opal_progress_register"); entry != nullptr && is_wanted()) {
        reinterpret_cast<int (*)(int (*)())>(entry)([] { return sched_yield(); });
    }
#endif
    // A device without UCX has no call to hook in its loop, so a timer interrupts it.
    if (is_wanted() && !is_open_mpi() && !polls_ucx) {
        struct sigaction action {};
        action.sa_handler = [](int) { syscall(SYS_sched_yield); };
        action.sa_flags = SA_RESTART;
        sigaction(SIGALRM, &action, nullptr);
        set_timer(200);
    }
}

void stop_yielding() { set_timer(0); }

}  // namespace harness

// These two are exported from the executable, so they come before libc's and UCX's own.

// Waiting ranks that only yield keep a core busy among themselves. A nap now and then frees it for a rank
// that has work, which waits on another core.
extern "C" int sched_yield() noexcept {
    constexpr unsigned yields_per_nap = 50;
    thread_local std::uint64_t step = 0;
    thread_local unsigned yields = 0;
    yields = step == harness::steps_taken() ? yields + 1 : 1;
    step = harness::steps_taken();
    if (yields % yields_per_nap == 0 && harness::is_wanted()) {
        const timespec nap{0, 100'000};
        syscall(SYS_nanosleep, &nap, nullptr);
        return 0;
    }
    return static_cast<int>(syscall(SYS_sched_yield));
}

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
