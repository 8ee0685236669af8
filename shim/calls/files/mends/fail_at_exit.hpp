// Turns exit status 0 into 74 if a file has lost data, no call has told the program, and the file still
// exists.
//
// A rank that has lost data, of which no call has told the program, exits with 74 (EX_IOERR) in place of 0
// while the damaged file is still there. A program that has removed the file, or opened it for writing again,
// has no more use for that data.
#pragma once

#include <dirent.h>
#include <sysexits.h>

#include <cstdlib>

#include "any/calls.hpp"
#include "files/calls.hpp"
#include "runtime/kernel.hpp"
#include "runtime/mpi_paths.hpp"
#include "runtime/text.hpp"

namespace shim {

struct FailAtExit : Mend {
    static constexpr std::string_view name = "fail-at-exit";
    static constexpr bool can_observe = false;

    // So early that the handlers which the program adds later, and which may close files, run first.
    static void note(const Started& /*started*/) {
        if (owner.exchange(getpid()) == 0) {
            on_exit(check_at_exit, nullptr);
        }
    }

    static int follow(const FileOpening& opening, Rest<FileOpening> rest) {
        const int code = rest(opening);
        if (OpenFile* const file = current_call.known_file) {
            file->is_accounted_for = true;
            strike_closed(*file);
        }
        return code;
    }

private:
    // A child of fork has the ledger, and perhaps its lock, but none of the files.
    static inline std::atomic<pid_t> owner{0};

    static bool is_at(const LedgerEntry& entry, const char* path) {
        struct stat now {};
        return kernel::status(path, now) && kernel::is_same_file(now, entry.identity) &&
               (entry.generation == 0 || entry.generation == generation_of(path));
    }

    // To hold the file open would take a descriptor, and keep its room if it is removed. So one that has been
    // renamed is looked for in its folder.
    static bool is_still_there(const LedgerEntry& entry) {
        if (is_at(entry, entry.path)) {
            return true;
        }
        const std::string_view whole = entry.path;
        Text folder;
        folder << std::string_view(whole.data(), whole.size() - name_in(whole).size());
        DIR* const listing = opendir(folder.c_str());
        if (listing == nullptr) {
            return false;
        }
        bool found = false;
        for (const dirent* item = nullptr; !found && (item = readdir(listing)) != nullptr;) {
            Text path;
            path << folder.c_str() << item->d_name;
            found = item->d_ino == entry.identity.st_ino && is_at(entry, path.c_str());
        }
        closedir(listing);
        return found;
    }

    static void check_at_exit(int status, void* /*unused*/) {
        if (const LedgerEntry* entry =
                status == 0 && owner == getpid() ? find_entry(is_still_there) : nullptr) {
            count(name);
            warn({"exits with status 74, since data is missing from ", entry->path, " (", name, ")"});
            std::exit(EX_IOERR);  // glibc goes on with the remaining handlers, under the new status.
        }
    }
};

}  // namespace shim
