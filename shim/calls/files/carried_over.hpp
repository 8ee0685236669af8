// The switches of the file mends, which are not yet in the families' lists.
#pragma once

#include "core/library.hpp"

namespace shim {

template <const std::string_view& mend>
bool needs() {
    return asked_once([] { return is_needed(mend); });
}

inline bool whole_job_is_guarded() {
    return asked_once([] { return number_in("RMAGUARD_WHOLE_JOB", 0) == 1; });
}

}  // namespace shim
