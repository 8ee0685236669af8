#include "epochs.hpp"

#include <unistd.h>

#include "scheduling.hpp"

namespace harness {
namespace {

template <int opening, int closing>
void between_fences(const RawWindow& window, const Accesses& accesses) {
    window.fence(opening);
    accesses();
    window.fence(closing | MPI_MODE_NOSUCCEED);
}

template <int post_assertion, bool polls>
void post_and_start(const RawWindow& window, const Accesses& accesses) {
    const Communicator& ring = window.communicator();
    if ((post_assertion & MPI_MODE_NOSTORE) != 0) {
        window.settle();
    }
    CHECKED(MPI_Win_post(Group(ring, {ring.previous()}), post_assertion, window));
    CHECKED(MPI_Win_start(Group(ring, {ring.next()}), 0, window));
    accesses();
    CHECKED(MPI_Win_complete(window));
    if (!polls) {
        CHECKED(MPI_Win_wait(window));
        return;
    }
    const Polling polling;
    for (int done = 0; done == 0; sched_yield()) {
        CHECKED(MPI_Win_test(window, &done));
    }
}

template <int kind, int assertion>
void under_lock(const RawWindow& window, const Accesses& accesses) {
    const int target = window.communicator().next();
    window.settle();
    CHECKED(MPI_Win_lock(kind, target, assertion, window));
    accesses();
    CHECKED(MPI_Win_unlock(target, window));
    window.settle();
}

template <int assertion>
void under_lock_all(const RawWindow& window, const Accesses& accesses) {
    window.settle();
    CHECKED(MPI_Win_lock_all(assertion, window));
    accesses();
    CHECKED(MPI_Win_unlock_all(window));
    window.settle();
}

void make_progress() {
    const Polling polling;
    int found = 0;
    CHECKED(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE));
}

}  // namespace

const std::vector<Epoch>& epochs() {
    static const std::vector<Epoch> all{
        {"fence", false, between_fences<0, 0>},
        {"fence_asserted", false, between_fences<MPI_MODE_NOPRECEDE, MPI_MODE_NOSTORE | MPI_MODE_NOPUT>},
        {"post_start", false, post_and_start<0, false>},
        {"post_start_nostore", false, post_and_start<MPI_MODE_NOSTORE, false>},
        {"post_start_test", false, post_and_start<0, true>},
        {"lock_exclusive", true, under_lock<MPI_LOCK_EXCLUSIVE, 0>},
        {"lock_shared", true, under_lock<MPI_LOCK_SHARED, 0>},
        {"lock_nocheck", true, under_lock<MPI_LOCK_EXCLUSIVE, MPI_MODE_NOCHECK>},
        {"lock_all", true, under_lock_all<0>},
        {"lock_all_nocheck", true, under_lock_all<MPI_MODE_NOCHECK>},
    };
    return all;
}

const Epoch& epoch_named(const std::string& name) {
    return *std::find_if(epochs().begin(), epochs().end(),
                         [&](const Epoch& epoch) { return name == epoch.name; });
}

void announce(const std::string& notice) { board::post(notice, text(getpid())); }

void await_with_progress(const std::string& notice) {
    await(notice, [&] {
        make_progress();
        return board::read(notice).has_value();
    });
}

void lag_behind(const std::string& notice) {
    await_with_progress(notice);
    const int process = std::stoi(board::await(notice));
    int looks = 0;
    const Turns start = turns_of(process);
    await("the other rank to run ahead", [&] {
        make_progress();
        const Turns now = turns_of(process);
        return now.nanoseconds - start.nanoseconds > 1'000'000 || now.count - start.count > 20 ||
               (++looks > 50 && !is_busy(process));
    });
}

}  // namespace harness
