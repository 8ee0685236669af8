// Tells a job that writes without a lock under ROMIO while some rank has a strided view of the file.
//
// ROMIO writes through a strided view by reading the whole range, changing its parts and writing all back. It
// locks the range, but its contiguous writes ask for no lock. A cure would lock every write of the job, or
// write each piece alone.
//
// The ranks learn of each other's views from the reduction in which MPI_File_set_view agrees on an error: a
// rank with a dense view gives -1 in place of 0. One that has no guard gives 0, so it never sees anything
// else.
#pragma once

#include <utility>

#include "core/telling.hpp"
#include "files/calls.hpp"

namespace shim {

struct Sieving {
    bool has_strided_view;  // on some rank
    bool has_asked;
    bool is_off;
    bool gathers_overlaps;
};

struct TellUnlockedWrites : KeepsForEachFile<Sieving> {
    static constexpr std::string_view name = "tell-unlocked-writes";

    using KeepsForEachFile::note;

    static void note(const HintsChanged& changed) {
        if (Sieving* const kept = state_of(changed.file)) {
            kept->has_asked = false;
        }
    }

    static int follow(const ViewChange& change, Rest<ViewChange> rest) {
        const File& file = change.file;
        if (file.back_end != BackEnd::romio || file.ranks == 1 || !file.is_writable()) {
            return rest(change);
        }
        MPI_Count lower = 0;
        MPI_Count extent = 0;
        REAL(Type_get_extent_x)(change.filetype, &lower, &extent);
        const MPI_Count size = size_of(change.filetype);
        poll() = size == extent || size == 0 ? Poll::is_dense : Poll::is_strided;
        const int code = rest(change);
        const bool is_strided = poll() == Poll::is_strided;
        Sieving* kept = state_of(file);
        if (code == MPI_SUCCESS &&
            (kept = kept == nullptr && is_strided ? new_state_of(file) : kept) != nullptr) {
            kept->has_strided_view = is_strided;
        }
        return code;
    }

    static bool concerns(const InnerReduction& /*reduction*/) { return current_call.step == Step::view; }

    static int follow(const InnerReduction& reduction, Rest<InnerReduction> rest) {
        if (!concerns(reduction) || poll() != Poll::is_dense || !reduction.is_a_maximum_of_the_file() ||
            reduction.type != MPI_INT || reduction.source == MPI_IN_PLACE ||
            *static_cast<const int*>(reduction.source) != 0) {
            return rest(reduction);
        }
        const int own = -1;
        InnerReduction marked = reduction;
        marked.source = &own;
        const int code = rest(marked);
        int& result = *static_cast<int*>(reduction.result);
        poll() = result == own ? Poll::are_all_dense : Poll::is_strided;
        result = std::max(result, 0);
        return code;
    }

    static bool concerns(const FileTransfer& call) {
        return call.writes && call.file.back_end == BackEnd::romio && state_of(call.file) != nullptr;
    }

    // ROMIO lets the ranks of a collective call write alone only if their ranges lie apart, or a hint says
    // so.
    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        if (!concerns(call)) {
            return rest(call);
        }
        const int code = rest(call);
        const File& file = call.file;
        Sieving* const kept = state_of(file);
        if (!kept->has_strided_view || !current_call.has_written || current_call.has_locked ||
            current_call.gathers() || file.is_atomic) {
            return code;
        }
        if (!std::exchange(kept->has_asked, true)) {
            kept->is_off = file.has_hint("romio_ds_write", "disable");
            kept->gathers_overlaps = !file.has_hint("romio_cb_write", "disable");
        }
        if (!kept->is_off && !(call.is_collective() && kept->gathers_overlaps)) {
            tell<TellUnlockedWrites>("romio-sieve-loses-writes", file.name(),
                                     "a write may be undone by another rank's strided one around it");
        }
        return code;
    }

private:
    enum class Poll : char { none, is_dense, is_strided, are_all_dense };

    static Poll& poll() { return state_of_call<Poll>(); }
};

}  // namespace shim
