// Has osc/sm serve a created or dynamic window of one rank that no other component can.
//
// Where no component will serve a created or dynamic window of one rank, osc/sm does. It knows only memory
// that it has allocated, so it gets a few bytes of its own, and each displacement is made to lead from those
// to the application's memory. The window's attributes are those of the call that made it.
#pragma once

#include "openmpi/window_state.hpp"

namespace shim {

struct LoneMemory {
    MPI_Aint distance;  // from osc/sm's bytes to the window's base
    MPI_Aint unit;
};

struct LoneWindow : KeepsForEachWindow<LoneMemory> {
    static constexpr std::string_view name = "lone-window";
    static constexpr std::string_view relies_on = "drop-nocheck";
    static constexpr Certainty certainty = Certainty::seen;
    static constexpr unsigned windows = osc::lone;
    using KeepsForEachWindow::note;

    // The offer is made at the first window of one rank, since it takes a search through the loaded
    // libraries.
    static int follow(const Creation& call, Rest<Creation> rest) {
        static std::atomic<bool> has_looked{false};
        if (!has_looked && !call.allocates() && call.communicator != nullptr &&
            call.communicator != MPI_COMM_NULL && has_learnt_the_insides() && is_alone(call.communicator)) {
            offer_osc_sm();
            has_looked = true;
        }
        return rest(call);
    }

    // Any memory of the process is within reach.
    static void note(const Made& made) {
        Module& module = *end_of(made.window)->module;
        if (made.flavor == MPI_WIN_FLAVOR_DYNAMIC) {
            module.attach = [](MPI_Win, void*, std::size_t) { return MPI_SUCCESS; };
            module.detach = [](MPI_Win, const void*) { return MPI_SUCCESS; };
        }
    }

    template <typename Call, typename = decltype(Call::displacement), typename = decltype(Call::window)>
    static int follow(const Call& call, Rest<Call> rest) {
        const LoneMemory& memory = *states.find(call.window);
        Call moved = call;
        moved.displacement = memory.distance + call.displacement * memory.unit;
        return rest(moved);
    }

private:
    static inline Selection library;

    static bool is_alone(MPI_Comm communicator) {
        int size = 0;
        return REAL(Comm_size)(communicator, &size) == MPI_SUCCESS && size == 1;
    }

    static bool is_ours(MPI_Comm communicator, int flavor) {
        return (flavor == MPI_WIN_FLAVOR_CREATE || flavor == MPI_WIN_FLAVOR_DYNAMIC) &&
               is_alone(communicator);
    }

    // The lowest bid, but for osc/pt2pt's in a job with threads, which it takes only to fail.
    static int query(MPI_Win window, void** base, std::size_t size, Unit unit, MPI_Comm communicator,
                     void* info, int flavor) {
        constexpr int above_pt2pt = 11;
        if (is_ours(communicator, flavor)) {
            return known::has_threads && is_on<LoneWindow>() ? above_pt2pt : 0;
        }
        return library.query(window, base, size, unit, communicator, info, flavor);
    }

    static int select(MPI_Win window, void** base, std::size_t size, Unit unit, MPI_Comm communicator,
                      void* info, int flavor, int* model) {
        if (!is_ours(communicator, flavor)) {
            return library.select(window, base, size, unit, communicator, info, flavor, model);
        }
        expose<LoneWindow>(flavor);
        if (!is_on<LoneWindow>()) {
            return Selection::not_supported;
        }
        void* own = nullptr;
        const int code =
            library.select(window, &own, sizeof own, 1, communicator, info, MPI_WIN_FLAVOR_ALLOCATE, model);
        if (code != MPI_SUCCESS) {
            return code;
        }
        LoneMemory* const memory = states.add(window);
        if (memory == nullptr) {
            return MPI_ERR_NO_MEM;
        }
        const Word start = flavor == MPI_WIN_FLAVOR_CREATE ? reinterpret_cast<Word>(*base) : 0;
        *memory = {static_cast<MPI_Aint>(start - reinterpret_cast<Word>(own)), unit};
        count(name);
        return MPI_SUCCESS;
    }

    // Two threads may both come here.
    static void offer_osc_sm() {
        Selection* const selection = selection_of_osc_sm();
        const Selection found = selection != nullptr ? *selection : Selection{query, select};
        if (found.query != query && found.select != select) {
            library = found;
            __atomic_store_n(&selection->select, &select, __ATOMIC_RELEASE);
            __atomic_store_n(&selection->query, &query, __ATOMIC_RELEASE);
        }
    }
};

}  // namespace shim
