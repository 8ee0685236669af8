// Where libfabric will use TCP, tells MPICH to send a small put like a large one, whose arrival it waits for.
//
// MPICH has a setting for that, which in 5.0 has no effect. So the tcp provider is also told to offer no
// quick way, except under ofi_rxm, which would then offer its own for larger puts. Only the origin reads
// either setting, so the ranks need not agree.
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
        const KeepErrno keep_errno;
        const char* const chosen = getenv("FI_PROVIDER");
        const bool is_named = chosen != nullptr && chosen[0] != '^';
        if (!may_span_nodes() || (is_named ? std::strstr(chosen, "tcp") == nullptr : has_a_fabric())) {
            return;
        }
        count(name);
        setenv("MPIR_CVAR_CH4_OFI_DISABLE_INJECT_WRITE", "1", 0);
        if (!is_named || std::strstr(chosen, "rxm") == nullptr) {
            setenv("FI_TCP_MAX_INJECT", "0", 0);
        }
    }

private:
    static bool has_a_fabric() {
        constexpr const char* devices[] = {"/dev/infiniband", "/dev/cxi0", "/dev/hfi1_0"};
        return std::any_of(std::begin(devices), std::end(devices),
                           [](const char* device) { return access(device, F_OK) == 0; });
    }
};

}  // namespace shim
