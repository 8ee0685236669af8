// Does `MPI_File_preallocate` with `fallocate`, where ompio would copy the file through rank 0's view. On a
// file system without that call it appends zeros.
//
// Whether ompio would go wrong depends on the size that each rank sees, so every such call is taken. It uses
// the library's descriptor, since to close one of its own would drop the program's locks.
#pragma once

#include "core/array.hpp"
#include "files/calls.hpp"
#include "files/telling.hpp"
#include "runtime/kernel.hpp"

namespace shim {

struct AllocateInPlace : Mend {
    static constexpr std::string_view name = "allocate-in-place";
    static constexpr bool is_possible = is_open_mpi;
    static constexpr Reach reach = Reach::partly_collective;

    static int follow(const Preallocation& call, Rest<Preallocation> rest) {
        const File& file = call.file;
        if (file.back_end != BackEnd::ompio || call.size <= 0 || !file.is_writable() ||
            (file.mode & MPI_MODE_SEQUENTIAL) != 0) {
            return rest(call);
        }
        const bool cures = is_on<AllocateInPlace>() && file.is_guarded_on_all_ranks();
        int rank = 0;
        REAL(Comm_rank)(file.duplicate, &rank);
        int error = rank == 0 && looks_at(call, cures) && cures ? allocate(file, {0, call.size}) : declined;
        if (!cures || (REAL(Bcast)(&error, 1, MPI_INT, 0, file.duplicate), error == declined)) {
            return rest(call);
        }
        count(name);
        if (error == EOPNOTSUPP || error == ENOSYS || error == EINVAL) {
            REAL(Barrier)(file.duplicate);  // The zeros must not meet an earlier write.
            error = rank == 0 ? append_zeros(file, call.size) : 0;
            REAL(Bcast)(&error, 1, MPI_INT, 0, file.duplicate);
        } else if (error == 0 && rank != 0) {
            allocate(file, {call.size - 1, call.size});  // Its host may have cached the size.
        }
        return error != 0 ? file.raise(class_of_failure(error)) : MPI_SUCCESS;
    }

private:
    static constexpr std::string_view defect = "ompio-preallocate-overwrites";
    static constexpr int declined = -1;

    // False if the descriptor is none of the kernel's. An empty file that rank 0 sees as bytes comes out
    // right, but for a race that can hang the ranks.
    static bool looks_at(const Preallocation& call, bool cures) {
        const KeepErrno keep_errno;
        const File& file = call.file;
        struct stat status {};
        const bool is_a_file = kernel::status(file.descriptor(), status) && S_ISREG(status.st_mode);
        if (status.st_size <= call.size &&
            (status.st_size > 0 || !file.view.is_dense() || file.view.displacement != 0)) {
            if (cures && is_a_file) {
                expose_as<AllocateInPlace>(defect, true);
            } else {
                tell<AllocateInPlace>(defect, file, "its data may be overwritten, or its size be wrong");
            }
        }
        return is_a_file;
    }

    // It never cuts the file, which another rank may have made longer meanwhile.
    static int allocate(const File& file, Span span) {
        const KeepErrno keep_errno;
        int error = EINTR;
        while (error == EINTR) {
            error = fallocate64(file.descriptor(), 0, span.first, span.size()) == 0 ? 0 : errno;
        }
        return error;
    }

    // posix_fallocate would write each block alone.
    static int append_zeros(const File& file, MPI_Offset size) {
        constexpr MPI_Offset most = 32 << 20;
        const KeepErrno keep_errno;
        const Array<char> zeros = array_of<char>(std::min(size, most));
        struct stat status {};
        if (!zeros || !kernel::status(file.descriptor(), status)) {
            return errno;
        }
        for (MPI_Offset end = status.st_size; end < size;) {
            const ssize_t written = pwrite64(file.descriptor(), zeros.get(), std::min(most, size - end), end);
            if (written == 0 || (written < 0 && errno != EINTR)) {
                return written == 0 ? EIO : errno;
            }
            end += std::max<ssize_t>(written, 0);
        }
        return 0;
    }
};

}  // namespace shim
