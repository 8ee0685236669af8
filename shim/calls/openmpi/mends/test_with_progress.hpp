// Runs the progress engine in `MPI_Win_test`: at every call of a slow loop, and once in up to 1,024 calls of
// a tight one.
//
// osc/sm's MPI_Win_test does not run the progress engine, as those of the other components do. Now and then
// it does here. It sends nothing.
#pragma once

#include "openmpi/calls.hpp"
#include "openmpi/pacing.hpp"

namespace shim {

struct TestWithProgress : Mend {
    static constexpr std::string_view name = "test-with-progress";
    static constexpr unsigned windows = osc::sm | osc::lone;

    static bool concerns(const Test& /*call*/) { return PacedProgress::count_poll(); }
    static bool triggers(const Test& /*call*/) { return PacedProgress::is_due(); }

    static int act(const Test& call, Rest<Test> rest) {
        PacedProgress::run();
        return rest(call);
    }

    static bool exposes(const Test& /*call*/) {
        if (!is_on<TestWithProgress>()) {
            PacedProgress::pass();
        }
        return true;
    }
};

}  // namespace shim
