// Works out where `MPI_SEEK_END` leads in the current view, and seeks there from the start.
#pragma once

#include "files/calls.hpp"

namespace shim {

struct FindTheEnd : Mend {
    static constexpr std::string_view name = "find-the-end";

    static bool triggers(const Seek& seek) {
        if (seek.whence != MPI_SEEK_END || seek.file == nullptr || seek.file->view.size == 0) {
            return false;
        }
        const View& view = seek.file->view;
        const MPI_Offset bytes = seek.file->size() - view.displacement;
        if (seek.file->back_end != BackEnd::ompio) {
            return view.is_dense() && bytes < 0;
        }
        constexpr MPI_Offset tile_of_a_plain_view = 4 << 20;
        const bool is_plain = view.is_named && bytes >= 0 && bytes % view.etype_size == 0 &&
                              (release >= version(4, 0) || view.displacement == 0);
        return !is_plain || (seek.is_shared ? view.displacement != 0 : bytes >= tile_of_a_plain_view);
    }

    static int act(const Seek& seek, Rest<Seek> rest) {
        const MPI_Offset end = seek.file->etypes_before(seek.file->size());
        return rest({seek.handle, seek.file, seek.is_shared, end + seek.offset, MPI_SEEK_SET});
    }

    static std::string_view defect_of(const Seek& seek) {
        return seek.file->back_end == BackEnd::ompio ? "ompio-seeks-wrong-end" : "romio-end-before-view";
    }
};

}  // namespace shim
