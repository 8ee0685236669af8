// finish-emulated-transfers, for ucx-emulated-transfers-unfinished.
//
// Without a fabric, UCX turns a put or get on the application's own memory into messages, which its flush of
// a whole worker can miss, and which overtake each other. So once there is such a window, each transfer that
// does not finish at once is flushed on its endpoint. With a fabric nothing changes.
#include <unistd.h>

#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "finish-emulated-transfers";

}  // namespace

void note_ucx_window_on_own_memory() {
    transfers_are_emulated = needs<mend>() && access("/dev/infiniband", F_OK) != 0;
}

int finish_emulated_transfer(int status, void* endpoint) {
    constexpr signed char in_progress = 1;  // UCX's status is one byte.
    static Next<int(void*)> flush("ucp_ep_flush");
    if (static_cast<signed char>(status) != in_progress || flush.get() == nullptr) {
        return status;
    }
    count(mend);
    return flush.get()(endpoint);
}

}  // namespace shim
