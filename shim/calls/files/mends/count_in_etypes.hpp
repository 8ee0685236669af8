// Makes the seeks of Open MPI 3's ompio count in etypes of the view. It tells a job whose new view should
// have reset the shared pointer, since only a collective call in every change of view could do that.
#pragma once

#include "core/telling.hpp"
#include "files/calls.hpp"

namespace shim {

struct HasMovedSharedPointer {};

struct CountInEtypes : KeepsForEachFile<HasMovedSharedPointer> {
    static constexpr std::string_view name = "count-in-etypes";
    static constexpr bool is_possible = is_open_mpi && release < version(4, 0);

    static bool triggers(const Seek& seek) {
        const View& view = seek.file.view;
        return seek.file.back_end == BackEnd::ompio && view.is_known() &&
               (seek.is_shared ? seek.offset != 0
                               : seek.whence == MPI_SEEK_CUR &&
                                     (view.etype_size > 1 || view.displacement != 0 || !view.is_named));
    }

    static bool exposes(const Seek& seek) {
        return triggers(seek) && (!seek.is_shared || seek.file.view.etype_size > 1);
    }

    static int act(const Seek& seek, Rest<Seek> rest) {
        if (seek.is_shared) {
            new_state_of(seek.file);
            return rest({seek.file, true, seek.offset * seek.file.view.etype_size, seek.whence});
        }
        MPI_Offset position = 0;
        REAL(File_get_position)(seek.file.handle, &position);
        return rest({seek.file, false, position + seek.offset, MPI_SEEK_SET});
    }

    static bool concerns(const FileTransfer& call) { return call.pointer == Pointer::shared; }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        if (concerns(call) && call.file.back_end == BackEnd::ompio && state_of(call.file) == nullptr) {
            new_state_of(call.file);
        }
        return rest(call);
    }

    static int follow(const ViewChange& change, Rest<ViewChange> rest) {
        if (state_of(change.file) != nullptr) {
            tell<CountInEtypes>("ompio-pointers-in-bytes", change.file.name(),
                                "the shared pointer keeps its place from the view before");
        }
        return rest(change);
    }
};

}  // namespace shim
