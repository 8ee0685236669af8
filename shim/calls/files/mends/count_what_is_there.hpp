// Corrects the status of a read that meets the end of the file, where the library would count all that was
// asked for.
//
// The size is asked for only when a read may pass the size that was last seen. It is asked for both before
// and after, and the larger counts, since another rank may still be writing, or already truncating.
#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "files/calls.hpp"
#include "files/system_calls.hpp"

namespace shim {

struct CountWhatIsThere : Mend {
    static constexpr std::string_view name = "count-what-is-there";
    static constexpr Reach reach = is_open_mpi ? Reach::partly_collective : Reach::local;

    // ompio's rank 0 would cut the file at once, while another rank may still have to ask for its size.
    static void note(const Resizing& resizing) {
        Handle& file = resizing.file;
        file.least_size = 0;
        if (std::exchange(file.has_read_together, false) && file.are_all_guarded &&
            is_on<CountWhatIsThere>()) {
            REAL(Barrier)(file.duplicate);
        }
    }

    static bool concerns(const FileTransfer& read) { return !read.writes; }

    static int follow(const FileTransfer& read, Rest<FileTransfer> rest) {
        if (!read.writes && read.manner == Manner::collective && read.file.back_end == BackEnd::ompio) {
            read.file.has_read_together = true;
        }
        if (read.writes || !read.may_give_a_status() || !read.is_valid() || !is_miscounted(read)) {
            return rest(read);
        }
        Handle& file = read.file;
        const MPI_Count asked = read.bytes();
        const bool is_shared = read.pointer == Pointer::shared;
        const MPI_Offset first = is_shared ? 0 : read.first_etype();
        if (asked == 0 || (!is_shared && (is_within_known_size(file, first, asked) ||
                                          (learn_size(file), is_within_known_size(file, first, asked))))) {
            return rest(read);
        }
        if (only_observes()) {
            const int code = rest(read);
            bytes_there(read, is_shared ? shared_offset() : first, asked);
            return code;
        }
        return carry_out_and_then(read, rest, [=](MPI_Status& status) {
            const MPI_Count there = bytes_there(read, is_shared ? shared_offset() : first, asked);
            if (there < bytes_in(status)) {
                count(name);
                set_bytes(status, there);
            }
        });
    }

    // ROMIO keeps the shared pointer in a file of its own, which is empty at first. It reads that before the
    // data. Its driver for NFS seeks first, and Intel MPI's reads a whole block.
    static bool concerns(const SystemRead& /*read*/) { return current_call.step == Step::read; }

    static ssize_t follow(const SystemRead& read, Rest<SystemRead> rest) {
        const ssize_t result = rest(read);
        if (concerns(read) && !current_call.has_shared_offset &&
            (read.offset == 0 || (read.offset == unknown_offset && is_a_file(read.descriptor))) &&
            read.pieces->iov_len >= sizeof(MPI_Offset) && result >= 0 && is_under_romio()) {
            current_call.has_shared_offset = true;
            std::memcpy(&current_call.shared_offset, read.pieces->iov_base,
                        std::min<std::size_t>(result, sizeof(MPI_Offset)));
        }
        return result;
    }

    // What is counted is no call's argument, and may be found after the call.
    struct ShortRead {
        BackEnd back_end;
    };

    static std::string_view defect_of(const ShortRead& read) {
        return read.back_end == BackEnd::ompio ? "ompio-counts-past-end" : "romio-counts-past-end";
    }

private:
    // Across hosts, the messages that come before it are read from sockets.
    static bool is_a_file(int descriptor) {
        const KeepErrno keep_errno;
        struct stat status {};
        return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    }

    static bool is_under_romio() {
        const Handle* const file = handle_of(current_call.handle);
        return file != nullptr && file->back_end == BackEnd::romio;
    }

    static bool is_miscounted(const FileTransfer& read) {
        const Handle& file = read.file;
        if (file.view.size == 0) {
            return false;
        }
        // ompio's split and nonblocking collectives are independent calls.
        if (file.back_end == BackEnd::ompio) {
            return read.manner == Manner::collective && file.ranks > 1;
        }
        return read.is_collective() || !file.view.is_named || !is_named(read.type) ||
               (read.manner == Manner::nonblocking && (is_open_mpi || file.is_atomic));
    }

    static MPI_Offset shared_offset() {
        return current_call.has_shared_offset ? current_call.shared_offset : -1;
    }

    static MPI_Offset etypes_in(const Handle& file, MPI_Count bytes) {
        return (bytes + file.view.etype_size - 1) / file.view.etype_size;
    }

    static bool is_within_known_size(const Handle& file, MPI_Offset first, MPI_Count asked) {
        const MPI_Offset end = first + etypes_in(file, asked);
        return file.bound_of(end) <= file.least_size ||
               file.place_of(end - 1) + file.view.etype_size <= file.least_size;
    }

    static void learn_size(Handle& file) {
        file.least_size = std::max<MPI_Offset>(file.least_size, file.size());
    }

    static MPI_Count bytes_there(const FileTransfer& read, MPI_Offset first, MPI_Count asked) {
        Handle& file = read.file;
        if (first < 0 || is_within_known_size(file, first, asked)) {
            return asked;
        }
        learn_size(file);
        const MPI_Offset size = file.least_size;
        const MPI_Offset end = file.etypes_before(size);
        const MPI_Count cut_off =
            end > 0 ? std::max<MPI_Count>(file.place_of(end - 1) + file.view.etype_size - size, 0) : 0;
        const MPI_Count there =
            std::clamp<MPI_Count>((end - first) * file.view.etype_size - cut_off, 0, asked);
        if (there < asked) {
            file.pointer = -1;
            expose<CountWhatIsThere>(ShortRead{file.back_end});
        }
        return there;
    }
};

}  // namespace shim
