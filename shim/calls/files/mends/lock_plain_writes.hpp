// Makes a contiguous write under ROMIO take the lock that a strided one takes, while some rank has a strided
// view of the file.
//
// ROMIO writes through a strided view by reading the whole range, changing its parts and writing all back. It
// locks the range, but its contiguous writes ask for no lock. The ranks learn of each other's views from the
// reduction in which MPI_File_set_view agrees on an error: a rank with a dense view gives -1 in place of 0.
// One that has no guard gives 0, so it never sees anything else.
#pragma once

#include <utility>

#include "files/calls.hpp"
#include "files/range_lock.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct LockPlainWrites : Mend {
    static constexpr std::string_view name = "lock-plain-writes";
    static constexpr bool is_possible = knows_the_insides;

    static int follow(const ViewChange& change, Rest<ViewChange> rest) {
        MPI_Count lower = 0;
        MPI_Count extent = 0;
        REAL(Type_get_extent_x)(change.filetype, &lower, &extent);
        const MPI_Count size = size_of(change.filetype);
        poll = size == extent || size == 0 ? Poll::is_dense : Poll::is_strided;
        const int code = rest(change);
        const bool are_all_dense = std::exchange(poll, Poll::none) == Poll::are_all_dense;
        if (code == MPI_SUCCESS && change.file.back_end == BackEnd::romio) {
            change.file.has_strided_view_somewhere = !are_all_dense && change.file.ranks > 1;
        }
        return code;
    }

    static bool concerns(const InnerReduction& /*reduction*/) { return is_in_a_call(); }

    static int follow(const InnerReduction& reduction, Rest<InnerReduction> rest) {
        if (poll != Poll::is_dense || reduction.count != 1 || reduction.type != MPI_INT ||
            reduction.operation != MPI_MAX || reduction.source == MPI_IN_PLACE) {
            return rest(reduction);
        }
        const int error = *static_cast<const int*>(reduction.source);
        const int own = error != 0 ? error : -1;
        InnerReduction marked = reduction;
        marked.source = &own;
        const int code = rest(marked);
        int& result = *static_cast<int*>(reduction.result);
        poll = result == -1 ? Poll::are_all_dense : Poll::is_strided;
        result = std::max(result, 0);
        return code;
    }

    static bool concerns(const FileTransfer& call) { return call.file.has_strided_view_somewhere; }

    // A lock cannot be left with a request, since the program may wait for the rank that waits for the lock.
    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        if (!call.writes || !concerns(call)) {
            return rest(call);
        }
        const bool is_left_running =
            call.manner == Manner::nonblocking && !is_open_mpi && call.file.view.is_dense();
        lock = Lock::wanted;
        const int code =
            is_left_running && is_on<LockPlainWrites>() ? carry_out_alone(call, rest) : rest(call);
        lock = Lock::none;
        return code;
    }

    static bool concerns(const SystemControl& /*control*/) { return lock != Lock::none; }

    static int follow(const SystemControl& control, Rest<SystemControl> rest) {
        if (lock != Lock::none && is_about_a_lock(control)) {
            lock = static_cast<const struct flock*>(control.argument)->l_type == F_UNLCK ? Lock::wanted
                                                                                         : Lock::held;
        }
        return rest(control);
    }

    static bool concerns(const SystemWrite& /*write*/) { return lock == Lock::wanted; }

    // While the aggregators write, every other rank is in the same call.
    static bool triggers(const SystemWrite& write) {
        return concerns(write) && write.offset != unknown_offset && !current_call.has_counted_rounds &&
               write.size() != 0;
    }

    static ssize_t act(const SystemWrite& write, Rest<SystemWrite> rest) {
        const auto size = static_cast<MPI_Offset>(write.size());
        const bool is_locked = lock_range(write.descriptor, F_WRLCK, write.offset, size);
        const ssize_t result = rest(write);
        if (is_locked) {
            lock_range(write.descriptor, F_UNLCK, write.offset, size);
        }
        return result;
    }

private:
    enum class Poll : char { none, is_dense, is_strided, are_all_dense };
    enum class Lock : char { none, wanted, held };

    static inline PER_THREAD Poll poll;
    static inline PER_THREAD Lock lock;
};

}  // namespace shim
