#include "files/calls.hpp"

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
    if (code == MPI_SUCCESS && (mode & MPI_MODE_RDONLY) == 0) {
        if (OpenFile* const file = current_call.known_file = add_open_file(*handle, communicator, path)) {
            file->back_end = back_end_of_the_open();
            file->duplicate = current_call.duplicate;
        }
    }
    return code;
}

int InnerRelease::start() const {
    static Next<int(MPI_Comm*)> next("ompi_comm_free");
    return next.get()(communicator);
}

}  // namespace shim
