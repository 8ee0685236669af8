#include "core/telling.hpp"

namespace shim {

void say_uncured(std::string_view defect, Subject subject, std::string_view consequence,
                 Certainty certainty) {
    const KeepErrno keep_errno;
    ShortText where;
    add_subject(where, subject);
    warn({"cannot cure ", defect, " in ", where.c_str(),
          certainty == Certainty::seen ? " (seen to go wrong): " : " (could go wrong): ", consequence,
          ". See `rmaguard explain ", defect, "`"});
}

}  // namespace shim
