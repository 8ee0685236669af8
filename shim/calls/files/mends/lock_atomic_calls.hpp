// In atomic mode, makes each read or write under ompio hold a lock on its whole range. A collective one is
// then carried out by each rank alone.
//
// The lock is taken at the first system call, which shows the descriptor. It covers the locks that ompio
// takes for single pieces on some file systems, which would cut holes in it, and so are left out.
#pragma once

#include <utility>

#include "files/calls.hpp"
#include "files/range_lock.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct LockAtomicCalls : Mend {
    static constexpr std::string_view name = "lock-atomic-calls";
    static constexpr Reach reach = Reach::partly_collective;

    static bool concerns(const FileTransfer& call) { return call.file.is_atomic; }

    // The parts of an ordered call do not overlap.
    static bool triggers(const FileTransfer& call) {
        const Handle& file = call.file;
        return file.is_atomic && file.back_end == BackEnd::ompio && file.ranks > 1 && call.is_valid() &&
               !(call.is_collective() && call.pointer == Pointer::shared) &&
               open_file_of(file.handle) != nullptr &&
               (call.manner != Manner::collective || file.are_all_guarded || only_observes());
    }

    static int act(const FileTransfer& call, Rest<FileTransfer> rest) {
        const Handle& file = call.file;
        const MPI_Offset etypes = (call.bytes() + file.view.etype_size - 1) / file.view.etype_size;
        state = {open_file_of(file.handle), -1, static_cast<short>(call.writes ? F_WRLCK : F_RDLCK), 0, 0};
        if (call.pointer != Pointer::shared && etypes > 0 && file.view.size > 0) {
            const MPI_Offset first = call.first_etype();
            state.first = file.place_of(first);
            state.length = std::max<MPI_Offset>(file.bound_of(first + etypes) - state.first, 0);
        }
        const int code = carry_out_alone(call, rest);
        if (std::exchange(state.file, nullptr); state.descriptor >= 0) {
            lock_range(std::exchange(state.descriptor, -1), F_UNLCK, state.first, state.length);
        }
        return code;
    }

    static bool concerns(const SystemWrite& /*write*/) { return state.file != nullptr; }
    static bool concerns(const SystemRead& /*read*/) { return state.file != nullptr; }
    static bool concerns(const SystemControl& /*control*/) { return state.file != nullptr; }

    static ssize_t follow(const SystemWrite& write, Rest<SystemWrite> rest) {
        holds_lock_on(write.descriptor);
        return rest(write);
    }

    static ssize_t follow(const SystemRead& read, Rest<SystemRead> rest) {
        holds_lock_on(read.descriptor);
        return rest(read);
    }

    static int follow(const SystemControl& control, Rest<SystemControl> rest) {
        return is_about_a_lock(control) && holds_lock_on(control.descriptor) ? 0 : rest(control);
    }

private:
    struct State {
        const OpenFile* file;
        int descriptor;
        short type;
        MPI_Offset first;
        MPI_Offset length;  // 0 reaches to any end
    };

    static inline PER_THREAD State state;

    static bool holds_lock_on(int descriptor) {
        if (state.file != nullptr && state.descriptor < 0 && state.file->is_behind(descriptor) &&
            lock_range(descriptor, state.type, state.first, state.length)) {
            state.descriptor = descriptor;
        }
        return state.file != nullptr && state.descriptor == descriptor;
    }
};

}  // namespace shim
