// Works out where `MPI_SEEK_END` leads in the current view. It asks for the size once, on the rank on which
// the library would.
#pragma once

#include "core/telling.hpp"
#include "files/calls.hpp"
#include "files/system_calls.hpp"

namespace shim {

struct FindTheEnd : Mend {
    static constexpr std::string_view name = "find-the-end";
    static constexpr std::string_view relies_on = "count-in-etypes";
    static constexpr Certainty certainty = Certainty::seen;

    // ROMIO subtracts the displacement from the size that it finds.
    static bool triggers(const SizeFound& found) {
        const File& file = *current_call.file;
        return file.back_end == BackEnd::romio && file.view.is_dense() && found.size < file.view.displacement;
    }

    static std::int64_t act(const SizeFound& /*found*/, Rest<SizeFound> rest) {
        return rest({current_call.file->view.displacement});
    }

    static std::string_view defect_of(const SizeFound& /*found*/) { return "romio-end-before-view"; }

    // ompio moves the shared pointer by the arguments of rank 0 alone.
    static int follow(const Seek& seek, Rest<Seek> rest) {
        File& file = seek.file;
        int rank = 0;
        if (seek.whence != MPI_SEEK_END || file.back_end != BackEnd::ompio || file.view.size == 0 ||
            (seek.is_shared && REAL(Comm_rank)(file.duplicate, &rank) == MPI_SUCCESS && rank != 0)) {
            return rest(seek);
        }
        MPI_Offset size = 0;
        const bool cures = is_on<FindTheEnd>() && file.view.is_known() &&
                           (file.mode & MPI_MODE_SEQUENTIAL) == 0 &&
                           REAL(File_get_size)(file.handle, &size) == MPI_SUCCESS;
        const MPI_Count bytes = cures ? file.bytes_in_view({0, size}) : unknown;
        const MPI_Offset end = (bytes + file.view.etype_size - 1) / file.view.etype_size;
        const int code =
            rest(bytes != unknown ? Seek{file, seek.is_shared, end + seek.offset, MPI_SEEK_SET} : seek);
        if (!is_right_by_itself(seek, cures ? size : current_call.end_of_file)) {
            constexpr std::string_view defect = "ompio-seeks-wrong-end";
            bytes != unknown ? (count(name), expose_as<FindTheEnd>(defect, file.name(), true))
                             : tell<FindTheEnd>(defect, file.name(), "the pointer is not at the end");
        }
        return code;
    }

private:
    static bool is_right_by_itself(const Seek& seek, MPI_Offset size) {
        constexpr MPI_Offset tile_of_a_plain_view = 4 << 20;
        const View& view = seek.file.view;
        const MPI_Offset bytes = size - view.displacement;
        const bool is_plain = view.is_named && bytes >= 0 && bytes % view.etype_size == 0 &&
                              (release >= version(4, 0) || view.displacement == 0);
        return size == unknown ||
               (is_plain && (seek.is_shared ? view.displacement == 0 : bytes < tile_of_a_plain_view));
    }
};

}  // namespace shim
