// Lets ROMIO open or delete a file whose name has a colon, as in a time of day. ROMIO takes what stands
// before it for the name of a file system, and fails if it knows of none such.
//
// The name gets the prefix of a driver. ROMIO's own choice is that for NFS if any rank sees NFS.
#pragma once

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstring>

#include "core/head_count.hpp"
#include "files/calls.hpp"
#include "runtime/kernel.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/text.hpp"

namespace shim {

struct KeepColons : Mend {
    static constexpr std::string_view name = "keep-colons";
    static constexpr Reach reach = Reach::partly_collective;

    // A rank without the guard fails at once, and would leave the others in the open.
    static bool triggers(const FileOpening& opening) {
        return is_misread(opening.path) && opening.communicator != MPI_COMM_NULL &&
               (only_observes<KeepColons>() || opening.communicator == MPI_COMM_SELF ||
                all_are_guarded(opening.communicator));
    }

    static int act(const FileOpening& opening, Rest<FileOpening> rest) {
        int is_nfs = is_on_nfs(opening.path) ? 1 : 0;
        REAL(Allreduce)(MPI_IN_PLACE, &is_nfs, 1, MPI_INT, MPI_LOR, opening.communicator);
        return with_prefix(opening, is_nfs != 0, rest);
    }

    static bool triggers(const FileRemoval& removal) { return is_misread(removal.path); }

    static int act(const FileRemoval& removal, Rest<FileRemoval> rest) {
        return with_prefix(removal, is_on_nfs(removal.path), rest);
    }

private:
    template <typename Call>
    static int with_prefix(Call call, bool is_nfs, Rest<Call> rest) {
        Text path;
        call.path = (path << (is_nfs ? "nfs:" : "ufs:") << call.path).c_str();
        return rest(call);
    }

    static bool is_on_nfs(const char* path) {
        const KeepErrno keep_errno;
        Text folder;
        folder << std::string_view(path, std::strlen(path) - name_in(path).size()) << ".";
        struct statfs storage {};
        return (statfs(path, &storage) == 0 || statfs(folder.c_str(), &storage) == 0) &&
               storage.f_type == NFS_SUPER_MAGIC;
    }

    // Each of ROMIO's prefixes is a short word of letters and digits, and a vendor may have added others.
    static bool is_misread(const char* path) {
        const char* const colon = path != nullptr ? std::strchr(path, ':') : nullptr;
        return colon != nullptr && uses_romio() &&
               std::any_of(path, colon, [](char letter) { return std::strchr("/._- ", letter) != nullptr; });
    }

    // ompio would take the prefix for a part of the name.
    static bool uses_romio() {
        const char* const chosen = is_open_mpi ? getenv("OMPI_MCA_io") : "romio";
        return chosen != nullptr &&
               (std::strcmp(chosen, "^ompio") == 0 ||
                (std::strncmp(chosen, "romio", 5) == 0 && std::strchr(chosen, ',') == nullptr));
    }
};

}  // namespace shim
