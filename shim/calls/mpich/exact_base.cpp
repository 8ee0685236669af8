// exact-base, for mpich-window-base-rounded.
//
// MPICH registers a window's memory with UCX, asks where the registration starts, and takes that for the
// window's base. While a window is being made, the answer is the address that MPICH gave.
#include <cstddef>
#include <utility>

#include "mends.hpp"

namespace shim {
namespace {

constexpr std::string_view mend = "exact-base";

// ucp_mem_map_params_t and ucp_mem_attr_t both begin like this, and bit 0 says that the address is there.
struct Range {
    std::uint64_t fields;
    Word address;
    std::size_t length;
};

struct Registration {
    bool is_for_a_window;
    Word address;
};

__attribute__((tls_model("initial-exec"))) thread_local Registration current;

}  // namespace

void set_making_a_window(bool making) { current = {making && needs<mend>(), 0}; }

void note_registration(const void* parameters) {
    const auto* asked = static_cast<const Range*>(parameters);
    current.address = current.is_for_a_window && (asked->fields & 1U) != 0 ? asked->address : 0;
}

void correct_registration(void* attributes) {
    constexpr std::uint64_t address_and_length = 3;
    const Word asked = std::exchange(current.address, 0);
    auto* const answer = static_cast<Range*>(attributes);
    if (asked != 0 && (answer->fields & address_and_length) == address_and_length &&
        asked > answer->address && asked - answer->address <= answer->length) {
        count(mend);
        answer->length -= asked - answer->address;
        answer->address = asked;
    }
}

}  // namespace shim
