// Names the semaphore of a file's shared pointer after the pointer's own inode. It adds no message.
//
// ompio names the semaphore of a file's shared pointer after the last part of the path alone. The pointer
// itself lives in a small file that belongs to this one open, and that each rank maps and closes just before.
// So the semaphore is named after that file's inode, which all ranks know without a message.
#pragma once

#include "core/head_count.hpp"
#include "files/calls.hpp"
#include "files/system_calls.hpp"
#include "openmpi/abi/ompio.hpp"
#include "runtime/kernel.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/text.hpp"

namespace shim {

// Of a file whose ranks may have got different semaphores, while the job is only observed.
struct MayBeSplit {};

struct PrivateSemaphore : KeepsForEachFile<MayBeSplit> {
    static constexpr std::string_view name = "private-semaphore";
    static constexpr bool is_possible = is_open_mpi && knows_the_insides;
    static constexpr Reach reach = Reach::collective;

    using KeepsForEachFile::note;

    // The first rank removes the name after a barrier. An open that has failed may not have come so far.
    static int follow(const FileOpening& opening, Rest<FileOpening> rest) {
        const int code = rest(opening);
        if (code != MPI_SUCCESS && state().is_renamed) {
            const KeepErrno keep_errno;
            SemaphoreRemoval{Name().c_str()}.start();
        }
        if (const File* file =
                code == MPI_SUCCESS && state().has_lost_its_name ? file_of(*opening.handle) : nullptr) {
            has_split_files = file->ranks > 1 && new_state_of(*file) != nullptr ? true : has_split_files;
        }
        return code;
    }

    static bool concerns(const FileTransfer& /*call*/) { return has_split_files; }

    // Only the independent calls at the shared pointer meet each other under the semaphore.
    static bool exposes(const FileTransfer& call) {
        return has_split_files && call.pointer == Pointer::shared && !call.is_collective() &&
               state_of(call.file) != nullptr;
    }

    // The pointer's file comes after that of the data.
    static void note(const SystemClose& closing) {
        const auto* const file = static_cast<const OmpioFile*>(state_of_call<Opened>().ompios);
        if (struct stat status{};
            file != nullptr && file->descriptor > 0 && !state().is_renamed && is_on<PrivateSemaphore>()) {
            const KeepErrno keep_errno;
            const bool is_file = kernel::status(closing.descriptor, status) && S_ISREG(status.st_mode);
            state() = {is_file, false, status.st_uid, status.st_dev, status.st_ino};
        }
    }

    static bool concerns(const SemaphoreOpening& /*opening*/) { return is_opening(); }

    static bool triggers(const SemaphoreOpening& opening) {
        return state().has_closed_a_file && is_of_ompio(opening.name) &&
               all_are_guarded(state_of_call<Opened>().communicator);
    }

    static sem_t* act(const SemaphoreOpening& opening, Rest<SemaphoreOpening> rest) {
        state().is_renamed = true;
        return rest({Name().c_str(), opening.flags, opening.mode, opening.value});
    }

    static bool exposes(const SemaphoreOpening& /*opening*/) { return false; }

    static sem_t* follow(const SemaphoreOpening& opening, Rest<SemaphoreOpening> rest) {
        sem_t* const semaphore = rest(opening);
        if (only_observes<PrivateSemaphore>() && is_opening() && semaphore != SEM_FAILED &&
            is_of_ompio(opening.name)) {
            const KeepErrno keep_errno;
            int rank = 0;
            state().inode = inode_of(opening.name);
            REAL(Comm_rank)(state_of_call<Opened>().communicator, &rank);
            // The first rank is the only one to take it in an open.
            if (rank == 0 && stays_taken(semaphore)) {
                expose<PrivateSemaphore>(opening, Certainty::seen);
            }
        }
        return semaphore;
    }

    static std::string_view defect_of(const SemaphoreOpening& /*opening*/) { return "ompio-stale-semaphore"; }
    static std::string_view defect_of(const FileTransfer& /*call*/) { return "ompio-split-semaphore"; }
    static bool concerns(const SemaphoreRemoval& /*removal*/) { return is_opening(); }

    // Under the shared name, ompio would remove the semaphore of a job that is not guarded.
    static int follow(const SemaphoreRemoval& removal, Rest<SemaphoreRemoval> rest) {
        if (only_observes<PrivateSemaphore>() && is_opening() && is_of_ompio(removal.name)) {
            state().has_lost_its_name = inode_of(removal.name) != state().inode;
        }
        return state().is_renamed && is_of_ompio(removal.name) ? rest({Name().c_str()}) : rest(removal);
    }

private:
    // Of the current open, and the last file that was closed in it.
    struct State {
        bool has_closed_a_file;
        bool is_renamed;
        std::uint64_t user;
        std::uint64_t device;
        std::uint64_t inode;
        bool has_lost_its_name = false;  // Another open has removed it since this one began.
    };

    static inline bool has_split_files = false;

    static State& state() { return state_of_call<State>(); }

    struct Name : Text {
        Name() {
            *this << "/OMPIO_rmaguard-" << state().user << "-" << state().device << "-" << state().inode;
        }
    };

    static bool is_opening() { return current_call.step == Step::open; }

    // Another open may hold it for a moment. The library is about to wait for it anyway.
    static bool stays_taken(sem_t* semaphore) {
        static Next<int(sem_t*, int*)> read_value("sem_getvalue");  // Before glibc 2.34 it is not in libc.
        int value = 0;
        for (int look = 0; look < 500 && read_value.get()(semaphore, &value) == 0 && value == 0; ++look) {
            kernel::sleep(1'000'000);
        }
        return value == 0;
    }

    static std::uint64_t inode_of(std::string_view semaphore) {
        const KeepErrno keep_errno;
        Text path;
        path << "/dev/shm/sem." << name_in(semaphore);
        struct stat status {};
        return kernel::status(path.c_str(), status) ? status.st_ino : 0;
    }

    static bool is_of_ompio(std::string_view semaphore) {
        return starts_with(semaphore, "OMPIO_") || starts_with(semaphore, "/OMPIO_");
    }
};

}  // namespace shim
