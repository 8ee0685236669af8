// Makes UCX report the exact address that MPICH registered, which MPICH takes for the window's base.
//
// MPICH registers a window's memory with UCX, asks where the registration starts, and takes that for the
// window's base. While a window is being made, the answer is the address that MPICH gave.
#pragma once

#include <cstddef>
#include <utility>

#include "mpich/calls.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

struct ExactBase : Mend {
    static constexpr std::string_view name = "exact-base";

    static int follow(const Creation& call, Rest<Creation> rest) {
        is_making_a_window = true;
        const int code = rest(call);
        is_making_a_window = false;
        registered = 0;
        return code;
    }

    static bool concerns(const UcxRegistration& /*call*/) { return is_making_a_window; }

    static signed char follow(const UcxRegistration& call, Rest<UcxRegistration> rest) {
        const auto* asked = static_cast<const Range*>(call.parameters);
        registered = is_making_a_window && (asked->fields & 1U) != 0 ? asked->address : 0;
        return rest(call);
    }

    static bool concerns(const UcxQuery& /*call*/) { return registered != 0; }

    static signed char follow(const UcxQuery& call, Rest<UcxQuery> rest) {
        constexpr std::uint64_t address_and_length = 3;
        const Word asked = std::exchange(registered, 0);
        const signed char status = rest(call);
        auto* const answer = static_cast<Range*>(call.attributes);
        if (status == 0 && (answer->fields & address_and_length) == address_and_length &&
            asked > answer->address && asked - answer->address <= answer->length) {
            expose<ExactBase>(call);
            if (is_on<ExactBase>()) {
                count(name);
                answer->length -= asked - answer->address;
                answer->address = asked;
            }
        }
        return status;
    }

private:
    // ucp_mem_map_params_t and ucp_mem_attr_t both begin like this, and bit 0 says that the address is there.
    struct Range {
        std::uint64_t fields;
        Word address;
        std::size_t length;
    };

    static inline PER_THREAD bool is_making_a_window = false;
    static inline PER_THREAD Word registered = 0;
};

}  // namespace shim
