// Tells a job that seeks, or begins a transfer, 2 GiB or more into a filetype with gaps, where ompio loses
// its place.
#pragma once

#include <climits>

#include "core/telling.hpp"
#include "files/calls.hpp"

namespace shim {

struct TellFarOffsets : Mend {
    static constexpr std::string_view name = "tell-far-offsets";
    static constexpr bool is_possible = is_open_mpi;

    static bool concerns(const FileTransfer& call) { return call.file.view.size > INT_MAX; }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        if (concerns(call) && call.pointer == Pointer::explicit_offset && call.count > 0) {
            tell_if_far(call.file, call.offset);
        }
        return rest(call);
    }

    static int follow(const Seek& seek, Rest<Seek> rest) {
        if (seek.whence == MPI_SEEK_SET) {
            tell_if_far(seek.file, seek.offset);
        }
        return rest(seek);
    }

private:
    static void tell_if_far(const File& file, MPI_Offset offset) {
        const View& view = file.view;
        const MPI_Count etypes = view.etype_size > 0 ? view.size / view.etype_size : 0;
        if (file.back_end == BackEnd::ompio && view.size != view.data_end && etypes > 0 &&
            offset % etypes * view.etype_size > INT_MAX) {
            tell<TellFarOffsets>("ompio-large-view-misplaces", file.name(),
                                 "data may be moved at a wrong place");
        }
    }
};

}  // namespace shim
