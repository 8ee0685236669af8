// For a mend that counts by itself, and for what it cannot cure within its rules.
#pragma once

#include "core/mend.hpp"

namespace shim {

// Counts the current call, as `expose` does, but as one that stays uncured unless it `is_cured`.
template <typename M>
void expose_as(std::string_view defect, bool is_cured) {
    if (switch_of<M>() != Switch::cures) {
        count_exposure(defect, is_cured && is_on<M>(), describe_current_call);
    }
}

// A guarded process also says so on stderr, once for each mend. `where` is a file's name, or "a window".
template <typename M>
void tell(std::string_view defect, std::string_view where, std::string_view consequence) {
    static std::atomic<bool> has_told{false};
    expose_as<M>(defect, false);
    if (is_on<M>()) {
        count(M::name);
    }
    if (is_on<M>() && !has_told.exchange(true)) {
        warn({"cannot cure ", defect, " in ", where, ": ", consequence, ". See `rmaguard explain ", defect,
              "`"});
    }
}

}  // namespace shim
