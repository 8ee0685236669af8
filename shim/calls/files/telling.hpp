// For what a mend cannot cure within its rules, and for a job that has lost data.
#pragma once

#include <initializer_list>

#include "files/file.hpp"

namespace shim {

// Counts the current call, as `expose` does, but as one that stays uncured unless it `is_cured`.
template <typename M>
void expose_as(std::string_view defect, bool is_cured) {
    if (switch_of<M>() != Switch::cures) {
        count_exposure(defect, is_cured && is_on<M>(), describe_current_call);
    }
}

// A guarded process also says so on stderr, once for each mend.
template <typename M>
void tell(std::string_view defect, const File& file, std::string_view consequence) {
    static std::atomic<bool> has_told{false};
    expose_as<M>(defect, false);
    if (is_on<M>()) {
        count(M::name);
    }
    if (is_on<M>() && !has_told.exchange(true)) {
        warn({"cannot cure ", defect, " in ", file.name(), ": ", consequence, ". See `rmaguard explain ",
              defect, "`"});
    }
}

}  // namespace shim
