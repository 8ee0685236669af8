// In atomic mode under ompio, makes a rank hold a lock on the whole range that it reads or writes, as Open
// MPI 5 does. Where the pieces of a collective write overlap, each rank writes its part of them again under
// that lock.
//
// The lock is taken at the first system call, which shows where the range begins. The locks that ompio takes
// on some file systems are held to the end too, since to release one would cut a hole in ours.
#pragma once

#include "core/telling.hpp"
#include "files/sieve.hpp"
#include "files/system_calls.hpp"
#include "runtime/kernel.hpp"

namespace shim {

struct LockAtomicCalls : Mend {
    static constexpr std::string_view name = "lock-atomic-calls";
    static constexpr std::string_view relies_on = "finish-writes report-lost-writes fail-at-exit";
    static constexpr bool is_possible = is_open_mpi;
    static constexpr Reach reach = Reach::partly_collective;

    static bool concerns(const FileTransfer& call) { return call.file.is_atomic; }

    // The parts of an ordered call do not overlap.
    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        const File& file = call.file;
        if (!concerns(call) || file.back_end != BackEnd::ompio || file.ranks == 1 || !file.is_writable() ||
            !call.is_valid() || (call.is_collective() && call.pointer == Pointer::shared)) {
            return rest(call);
        }
        if (!has_own_lock) {
            expose_as<LockAtomicCalls>(defect, file.name(), true);
        }
        if (!has_own_lock && is_on<LockAtomicCalls>()) {
            count(name);
            state().bytes = call.bytes();
            if (!call.is_blocking()) {
                return carry_out_alone(call, rest);
            }
        }
        return call.manner == Manner::collective ? together(call, rest) : rest(call);
    }

    static void note(const SortedPieces& sorted) {
        std::int64_t end = 0;
        std::int64_t bytes = 0;
        std::int64_t bytes_to_last_overlap = 0;
        for (int place = 0; place < sorted.count && current_call.file->is_atomic; ++place) {
            const Span shared = sorted[place].within({0, end});
            state().overlap = shared.size() > 0 ? state().overlap.joined_with(shared) : state().overlap;
            bytes += sorted[place].size();
            bytes_to_last_overlap = shared.size() > 0 ? bytes : bytes_to_last_overlap;
            end = std::max(end, sorted[place].end);
        }
        state().sorted_bytes += bytes;
        // A round may end inside an overlap. A write's has half the size, since two are under way at once.
        if (current_call.step == Step::write && bytes_to_last_overlap > 0 && is_on<LockAtomicCalls>() &&
            (is_cut_short(sorted) || bytes_to_last_overlap > bytes_in_a_round() / 2)) {
            Sieve<true>().switch_off();
        }
    }

    template <bool writes>
    static bool concerns(const SystemTransfer<writes>& call) {
        return call.file.is_atomic;
    }

    template <bool writes>
    static ssize_t follow(const SystemTransfer<writes>& call, Rest<SystemTransfer<writes>> rest) {
        if (concerns(call) && locks() && !std::exchange(state().is_whole, true)) {
            const View& view = call.file.view;
            current_call.has_locked = true;
            state().held = state().held.joined_with(range_from(call.place, call.size, view));
            if (set_lock(current_call.step == Step::write ? F_WRLCK : F_RDLCK, state().held)) {
                state().is_whole = view.is_known() || call.place == unknown;
            } else {
                tell<LockAtomicCalls>(defect, call.file.name(),
                                      "it cannot be locked, so overlapping writes may be mixed");
            }
        }
        return rest(call);
    }

    static int follow(const SystemLock& lock, Rest<SystemLock> rest) {
        const struct flock& range = lock.range;
        if (locks() && range.l_type != F_UNLCK) {
            state().held = state().held.joined_with(
                {range.l_start, range.l_len > 0 ? range.l_start + range.l_len : INT64_MAX});
        }
        return locks() && range.l_type == F_UNLCK ? 0 : rest(lock);
    }

