// Makes the seeks of Open MPI 3's ompio count in etypes of the view, and a new view reset the shared pointer.
#pragma once

#include "files/calls.hpp"

namespace shim {

struct CountInEtypes : Mend {
    static constexpr std::string_view name = "count-in-etypes";
    static constexpr Reach reach = Reach::partly_collective;

    static bool triggers(const Seek& seek) {
        if (seek.file == nullptr || seek.file->back_end != BackEnd::ompio) {
            return false;
        }
        const View& view = seek.file->view;
        return seek.is_shared ? view.etype_size > 1 && seek.offset != 0
                              : seek.whence == MPI_SEEK_CUR &&
                                    (view.etype_size > 1 || view.displacement != 0 || !view.is_named);
    }

    static int act(const Seek& seek, Rest<Seek> rest) {
        Seek exact = seek;
        if (MPI_Offset position = 0; !seek.is_shared) {
            REAL(File_get_position)(seek.handle, &position);
            exact = {seek.handle, seek.file, false, position + seek.offset, MPI_SEEK_SET};
        } else {
            exact.offset *= seek.file->view.etype_size;
        }
        return rest(exact);
    }

    static int follow(const ViewChange& change, Rest<ViewChange> rest) {
        const int code = rest(change);
        const Handle& file = change.file;
        if (code == MPI_SUCCESS && file.back_end == BackEnd::ompio && file.are_all_guarded &&
            is_on<CountInEtypes>()) {
            REAL(File_seek_shared)(file.handle, 0, MPI_SEEK_SET);
        }
        return code;
    }
};

}  // namespace shim
