// Keeps a session open until `exit`.
//
// The library cannot start again once its last session has ended. So one more session stays open until the
// process exits. That moves the library's shutdown to exit(), which a job that ends in _exit or exec skips.
#pragma once

#include <unistd.h>

#include <cstdlib>

#include "any/calls.hpp"

namespace shim {

struct KeepSession : Mend {
    static constexpr std::string_view name = "keep-session";
    static constexpr bool can_observe = false;
    static constexpr bool is_opt_in = true;

#ifdef MPI_SESSION_NULL
    static void note(const Started& started) {
        static std::atomic<pid_t> keeper{0};
        static MPI_Session session;
        if (started.is_session && keeper.exchange(getpid()) == 0 &&
            REAL(Session_init)(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session) == MPI_SUCCESS) {
            log(name, "keeps open", "a session");
            std::atexit([] {
                if (keeper == getpid()) {
                    REAL(Session_finalize)(&session);
                }
            });
        }
    }
#endif
};

}  // namespace shim