    static void note(const OwnDataMoved& /*moved*/) {
        if (const Span held = std::exchange(state().held, {}); held.size() > 0) {
            set_lock(F_UNLCK, held);
        }
    }

private:
    static constexpr std::string_view defect = "ompio-ignores-atomic-mode";
    static constexpr bool has_own_lock = release >= version(5, 0);

    struct State {
        MPI_Count bytes;  // that are to be locked
        bool is_whole;    // whether the lock covers the call, or cannot be had
        Span held;
        std::int64_t sorted_bytes;
        Span overlap;
    };

    static State& state() { return state_of_call<State>(); }
    static bool locks() { return current_call.is_on_own_data && state().bytes > 0; }

    // The aggregators put overlapping pieces in the order of their offsets. Some algorithms do not show a
    // rank the pieces of all. No rank leaves before all are done, since its next call would take a lock that
    // the aggregators do not ask for.
    static int together(const FileTransfer& call, Rest<FileTransfer> rest) {
        const File& file = call.file;
        FileTransfer again = call;
        again.manner = Manner::independent;
        again.pointer = Pointer::explicit_offset;
        if (call.writes && call.pointer == Pointer::individual && is_on<LockAtomicCalls>()) {
            REAL(File_get_position)(file.handle, &again.offset);
        }
        int code = rest(call);
        if (!call.has_gathered(code)) {
            return code;
        }
        const bool cures = is_on<LockAtomicCalls>() && file.is_guarded_on_all_ranks();
        std::int64_t bytes = call.bytes();
        if (cures && call.writes) {
            REAL(Allreduce)(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_SUM, file.duplicate);
        }
        if (call.writes && (state().sorted_bytes < bytes || (!cures && state().overlap.size() > 0))) {
            tell<LockAtomicCalls>(defect, file.name(),
                                  "where the ranks of a collective write overlap, their data may be mixed");
        }
        if (cures && call.writes && code == MPI_SUCCESS && state().overlap.size() > 0) {
            expose_as<LockAtomicCalls>(defect, file.name(), true);
            code = rest(part_within(state().overlap, again));
        }
        if (cures) {
            count(name);
            REAL(Barrier)(file.duplicate);
        }
        return code;
    }

    // The items of the buffer that have a byte in this part of the file.
    static FileTransfer part_within(Span part, FileTransfer call) {
        const MPI_Count size = size_of(call.type);
        const MPI_Count etype_size = call.file.view.etype_size;
        const MPI_Count before = call.file.bytes_in_view({0, part.first});
        if (before != unknown && size > 0 && size % etype_size == 0) {
            const MPI_Count skipped = before - call.offset * etype_size;
            const MPI_Count first = std::clamp<MPI_Count>(skipped / size, 0, call.count);
            const MPI_Count end = (skipped + call.file.bytes_in_view(part) + size - 1) / size;
            MPI_Count lower = 0;
            MPI_Count extent = 0;
            REAL(Type_get_extent_x)(call.type, &lower, &extent);
            call.buffer = static_cast<char*>(call.buffer) + first * extent;
            call.offset += first * size / etype_size;
            call.count = std::clamp(end, first, call.count) - first;
        }
        call.status = nullptr;
        return call;
    }

    // Each whole tile of the view takes one extent, and the rest at most one more. Where the view does not
    // show the end, the lock grows with each system call: to release more would take the program's own locks.
    static Span range_from(std::int64_t first, std::int64_t size, const View& view) {
        const MPI_Count bytes = state().bytes;
        if (first == unknown || !view.is_known()) {
            return first == unknown ? Span{0, INT64_MAX}
                                    : Span{first, first + std::max<std::int64_t>(size, 1)};
        }
        return {first, first + (view.is_dense() ? bytes : (bytes + view.size - 1) / view.size * view.extent)};
    }

    static bool set_lock(short type, Span span) {
        const KeepErrno keep_errno;
        const struct flock range { type, SEEK_SET, span.first, span.end != INT64_MAX ? span.size() : 0, 0 };
        long result = 0;
        do {
            result = syscall(SYS_fcntl, current_call.file->descriptor(), F_SETLKW, &range);
        } while (result != 0 && errno == EINTR);
        return result == 0;
    }
};

}  // namespace shim
