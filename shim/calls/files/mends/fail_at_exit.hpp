// Makes a rank exit with 74 if data is missing from a file, and the library by itself would have hidden that
// or hung. A file that has been repaired, cut or removed no longer counts.
#pragma once

#include <sysexits.h>

#include <cstdlib>

#include "any/calls.hpp"
#include "files/ledger.hpp"
#include "runtime/kernel.hpp"
#include "runtime/record.hpp"

namespace shim {

struct FailAtExit : Mend {
    static constexpr std::string_view name = "fail-at-exit";
    static constexpr bool can_observe = false;

    // So early that the handlers which the program adds later, and which may close files, run first.
    static void note(const Started& /*started*/) {
        keeps_ledger = true;
        if (owner.exchange(getpid()) == 0) {
            on_exit(check_at_exit, nullptr);
        }
    }

    static int follow(const Exiting& exiting, Rest<Exiting> rest) {
        return rest({status_for(exiting.status)});
    }

private:
    // A child of fork has the ledger, but none of the files.
    static inline std::atomic<pid_t> owner{0};

    // Another rank may be about to remove the file, now that MPI has ended.
    static int status_for(int status) {
        constexpr std::uint64_t pause = 250'000'000;
        const char* path = has_losses() && owner == getpid() ? find_damaged_file() : nullptr;
        for (int pauses = status == 0 ? 4 : 0; path != nullptr && pauses > 0; --pauses) {
            kernel::sleep(pause);
            path = find_damaged_file();
        }
        if (path == nullptr) {
            return status;
        }
        owner = -1;
        count(name);
        if (const char* folder = getenv("RMAGUARD_ROLL")) {
            syscall(SYS_symlinkat, path, AT_FDCWD,
                    (Text() << folder << "/lost").c_str());  // for run's report
        }
        record_event("lost", Json().string(path).c_str());
        warn({"exits with status 74, since data is missing from ", path, " (", name, ")"});
        return EX_IOERR;
    }

    static void check_at_exit(int status, void* /*unused*/) {
        if (status_for(status) != status) {
            std::exit(EX_IOERR);  // glibc goes on with the remaining handlers, under the new status.
        }
    }
};

}  // namespace shim
