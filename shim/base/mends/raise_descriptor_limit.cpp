// Lifts a rank's soft limit to the hard one.
//
// It lifts a rank's soft limit to the hard one. A descriptor past 1023 breaks a program that uses select(),
// so without the user's consent it does the opposite: where `rmaguard run` has raised the limit for the
// launcher's sake, a rank gets the user's back.
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>

#include "base/mends.hpp"
#include "runtime/kernel.hpp"
#include "runtime/log.hpp"
#include "runtime/switches.hpp"

namespace shim {

void set_descriptor_limit_of_rank() {
    constexpr std::string_view mend = "raise-descriptor-limit";
    constexpr const char* users_limit = "RMAGUARD_RANK_DESCRIPTORS";
    const bool raise = is_opted_into(mend);
    const std::uint64_t restored = number_in(users_limit, 0);
    if ((!raise && restored == 0) || world_rank() == nullptr) {
        return;
    }
    const KeepErrno keep_errno;
    unsetenv(users_limit);  // What a wrapper script sets after this stands.
    rlimit limit{};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) {
        return;
    }
    const rlim_t wanted = raise ? limit.rlim_max : std::min<rlim_t>(restored, limit.rlim_cur);
    if (wanted != limit.rlim_cur) {
        limit.rlim_cur = wanted;
        if (setrlimit(RLIMIT_NOFILE, &limit) == 0 && raise) {
            log(mend, "raised the soft limit to", "the hard limit");
        }
    }
}

}  // namespace shim
