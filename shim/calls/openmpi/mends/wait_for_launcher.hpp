// Lets `MPI_Finalize` wait half a minute, in place of two seconds, for a busy launcher to hear of it.
//
// PMIx_Finalize sends its message, and sets a timer of libevent's. A launcher that has gone closes the
// connection, which ends the wait at once.
#pragma once

#include <dlfcn.h>

#include <cstring>

#include "openmpi/other_calls.hpp"

namespace shim {

struct WaitForLauncher : Mend {
    static constexpr std::string_view name = "wait-for-launcher";
    static constexpr bool can_observe = false;

    static bool concerns(const TimerStart& timer) {
        return timer.span != nullptr && timer.span->tv_sec == 2 && timer.span->tv_usec == 0;
    }

    // The PMIx inside Open MPI 3 and 4 has a prefix on each symbol.
    static bool triggers(const TimerStart& timer) {
        Dl_info caller{};
        const bool has_name =
            concerns(timer) && dladdr(timer.site.caller, &caller) != 0 && caller.dli_sname != nullptr;
        const char* const end = has_name ? std::strstr(caller.dli_sname, "PMIx_Finalize") : nullptr;
        return end != nullptr && std::string_view(end) == "PMIx_Finalize";
    }

    static int act(const TimerStart& timer, Rest<TimerStart> rest) {
        constexpr timeval longer{30, 0};
        return rest({timer.site, timer.event, &longer});
    }
};

}  // namespace shim
