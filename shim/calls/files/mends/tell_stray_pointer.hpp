// Tells a job whose collective call under ROMIO has started in a gap of its view.
//
// With data sieving switched off, a transfer leaves the pointer at the end of its last block. If that is the
// end of a tile, a collective call goes on to the mark of the type's upper bound. A seek would settle the
// pointer, but to know where to takes a copy of it, or a query that counts every tile.
#pragma once

#include <utility>

#include "core/telling.hpp"
#include "files/calls.hpp"

namespace shim {

struct LastTransfer {
    bool has_ended_a_tile;
    bool sieves;  // once that has been asked
};

struct TellStrayPointer : KeepsForEachFile<LastTransfer> {
    static constexpr std::string_view name = "tell-stray-pointer";

    using KeepsForEachFile::note;

    static void note(const HintsChanged& changed) {
        if (LastTransfer* const last = state_of(changed.file)) {
            last->sieves = false;
        }
    }

    static int follow(const ViewChange& change, Rest<ViewChange> rest) {
        const int code = rest(change);
        const View& view = change.file.view;
        const bool has_gaps = change.file.back_end == BackEnd::romio && view.is_known() && !view.is_dense();
        has_gaps ? void(new_state_of(change.file)) : forget(change.file);
        return code;
    }

    static int follow(const Seek& seek, Rest<Seek> rest) {
        if (LastTransfer* const last = seek.is_shared ? nullptr : state_of(seek.file)) {
            last->has_ended_a_tile = false;
        }
        return rest(seek);
    }

    static bool concerns(const FileTransfer& call) {
        return call.pointer == Pointer::individual && !call.file.view.is_named &&
               call.file.back_end == BackEnd::romio;
    }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        if (!concerns(call)) {
            return rest(call);
        }
        const int code = rest(call);
        const File& file = call.file;
        LastTransfer* const last = code == MPI_SUCCESS && call.count > 0 ? state_of(file) : nullptr;
        if (last == nullptr || last->sieves) {
            return code;
        }
        const bool gathers = current_call.gathers() || call.manner == Manner::nonblocking_collective ||
                             (call.is_collective() && file.ranks == 1);
        const std::int64_t behind = current_call.last_end - file.view.displacement - file.view.data_end;
        if (std::exchange(last->has_ended_a_tile,
                          !gathers && behind >= 0 && behind % file.view.extent == 0) &&
            gathers) {
            last->sieves =
                !file.has_hint("romio_ds_write", "disable") && !file.has_hint("romio_ds_read", "disable");
            if (!last->sieves) {
                tell<TellStrayPointer>("romio-pointer-at-block-end", file.name(),
                                       "a collective call may have moved bytes outside its view");
            }
        }
        return code;
    }
};

}  // namespace shim
