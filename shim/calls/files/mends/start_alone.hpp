// Carries out a nonblocking collective read or write as an independent one, as ompio does. Open MPI's ROMIO
// has no such call, and MPICH's mixes overlapping writes in atomic mode.
#pragma once

#include "files/calls.hpp"

namespace shim {

struct StartAlone : Mend {
    static constexpr std::string_view name = "start-alone";
    static constexpr Reach reach = is_open_mpi ? Reach::local : Reach::collective;

    // This makes the hook see ROMIO's reductions, which show its communicator.
    static bool concerns(const InnerReduction& /*reduction*/) { return current_call.step == Step::open; }
    static int follow(const InnerReduction& reduction, Rest<InnerReduction> rest) { return rest(reduction); }

    static void note(const AtomicMode& mode) {
        if (is_on<StartAlone>()) {
            mode.file.count_heads();
        }
    }

    static bool concerns(const FileTransfer& call) { return call.manner == Manner::nonblocking_collective; }

    static bool triggers(const FileTransfer& call) {
        const Handle& file = call.file;
        return concerns(call) && file.back_end == BackEnd::romio &&
               (is_open_mpi || (call.writes && file.is_atomic && file.ranks > 1 &&
                                (file.are_all_guarded || only_observes())));
    }

    static int act(const FileTransfer& call, Rest<FileTransfer> rest) {
        FileTransfer alone = call;
        alone.manner = Manner::nonblocking;
        return rest(alone);
    }
};

}  // namespace shim
