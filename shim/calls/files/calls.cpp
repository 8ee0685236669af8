#include "files/calls.hpp"

#include "core/head_count.hpp"

namespace shim {
namespace {

BackEnd back_end_of_the_open() {
    if (!knows_the_insides) {
        return BackEnd::unknown;
    }
    if (!is_open_mpi || current_call.has_met_romio) {
        return BackEnd::romio;
    }
    return current_call.duplicate != MPI_Comm{} ? BackEnd::ompio : BackEnd::unknown;
}

}  // namespace

int FileOpening::start() const {
    current_call.communicator = communicator;
    const int code = REAL(File_open)(communicator, path, mode, info, handle);
    if (Handle* const file = code == MPI_SUCCESS ? add_handle(*handle) : nullptr) {
        file->back_end = back_end_of_the_open();
        file->duplicate = current_call.duplicate;
        file->aggregators = current_call.aggregators;
        file->are_all_guarded = is_open_mpi && all_are_guarded(communicator);
        REAL(Comm_size)(communicator, &file->ranks);
        if (int length = 0, is_there = 0; file->back_end == BackEnd::ompio && info != MPI_INFO_NULL) {
            REAL(Info_get_valuelen)(info, "cb_buffer_size", &length, &is_there);
            file->has_own_round_size = is_there != 0;
        }
    }
    if (code == MPI_SUCCESS && (mode & MPI_MODE_RDONLY) == 0) {
        if (OpenFile* const file = current_call.known_file = add_open_file(*handle, communicator, path)) {
            file->back_end = back_end_of_the_open();
            file->duplicate = current_call.duplicate;
        }
    }
    return code;
}

int ViewChange::start() const {
    begin_call(Step::view, file.handle);
    const int code =
        end_call(REAL(File_set_view)(file.handle, displacement, etype, filetype, representation, info));
    if (code == MPI_SUCCESS) {
        file.aggregators = current_call.aggregators;
        file.note_view(*this);
    }
    return code;
}

int ViewChange::replace_with(ViewTypes others, Rest<ViewChange> rest) const {
    const bool is_whole = others.etype != MPI_DATATYPE_NULL && others.filetype != MPI_DATATYPE_NULL;
    const int code = rest(is_whole ? ViewChange{others, file, info} : *this);
    if (is_whole && code == MPI_SUCCESS) {
        file.keep_given_view(*this);
    }
    for (auto [own, given] : {std::pair{others.etype, etype}, {others.filetype, filetype}}) {
        if (own != given) {
            release_type(own);
        }
    }
    return code;
}

int ExtentQuery::start() const {
#if MPI_VERSION >= 4
    if (is_large) {
        return REAL(File_get_type_extent_c)(file.handle, type, static_cast<MPI_Count*>(extent));
    }
#endif
    return REAL(File_get_type_extent)(file.handle, type, static_cast<MPI_Aint*>(extent));
}

void ExtentQuery::answer(MPI_Aint bytes) const {
    if (is_large) {
        *static_cast<MPI_Count*>(extent) = bytes;
    } else {
        *static_cast<MPI_Aint*>(extent) = bytes;
    }
}

int Seek::start() const {
    const int code = (is_shared ? REAL(File_seek_shared) : REAL(File_seek))(handle, offset, whence);
    if (file != nullptr && !is_shared) {
        file->pointer = code == MPI_SUCCESS && whence == MPI_SEEK_SET ? offset : -1;
    }
    return code;
}

int InnerRelease::start() const {
    static Next<int(MPI_Comm*)> next("ompi_comm_free");
    return next.get()(communicator);
}

}  // namespace shim
