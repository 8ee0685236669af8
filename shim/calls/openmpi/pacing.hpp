// Runs the progress engine for a program that polls, at a cost that it cannot notice.
#pragma once

#include <algorithm>

#include "openmpi/abi/internals.hpp"
#include "runtime/kernel.hpp"
#include "runtime/per_thread.hpp"

namespace shim {

// A tight loop has it run once in many polls, and a loop that sleeps or computes at every poll.
class PacedProgress {
public:
    static bool count_poll(bool is_one = true) { return (polls_left -= static_cast<int>(is_one)) < 0; }
    static bool is_due() { return polls_left < 0; }

    // For a job that is only observed: the next poll is due again.
    static void pass() { polls_left = 0; }

    static void run() {
        constexpr std::uint64_t nanoseconds_apart = 100'000;
        constexpr int longest_stride = 1024;
        const std::uint64_t now = kernel::nanoseconds(CLOCK_MONOTONIC);
        stride = now - last_run < nanoseconds_apart ? std::min(2 * stride + 1, longest_stride) : stride / 4;
        polls_left = stride;
        last_run = now;
        make_progress();
    }

private:
    static inline PER_THREAD int polls_left = 0;
    static inline PER_THREAD int stride = 0;
    static inline PER_THREAD std::uint64_t last_run = 0;
};

}  // namespace shim
