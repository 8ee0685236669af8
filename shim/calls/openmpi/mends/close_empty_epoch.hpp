// Lets `MPI_Win_complete` succeed after a start with an empty group.
//
// osc/rdma opens no access epoch for an empty group, and its MPI_Win_complete then finds none to close. After
// such a start that call has nothing to do, and succeeds.
#pragma once

#include "openmpi/window_state.hpp"

namespace shim {

struct EmptyEpoch {};

struct CloseEmptyEpoch : KeepsForEachWindow<EmptyEpoch> {
    static constexpr std::string_view name = "close-empty-epoch";
    static constexpr unsigned windows = osc::mapped | osc::rdma;

    static int follow(const Start& call, Rest<Start> rest) {
        const int code = rest(call);
        if (code == MPI_SUCCESS && is_empty(call.group)) {
            states.add(call.window);
            hook_window(call.kind, call.window);
        }
        return code;
    }

    static bool wants(Hook<Complete> /*call*/, MPI_Win window) { return states.find(window) != nullptr; }
    static bool triggers(const Complete& call) { return states.find(call.window) != nullptr; }

    // Some releases do have an epoch to close.
    static int act(const Complete& call, Rest<Complete> rest) {
        follow(call, rest);
        return MPI_SUCCESS;
    }

    static int follow(const Complete& call, Rest<Complete> rest) {
        states.remove(call.window);
        return rest(call);
    }

private:
    static bool is_empty(MPI_Group group) {
        int size = 1;
        return group == MPI_GROUP_EMPTY || (REAL(Group_size)(group, &size) == MPI_SUCCESS && size == 0);
    }
};

}  // namespace shim
