// Where libfabric will use TCP, tells MPICH to send a small put like a large one, whose arrival it waits for.
//
// Only the origin reads the setting, so the ranks need not agree. A fabric keeps its quicker way.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "mpich/calls.hpp"

namespace shim {

struct DeliverSmallPuts : Mend {
    static constexpr std::string_view name = "deliver-small-puts";
    static constexpr bool can_observe = false;

    static void note(const Starting& /*starting*/) {
        constexpr const char* variable = "MPIR_CVAR_CH4_OFI_DISABLE_INJECT_WRITE";
        const KeepErrno keep_errno;
        if (getenv(variable) == nullptr && may_span_nodes() && would_use_tcp()) {
            count(name);
            setenv(variable, "1", 0);
        }
    }

private:
    static bool would_use_tcp() {
        const char* const chosen = getenv("FI_PROVIDER");
        if (chosen != nullptr && chosen[0] != '^') {
            return std::strstr(chosen, "tcp") != nullptr;
        }
        constexpr const char* fabrics[] = {"/dev/infiniband", "/dev/cxi0", "/dev/hfi1_0"};
        return std::none_of(std::begin(fabrics), std::end(fabrics),
                            [](const char* device) { return access(device, F_OK) == 0; });
    }
};

}  // namespace shim
