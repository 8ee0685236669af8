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
        Outcome outcome{};
        if (int rank = 0; REAL(Comm_rank)(file.duplicate, &rank), rank == 0) {
            outcome = look_and_allocate(call, cures);
        }
        if (cures) {
            count(name);
            REAL(Bcast)(&outcome, sizeof outcome, MPI_BYTE, 0, file.duplicate);
        }
        if (!cures || !outcome.is_done) {
            return rest(call);
        }
        if (outcome.error != 0) {
            return file.raise(class_of_failure(outcome.error));
        }
        // As under ompio, each rank then sets the size, which its host may have cached.
        return outcome.has_grown ? REAL(File_set_size)(file.handle, call.size) : MPI_SUCCESS;
    }

private:
    static constexpr std::string_view defect = "ompio-preallocate-overwrites";

    struct Outcome {
        int error;
        bool is_done;
        bool has_grown;
    };

    // An empty file that rank 0 sees as bytes comes out right, but for a race that can hang the ranks.
    static Outcome look_and_allocate(const Preallocation& call, bool cures) {
        const KeepErrno keep_errno;
        const File& file = call.file;
        struct stat status {};
        if (!kernel::status(file.descriptor(), status) || !S_ISREG(status.st_mode)) {
            return {};
        }
        if (status.st_size <= call.size &&
            (status.st_size > 0 || !file.view.is_dense() || file.view.displacement != 0)) {
            cures ? expose_as<AllocateInPlace>(defect, true)
                  : tell<AllocateInPlace>(defect, file, "its data may be overwritten, or its size be wrong");
        }
        return cures ? Outcome{allocate(file.descriptor(), status.st_size, call.size), true,
                               status.st_size < call.size}
                     : Outcome{};
    }

    // posix_fallocate would write each block alone.
    static int allocate(int descriptor, MPI_Offset old_size, MPI_Offset size) {
        constexpr MPI_Offset most = 32 << 20;
        int error = EINTR;
        while (error == EINTR) {
            error = fallocate64(descriptor, 0, 0, size) == 0 ? 0 : errno;
        }
        if (error != EOPNOTSUPP && error != ENOSYS && error != EINVAL) {
            return error;
        }
        const Array<char> zeros = array_of<char>(std::clamp<MPI_Offset>(size - old_size, 0, most));
        for (MPI_Offset end = old_size; end < size;) {
            const ssize_t written =
                zeros ? pwrite64(descriptor, zeros.get(), std::min(most, size - end), end) : 0;
            if (written == 0 || (written < 0 && errno != EINTR)) {
                return written == 0 ? EIO : errno;
            }
            end += std::max<ssize_t>(written, 0);
        }
        return 0;
    }
};

}  // namespace shim
