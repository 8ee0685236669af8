// A case passes only if it reached what it tests. Whatever the library may never get to is a goal: the
// runner gives no pass while a rank has declared one that no rank has reached.
#pragma once

#include <string>
#include <utility>

#include "journal.hpp"

namespace harness {

class Goal {
public:
    // Missing it is the case's own fault, so the verdict is `broken`. The reason says what never happened.
    static Goal required(std::string reason) { return {"broken", std::move(reason)}; }

    // A correct library may never get there, so the verdict is `unsupported`.
    static Goal if_supported(std::string reason) { return {"unsupported", std::move(reason)}; }

    // For an Interception that only delays or shields calls, and so has nothing to prove.
    static Goal none() { return {}; }

    void reach_if(bool condition) const {
        if (condition && !reason_.empty()) {
            record("reached", reason_);
        }
    }

    void reach() const { reach_if(true); }

private:
    Goal() = default;
    Goal(const char* verdict, std::string reason) : reason_(std::move(reason)) {
        record("goal", text(verdict, '\t', reason_));
    }

    std::string reason_;
};

}  // namespace harness
