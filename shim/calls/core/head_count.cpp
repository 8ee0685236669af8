// In a small job each rank reads every mark. In a larger one that would swamp the launcher, so a rank reads
// only those of its neighbours in a tree, and the verdict goes up and down that tree in messages. They pass
// only between ranks with like marks, and each is received before its receiver's MPI_Init returns.
#include "core/head_count.hpp"

#include <algorithm>

#include "core/mend.hpp"
#include "core/standing_aside.hpp"

namespace shim {
namespace {

constexpr int fan_out = 4;
constexpr int most_without_a_tree = 8;
constexpr int most_in_a_session = 1024;  // It has no communicator for a tree.

std::atomic<std::uint64_t> verdict{0};
int own_rank = 0;
// What the job has yet to be told. It is said only once a mend has asked.
std::atomic<const char*> excuse{"the collective mends, since MPI was started past the guard's hooks"};

bool is_like_own(std::uint64_t mark) { return (mark | refuses_pt2pt) == (own_mark | refuses_pt2pt); }

std::uint64_t joined(std::uint64_t marks, std::uint64_t more) {
    return is_like_own(marks) && is_like_own(more) ? marks | more : 0;
}

std::uint64_t read_every_mark(int size) {
    std::uint64_t marks = own_mark;
    for (int rank = 0; rank < size && marks != 0; ++rank) {
        marks = rank != own_rank ? joined(marks, mark_of(rank)) : marks;
    }
    return marks;
}

// A peer sends this before anything of the program's, and messages keep their order.
std::uint64_t receive_from(int peer) {
    std::uint64_t marks = 0;
    REAL(Recv)(&marks, 1, MPI_UINT64_T, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return marks;
}

void send_to(int peer, std::uint64_t marks) { REAL(Send)(&marks, 1, MPI_UINT64_T, peer, 0, MPI_COMM_WORLD); }

// A rank that differs cuts the tree into parts. Each part borders on such a rank, and so finds 0.
std::uint64_t join_in_a_tree(int size, std::uint64_t marks) {
    const auto first_child = static_cast<int>(std::min<long>(long{own_rank} * fan_out + 1, size));
    const int children = std::min(fan_out, size - first_child);
    const int parent = (own_rank - 1) / fan_out;
    bool takes_part[fan_out] = {};
    for (int child = 0; child < children; ++child) {
        takes_part[child] = is_like_own(mark_of(first_child + child));
        marks = takes_part[child] ? joined(marks, receive_from(first_child + child)) : 0;
    }
    if (own_rank > 0 && is_like_own(mark_of(parent))) {
        send_to(parent, marks);
        marks = receive_from(parent);
    } else if (own_rank > 0) {
        marks = 0;
    }
    for (int child = 0; child < children; ++child) {
        if (takes_part[child]) {
            send_to(first_child + child, marks);
        }
    }
    return marks;
}

// The lowest rank that has a mark speaks.
void say_who_differs(int size) {
    for (int rank = own_rank - 1; rank >= 0; --rank) {
        if (mark_of(rank) != 0) {
            return;
        }
    }
    int rank = 0;
    while (rank < size - 1 && (rank == own_rank || is_like_own(mark_of(rank)))) {
        ++rank;
    }
    Text text;
    text << "the collective mends, since rank " << static_cast<std::uint64_t>(rank)
         << (mark_of(rank) != 0 ? " has other mends on" : " has no guard, or none of those mends on");
    say_standing_aside(text.c_str());
}

// The user has switched the mends off, or the job is not guarded.
bool is_off_on_purpose() {
    return asked_once([] { return (own_mark == 0 && mode_of_job() != Mode::guard) || !may_communicate(); });
}

}  // namespace

void count_heads(MPI_Group job) {
    const KeepErrno keep_errno;
    int size = 0;
    REAL(Group_size)(job, &size);
    REAL(Group_rank)(job, &own_rank);
    // The mends of an earlier session may have gone by its excuse, so that holds for all, and for good.
    static bool has_no_verdict = false;
    if (own_mark == 0 || size == 1) {
        verdict = own_mark;
    } else if (!can_read_marks() || (!has_world() && size > most_in_a_session)) {
        has_no_verdict = true;
    } else {
        verdict = has_world() && size > most_without_a_tree
                      ? join_in_a_tree(size, has_no_verdict ? 0 : own_mark)
                      : read_every_mark(size);
        if (verdict == 0 && !has_no_verdict) {
            say_who_differs(size);
        }
    }
    excuse = has_no_verdict
                 ? "the collective mends, since the ranks cannot learn from the launcher which have the guard"
                 : nullptr;
}

std::uint64_t marks_of_the_job() { return verdict; }

bool is_whole_job_guarded() {
    if (const char* text = excuse.exchange(nullptr); text != nullptr && own_rank == 0) {
        say_standing_aside(text);
    }
    return verdict != 0;
}

bool all_are_guarded(MPI_Comm communicator) {
    if (communicator == MPI_COMM_NULL || is_off_on_purpose()) {
        return false;
    }
    if (const char* text = excuse) {
        say_standing_aside(communicator, text);
    }
    if (verdict == 0 || !has_met_other_jobs() || !spans_jobs(communicator)) {
        return verdict != 0;
    }
    if (int rank = 0;
        REAL(Comm_rank)(communicator, &rank) == MPI_SUCCESS && rank == first_of_this_job_in(communicator)) {
        say_standing_aside(
            "the collective mends on a communicator that spans several jobs, since another may lack the "
            "guard");
    }
    return false;
}

}  // namespace shim
