// Before an ordinary lock on a target that has had one with `MPI_MODE_NOCHECK`, has MPICH drop its note of
// that.
//
// MPICH drops its record of a target at an unlock if MPIR_CVAR_CH4_RMA_MEM_EFFICIENT is on. So that is on for
// one empty epoch with the assertion, which sends nothing. It must not stay on: threads look for records
// without the library's lock, and can crash while one is being made anew.
#pragma once

#include <pthread.h>

#include <utility>

#include "core/handle_table.hpp"
#include "mpich/calls.hpp"

namespace shim {

struct ForgetNocheck : Mend {
    static constexpr std::string_view name = "forget-nocheck";

    static void note(const Made& made) { unchecked.remove(made.window); }

    static bool concerns(const Lock& call) {
        return is_unchecked(call) | has_seen_one.load(std::memory_order_relaxed);
    }

    static bool triggers(const Lock& call) {
        const Targets* const targets =
            is_unchecked(call) || call.rank < 0 ? nullptr : unchecked.find(call.window);
        return targets != nullptr && targets->by_rank[call.rank % Targets::most];
    }

    static int follow(const Lock& call, Rest<Lock> rest) {
        const int code = rest(call);
        if (Targets* targets = code == MPI_SUCCESS && is_unchecked(call) && call.rank >= 0
                                   ? targets_of(call.window)
                                   : nullptr) {
            targets->by_rank[call.rank % Targets::most].store(true, std::memory_order_relaxed);
            if (call.rank >= Targets::most) {
                targets->are_shared = true;
            }
        }
        return code;
    }

    // A lock that is out of place gets its error from the empty epoch.
    static int act(const Lock& call, Rest<Lock> rest) {
        const int code = REAL(Win_lock)(call.type, call.rank, MPI_MODE_NOCHECK, call.window);
        if (code != MPI_SUCCESS) {
            return code;
        }
        unlock_and_forget(call);
        if (Targets& targets = *unchecked.find(call.window);
            !targets.are_shared && call.rank < Targets::most) {
            targets.by_rank[call.rank] = false;
        }
        return rest(call);
    }

private:
    struct Targets {
        static constexpr int most = 4096;
        std::atomic<bool> by_rank[most];
        std::atomic<bool> are_shared;  // several ranks have one place
    };

    static constexpr const char* variable = "MPIR_CVAR_CH4_RMA_MEM_EFFICIENT";
    static inline HandleTable<Targets> unchecked;
    static inline std::atomic<bool> has_seen_one{false};
    static inline pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    static bool is_unchecked(const Lock& call) { return (call.assertion & MPI_MODE_NOCHECK) != 0; }

    static Targets* targets_of(MPI_Win window) {
        Targets* targets = unchecked.find(window);
        if (targets == nullptr && asked_once([] {
                return has_ch4_device() && !is_set_to(variable, {"1", "true", "yes"});
            })) {
            pthread_mutex_lock(&mutex);
            targets = unchecked.find(window);
            targets = targets != nullptr ? targets : unchecked.add(window);
            has_seen_one = true;
            pthread_mutex_unlock(&mutex);
        }
        return targets;
    }

    // The tool interface stays open: when its last user closes it, MPICH 4 frees its tables for good.
    static MPI_T_cvar_handle open_variable() {
        int unused = 0;
        int index = 0;
        MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
        const bool is_open = REAL(T_init_thread)(MPI_THREAD_MULTIPLE, &unused) == MPI_SUCCESS &&
                             REAL(T_cvar_get_index)(variable, &index) == MPI_SUCCESS &&
                             REAL(T_cvar_handle_alloc)(index, nullptr, &handle, &unused) == MPI_SUCCESS;
        if (!is_open) {
            say_standing_aside("forget-nocheck, since this MPI lacks the control variable that it needs");
        }
        return is_open ? handle : MPI_T_CVAR_HANDLE_NULL;
    }

    static void unlock_and_forget(const Lock& call) {
        static bool has_looked = false;
        static MPI_T_cvar_handle handle;
        pthread_mutex_lock(&mutex);
        if (!std::exchange(has_looked, true)) {
            handle = open_variable();
        }
        int before = 0;
        const int on = 1;
        const bool is_switched = handle != MPI_T_CVAR_HANDLE_NULL &&
                                 REAL(T_cvar_read)(handle, &before) == MPI_SUCCESS &&
                                 REAL(T_cvar_write)(handle, &on) == MPI_SUCCESS;
        REAL(Win_unlock)(call.rank, call.window);
        if (is_switched) {
            REAL(T_cvar_write)(handle, &before);
        }
        pthread_mutex_unlock(&mutex);
    }
};

}  // namespace shim
