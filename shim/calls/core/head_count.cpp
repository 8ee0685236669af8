// A question goes down a tree, the votes come up, and the decision goes down. A rank gives up on a question
// or a vote that does not come, since its sender may have no guard. It never gives up on the decision, whose
// sender it has heard from. A rank that has given up votes no or not at all, so a slow rank can cost the job
// its collective mends, but the ranks never disagree.
#include "core/head_count.hpp"

#include <sched.h>

#include <algorithm>

#include "runtime/kernel.hpp"
#include "runtime/text.hpp"

namespace shim {
namespace {

constexpr int fan_out = 4;
constexpr std::uint64_t second = 1'000'000'000;
constexpr std::uint64_t patience = 3 * second;
constexpr std::uint64_t never = UINT64_MAX;
constexpr std::uint64_t no = 0;

std::atomic<bool> has_failed{false};

std::uint64_t now() { return kernel::nanoseconds(CLOCK_MONOTONIC); }

// A message is this rank's `collective_mends` for yes. Both values outlive any send.
struct Link {
    MPI_Comm communicator;
    int tag;
    int peer;

    // A peer without the guard may never let a send finish.
    void send(bool yes, bool is_awaited) const {
        MPI_Request request = MPI_REQUEST_NULL;
        if (REAL(Isend)(yes ? &collective_mends : &no, 1, MPI_UINT64_T, peer, tag, communicator, &request) ==
            MPI_SUCCESS) {
            is_awaited ? REAL(Wait)(&request, MPI_STATUS_IGNORE) : REAL(Request_free)(&request);
        }
    }

    // False if nothing came.
    bool receive(std::uint64_t& message, std::uint64_t deadline) const {
        constexpr unsigned quick_tests = 256;
        MPI_Request request = MPI_REQUEST_NULL;
        if (REAL(Irecv)(&message, 1, MPI_UINT64_T, peer, tag, communicator, &request) != MPI_SUCCESS) {
            return false;
        }
        int done = 0;
        for (unsigned tests = 0; REAL(Test)(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;
             ++tests) {
            if (tests < quick_tests) {
                continue;
            }
            if (now() > deadline) {
                MPI_Status status{};
                int cancelled = 0;
                REAL(Cancel)(&request);
                REAL(Wait)(&request, &status);
                REAL(Test_cancelled)(&status, &cancelled);
                return cancelled == 0;
            }
            sched_yield();
        }
        return done != 0;
    }
};

void complain_about(int peer, bool has_answered) {
    Text rank;
    rank << static_cast<std::uint64_t>(peer);
    warn(
        {"goes on without the collective mends, since rank ", rank.c_str(),
         has_answered ? " has other mends on" : " has no guard, or has not heard from a rank that has none"});
}

}  // namespace

bool count_heads(MPI_Comm communicator, int tag) {
    constexpr int last_to_complain = 16;  // Every rank below an unguarded root has reason to.
    int rank = 0;
    int size = 0;
    REAL(Comm_rank)(communicator, &rank);
    REAL(Comm_size)(communicator, &size);
    if (collective_mends == no || size == 1 || has_failed) {
        return collective_mends != no && size == 1;
    }
    const KeepErrno keep_errno;
    const std::uint64_t deadline = now() + patience;
    const Link parent{communicator, tag, (rank - 1) / fan_out};
    std::uint64_t message = collective_mends;
    if (rank > 0 && !parent.receive(message, deadline)) {
        if (rank <= last_to_complain) {
            complain_about(parent.peer, false);
        }
        has_failed = true;
        return false;
    }
    bool yes = message == collective_mends;
    if (!yes) {
        complain_about(parent.peer, true);
    }
    const auto first_child = static_cast<int>(std::min<long>(static_cast<long>(rank) * fan_out + 1, size));
    const int children = std::min(fan_out, size - first_child);
    for (int child = 0; child < children; ++child) {
        Link{communicator, tag, first_child + child}.send(true, false);
    }
    bool has_voted[fan_out] = {};
    for (int child = 0; child < children; ++child) {
        has_voted[child] = Link{communicator, tag, first_child + child}.receive(message, deadline);
        yes = yes && has_voted[child] && message == collective_mends;
        if (!has_voted[child]) {
            complain_about(first_child + child, false);
        }
    }
    if (rank > 0) {
        parent.send(yes, false);
        yes = parent.receive(message, never) && message == collective_mends;
    }
    for (int child = 0; child < children; ++child) {
        Link{communicator, tag, first_child + child}.send(yes, has_voted[child]);
    }
    if (!yes) {
        has_failed = true;
    }
    return yes;
}

}  // namespace shim
