#pragma once

#include "files/mends/report_lost_writes.hpp"
#include "files/system_calls.hpp"

namespace shim {

// It sits below the mends, which take the failure for themselves.
struct CloseErrorLost : Watch {
    static constexpr std::string_view name = "close-error-lost";

    static bool is_cured() { return is_on<ReportLostWrites>(); }
    static bool concerns(const SystemClose& /*closing*/) { return current_call.step == Step::close; }

    static int follow(const SystemClose& closing, Rest<SystemClose> rest) {
        const int result = rest(closing);
        if (result != 0 && concerns(closing) && current_call.failure) {
            expose<CloseErrorLost>(closing);
        }
        return result;
    }
};

}  // namespace shim
