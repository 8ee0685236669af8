// Does `MPI_File_preallocate` with `posix_fallocate`, where ompio would copy the file through rank 0's view.
#pragma once

#include <fcntl.h>

#include "files/calls.hpp"
#include "runtime/kernel.hpp"

namespace shim {

struct AllocateInPlace : Mend {
    static constexpr std::string_view name = "allocate-in-place";
    static constexpr Reach reach = Reach::collective;

    static bool triggers(const Preallocation& call) {
        return is_under_ompio(call) && (call.file->are_all_guarded || call.file->ranks == 1);
    }

    // An empty file that rank 0 sees as bytes comes out right, but for a race that can hang the ranks.
    static bool exposes(const Preallocation& call) {
        if (!is_under_ompio(call)) {
            return false;
        }
        const View& view = call.file->view;
        const MPI_Offset size = call.file->size();
        return size <= call.size && (size > 0 || !view.is_dense() || view.displacement != 0);
    }

    static int act(const Preallocation& call, Rest<Preallocation> /*rest*/) {
        const Handle& file = *call.file;
        int rank = 0;
        REAL(Comm_rank)(file.duplicate, &rank);
        REAL(Barrier)(file.duplicate);  // Where it is emulated, the call must not meet a write.
        struct {
            int code;
            int is_still_short;
        } outcome{};
        if (rank == 0) {
            outcome.code = allocate(*open_file_of(call.handle), call.size);
            outcome.is_still_short = file.size() < call.size ? 1 : 0;
        }
        REAL(Bcast)(&outcome, 2, MPI_INT, 0, file.duplicate);
        if (outcome.code != MPI_SUCCESS) {
            return file.raise(outcome.code);
        }
        return outcome.is_still_short != 0 ? REAL(File_set_size)(call.handle, call.size) : MPI_SUCCESS;
    }

private:
    static bool is_under_ompio(const Preallocation& call) {
        return call.file != nullptr && call.file->back_end == BackEnd::ompio && call.size > 0 &&
               open_file_of(call.handle) != nullptr;
    }

    // If the file cannot be opened again, it only gets its size.
    static int allocate(const OpenFile& file, MPI_Offset size) {
        const KeepErrno keep_errno;
        const int descriptor = kernel::open(file.path, O_RDWR);
        int error = descriptor >= 0 && file.is_behind(descriptor) ? EINTR : 0;
        while (error == EINTR) {
            error = posix_fallocate64(descriptor, 0, size);
        }
        kernel::close(descriptor);
        return error == ENOSPC                  ? MPI_ERR_NO_SPACE
               : error == EDQUOT                ? MPI_ERR_QUOTA
               : error == EIO || error == EFBIG ? MPI_ERR_IO
                                                : MPI_SUCCESS;
    }
};

}  // namespace shim
