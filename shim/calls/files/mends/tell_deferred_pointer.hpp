// Tells a job that counts on the place of the shared pointer, where ompio has chosen sharedfp/individual.
//
// That component collects the records in a file for each rank, and copies them at the next ordered write or
// at the close. It knows only a place in bytes from the start, so a job that just writes and closes is right.
#pragma once

#include "core/telling.hpp"
#include "files/calls.hpp"

namespace shim {

// Of a file that has had a write at the shared pointer.
struct Deferrals {
    bool has_waiting_records;
    bool has_new_view;  // which should have set the pointer back
};

struct TellDeferredPointer : KeepsForEachFile<Deferrals> {
    static constexpr std::string_view name = "tell-deferred-pointer";
    static constexpr bool is_possible = is_open_mpi && knows_the_insides;

    static bool concerns(const FileTransfer& call) { return call.file.defers_shared_writes; }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        const File& file = call.file;
        if (concerns(call) && call.pointer != Pointer::shared) {
            tell_if(!call.writes && has_waiting_records(file), file);
        } else if (concerns(call) && call.writes) {
            if (Deferrals* const kept = state_of(file) != nullptr ? state_of(file) : new_state_of(file)) {
                tell_if(file.appends_to_data || file.view.etype_size != 1 || kept->has_new_view, file);
                kept->has_waiting_records = !call.is_collective();
            }
        }
        return rest(call);
    }

    // Once the pointer has been used, the library refuses a seek.
    static int follow(const Seek& seek, Rest<Seek> rest) {
        const int code = rest(seek);
        const bool moves = seek.offset != 0 || seek.whence == MPI_SEEK_END;
        tell_if(seek.file.defers_shared_writes && seek.is_shared && moves && code == MPI_SUCCESS, seek.file);
        return code;
    }

    static int follow(const ViewChange& change, Rest<ViewChange> rest) {
        if (Deferrals* const kept = change.file.defers_shared_writes ? state_of(change.file) : nullptr) {
            tell_if(kept->has_waiting_records, change.file);
            kept->has_new_view = true;
        }
        return rest(change);
    }

    static int follow(const FileSync& sync, Rest<FileSync> rest) {
        tell_if(sync.file.defers_shared_writes && has_waiting_records(sync.file), sync.file);
        return rest(sync);
    }

private:
    static bool has_waiting_records(const File& file) {
        return state_of(file) != nullptr && state_of(file)->has_waiting_records;
    }

    static void tell_if(bool goes_wrong, const File& file) {
        if (goes_wrong) {
            tell<TellDeferredPointer>("ompio-deferred-pointer", file.name(),
                                      "a write at the shared pointer may come late, or at a wrong place");
        }
    }
};

}  // namespace shim
