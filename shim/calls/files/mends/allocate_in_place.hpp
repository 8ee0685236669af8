// Does `MPI_File_preallocate` with `fallocate`, where ompio would copy the file through rank 0's view. On a
// file system without that call it appends zeros.
//
// Whether ompio would go wrong depends on the size that each rank sees, so every such call is taken. It uses
// the library's descriptor, since to close one of its own would drop the program's locks. Where the ranks
// cannot act together, ompio's call goes on, and where its copying would go wrong rank 0 does that at the
// right places.
#pragma once

#include "core/array.hpp"
#include "core/telling.hpp"
#include "files/calls.hpp"
#include "files/system_calls.hpp"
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
        int rank = 0;
        REAL(Comm_rank)(file.duplicate, &rank);
        const Look look = rank == 0 ? look_at(call) : Look{};
        const bool allocates = look.is_a_file && is_on<AllocateInPlace>();
        if (!is_on<AllocateInPlace>() || !file.is_guarded_on_all_ranks()) {
            state_of_call<Pending>() = {allocates && look.goes_wrong ? &file : nullptr, 0};
            return rest(call);
        }
        int error = allocates ? allocate(file, {0, call.size}) : declined;
        if (REAL(Bcast)(&error, 1, MPI_INT, 0, file.duplicate); error == declined) {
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

    // The other ranks decide by the size whether they join ompio's call that sets it. So the file must reach
    // that size no sooner than without the guard, and no read or write is left out.
    static int follow(const InnerCopy& copy, Rest<InnerCopy> rest) {
        Pending& pending = state_of_call<Pending>();
        if (pending.file == nullptr ||
            copy.words[0] != reinterpret_cast<Word>(pending.file->descriptor_inside)) {
            return rest(copy);
        }
        const KeepErrno keep_errno;
        char* const buffer = reinterpret_cast<char*>(copy.words[1]);
        const Span span{pending.place, pending.place + static_cast<int>(copy.words[2])};
        const int descriptor = pending.file->descriptor();
        if (copy.step == Step::write) {
            if (pending.place == 0) {
                count(name);
            }
            const int error = write_whole(descriptor, buffer, span);
            pending.place = span.end;
            return error != 0 ? class_of_failure(error) : MPI_SUCCESS;
        }
        return read_span(descriptor, buffer, span) == span.size() ? MPI_SUCCESS : MPI_ERR_IO;
    }

private:
    struct Pending {
        const File* file;
        MPI_Offset place;
    };

    static constexpr std::string_view defect = "ompio-preallocate-overwrites";
    static constexpr int declined = -1;

    struct Look {
        bool is_a_file;  // false if the descriptor is none of the kernel's
        bool goes_wrong;
    };

    // An empty file that rank 0 sees as bytes comes out right, but for a race that can hang the ranks.
    static Look look_at(const Preallocation& call) {
        const KeepErrno keep_errno;
        const File& file = call.file;
        struct stat status {};
        const bool is_a_file = kernel::status(file.descriptor(), status) && S_ISREG(status.st_mode);
        const bool goes_wrong = status.st_size <= call.size &&
                                (status.st_size > 0 || !file.view.is_dense() || file.view.displacement != 0);
        if (goes_wrong && is_a_file) {
            expose_as<AllocateInPlace>(defect, file.name(), true);
        } else if (goes_wrong) {
            tell<AllocateInPlace>(defect, file.name(), "its data may be overwritten, or its size be wrong");
        }
        return {is_a_file, goes_wrong};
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
        int error = 0;
        for (MPI_Offset end = status.st_size; end < size && error == 0; end += most) {
            error = write_whole(file.descriptor(), zeros.get(), {end, std::min(end + most, size)});
        }
        return error;
    }

    static int write_whole(int descriptor, const char* bytes, Span span) {
        for (MPI_Offset done = 0; done < span.size();) {
            const ssize_t written = pwrite64(descriptor, bytes + done, span.size() - done, span.first + done);
            if (written == 0 || (written < 0 && errno != EINTR)) {
                return written == 0 ? EIO : errno;
            }
            done += std::max<ssize_t>(written, 0);
        }
        return 0;
    }
};

}  // namespace shim
