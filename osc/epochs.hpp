// Every way to synchronize, as a value, so that one body can run under each.
#pragma once

#include "harness.hpp"

namespace harness {

// Every component serves allocated windows, so those stand for the rest in a default check.
inline Needs pair_of_ranks() {
    return Needs().ranks(2).across("osc").fully_across("shmem").sampled_by("allocate");
}
inline Needs four_ranks() {
    return Needs().ranks(4).across("osc").fully_across("shmem").sampled_by("allocate");
}

using Accesses = std::function<void()>;

// In each of these, every rank accesses its next neighbour in the window's communicator. Before one, this
// rank's stores are done. After it, the accesses are complete at both ends, and loads see them.
struct Epoch {
    const char* name;
    bool is_passive;
    void (*run)(const RawWindow&, const Accesses&);
};

const std::vector<Epoch>& epochs();
const Epoch& epoch_named(const std::string& name);

inline void with_lock_all(const RawWindow& window, const Accesses& accesses) {
    epoch_named("lock_all").run(window, accesses);
}

// One rank announces that it goes on, and another lags behind: it waits for the notice, and then until the
// first has had the time to run ahead if it can, however loaded the machine is. It makes MPI progress
// meanwhile, which the other's call may need.
void announce(const std::string& notice);
void lag_behind(const std::string& notice);

// Waits for a notice in the same way, without the lag.
void await_with_progress(const std::string& notice);

}  // namespace harness
