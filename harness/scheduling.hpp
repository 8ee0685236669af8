// What the scheduler says of another process, which tells one that waits from one that is slow.
#pragma once

namespace harness {

// Whether any thread of a process wants a core or waits for a disk.
bool is_busy(int process);

// How much a process's main thread has run. Where the kernel does not say, each look counts as a turn.
struct Turns {
    long long nanoseconds = 0;
    long long count = 0;
};

Turns turns_of(int process);

}  // namespace harness
