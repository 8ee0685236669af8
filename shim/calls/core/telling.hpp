// For a mend that counts by itself, and for what it cannot cure within its rules.
#pragma once

#include "core/mend.hpp"

namespace shim {

// Counts the current call, as `expose` does, but as one that stays uncured unless it `is_cured`.
template <typename M>
void expose_as(std::string_view defect, Subject subject, bool is_cured, Certainty certainty = M::certainty) {
    if (switch_of<M>() != Switch::cures && !is_quiet(subject.path)) {
        count_exposure({defect, is_cured && is_on<M>(), certainty, is_on<M>()},
                       [&](FirstCall& first) { describe_current_call(first, subject); });
    }
}

void say_uncured(std::string_view defect, Subject subject, std::string_view consequence, Certainty certainty);

// A guarded process also says so on stderr, once for each mend.
template <typename M>
void tell(std::string_view defect, Subject subject, std::string_view consequence,
          Certainty certainty = M::certainty) {
    static std::atomic<bool> has_told{false};
    expose_as<M>(defect, subject, false, certainty);
    if (is_on<M>()) {
        count(M::name);
    }
    if (is_on<M>() && !has_told && !is_quiet(subject.path) && !has_told.exchange(true)) {
        say_uncured(defect, subject, consequence, certainty);
    }
}

}  // namespace shim
