// No rank knows of another group's open of its file. So each open that not all ranks share leaves a mark in
// the folder of `rmaguard run` before it first sieves, and one after it first writes without a lock, until it
// is synced or closed.
#pragma once

#include <sys/vfs.h>

#include <utility>

#include "any/calls.hpp"
#include "files/calls.hpp"
#include "files/system_calls.hpp"
#include "runtime/digest.hpp"

namespace shim {

struct Marks {
    std::uint64_t group;  // its size, and its first rank
    std::uint64_t file;
    std::uint64_t syncs;
    std::uint64_t times[2];
    bool has_made[2][2];
};

struct SieveUndoesOtherOpen : KeepsForEachFile<Marks, Watch> {
    static constexpr std::string_view name = "sieve-undoes-other-open";

    static void note(const Started& started) {
        if (!started.is_session && getenv("RMAGUARD_ROLL") != nullptr) {
            REAL(Comm_size)(MPI_COMM_WORLD, &watched_ranks);
        }
    }

    static bool concerns(const FileTransfer& call) { return call.writes && call.file.ranks < watched_ranks; }

    static int follow(const FileTransfer& call, Rest<FileTransfer> rest) {
        if (concerns(call) && state_of(call.file) == nullptr) {
            begin_to_watch(call.file);
        }
        const int code = rest(call);
        if (concerns(call) &&
            (current_call.has_written ? !current_call.has_locked
                                      : !is_open_mpi && call.manner == Manner::nonblocking_collective) &&
            meets_another(call.file, takes_no_lock)) {
            expose<SieveUndoesOtherOpen>(call);
        }
        return code;
    }

    static bool concerns(const SystemRead& read) { return read.is_of_a_sieve(); }

    static ssize_t follow(const SystemRead& read, Rest<SystemRead> rest) {
        if (concerns(read) && meets_another(read.file, sieves)) {
            expose<SieveUndoesOtherOpen>(read);
        }
        return rest(read);
    }

    static int follow(const FileSync& sync, Rest<FileSync> rest) {
        const int code = rest(sync);
        remove_marks(sync.file);
        return code;
    }

    static void note(const Closed& closed) {
        remove_marks(closed.file);
        forget(closed.file);
    }

private:
    static constexpr int sieves = 0;
    static constexpr int takes_no_lock = 1;
    static inline int watched_ranks = 0;

    static void begin_to_watch(const File& file) {
        int has_ended = 0;  // A session can outlast MPI_COMM_WORLD.
        REAL(Finalized)(&has_ended);
        if (Marks* const marks = has_ended == 0 ? new_state_of(file) : nullptr) {
            MPI_Group own = MPI_GROUP_NULL;
            MPI_Group all = MPI_GROUP_NULL;
            const int first = 0;
            int first_of_all = 0;
            REAL(File_get_group)(file.handle, &own);
            REAL(Comm_group)(MPI_COMM_WORLD, &all);
            REAL(Group_translate_ranks)(own, 1, &first, all, &first_of_all);
            REAL(Group_free)(&own);
            REAL(Group_free)(&all);
            marks->group = std::uint64_t(file.ranks) << 32U | static_cast<std::uint32_t>(first_of_all);
        }
    }

    static ShortText place_of(const Marks& marks, std::uint64_t deed, std::uint64_t slot) {
        const char* const folder = getenv("RMAGUARD_ROLL");
        ShortText place;
        place << (folder != nullptr ? folder : "") << "/open." << marks.file << "." << deed << "." << slot;
        return folder != nullptr && place.complete() ? place : ShortText();
    }

    static void remove_marks(const File& file) {
        if (Marks* const marks = state_of(file)) {
            const KeepErrno keep_errno;
            for (int mark = 0; mark < 4; ++mark) {
                if (std::exchange(marks->has_made[mark / 2][mark % 2], false)) {
                    kernel::unlink(place_of(*marks, mark / 2, mark % 2).c_str());
                }
            }
            marks->times[sieves] = marks->times[takes_no_lock] = 0;
            ++marks->syncs;
        }
    }

    // The number of a device differs from host to host, and the id of a shared file system does not.
    static std::uint64_t identity_of(int descriptor) {
        struct stat status {};
        struct statfs system {};
        kernel::status(descriptor, status);
        syscall(SYS_fstatfs, descriptor, &system);
        return status.st_ino +
               digest_of({reinterpret_cast<const char*>(&system.f_fsid), sizeof system.f_fsid});
    }

    static bool is_anothers(const ShortText& place, const ShortText& group) {
        char other[24] = {};
        return readlink(place.c_str(), other, sizeof other - 1) > 0 &&
               std::string_view(other) != group.c_str();
    }

    // Each deed has two slots, so that a group which does both still sees a second group. A third may find
    // them taken, and so each tries again, ever more seldom.
    static bool meets_another(const File& file, int deed) {
        Marks* const marks = state_of(file);
        // A rank whose open is deferred has no descriptor yet.
        if (marks == nullptr || file.descriptor() < 0 || __builtin_popcountll(++marks->times[deed]) != 1) {
            return false;
        }
        // A job that syncs after every write or two would pay for new marks each time.
        if (marks->syncs > 64 && marks->times[deed] < 4) {
            return false;
        }
        const KeepErrno keep_errno;
        marks->file = marks->file != 0 ? marks->file : identity_of(file.descriptor());
        const ShortText group = ShortText() << marks->group;
        for (const int slot : {0, 1}) {
            const ShortText place = place_of(*marks, deed, slot);
            bool& has_made = marks->has_made[deed][slot];
            has_made = has_made || symlink(group.c_str(), place.c_str()) == 0;
            if (has_made || !is_anothers(place, group)) {
                break;
            }
        }
        return is_anothers(place_of(*marks, 1 - deed, 0), group) ||
               is_anothers(place_of(*marks, 1 - deed, 1), group);
    }
};

}  // namespace shim
