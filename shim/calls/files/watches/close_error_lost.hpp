#pragma once

#include "files/system_calls.hpp"

namespace shim {

// An error from the close brings no data back, so it never counts as cured.
struct CloseErrorLost : Watch {
    static constexpr std::string_view name = "close-error-lost";
    static constexpr Certainty certainty = Certainty::seen;

    static void note(const CloseFailure& failure) { expose<CloseErrorLost>(failure); }
};

}  // namespace shim
