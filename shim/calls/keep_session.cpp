// keep-session (opt-in), for second-session.
//
// The library cannot start again once its last session has ended. So one more session stays open until the
// process exits. That moves the library's shutdown to exit(), which a job that ends in _exit or exec skips.
#include <unistd.h>

#include <cstdlib>

#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "keep-session";

}  // namespace

bool wants_session_kept() { return is_opted_into(mend); }

void keep_session() {
#ifdef MPI_SESSION_NULL
    static std::atomic<pid_t> keeper{0};
    static MPI_Session session;
    if (keeper.exchange(getpid()) == 0 &&
        REAL(Session_init)(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session) == MPI_SUCCESS) {
        log(mend, "keeps open", "a session");
        std::atexit([] {
            if (keeper == getpid()) {
                REAL(Session_finalize)(&session);
            }
        });
    }
#endif
}

}  // namespace shim
