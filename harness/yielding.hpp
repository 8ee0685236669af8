// MPICH spins while it waits. With more ranks than cores each message then costs a whole time slice, and
// a window takes 200 times as long to make. When the runner sets RMAGUARD_YIELD, a waiting rank gives way.
#pragma once

namespace harness {

void start_yielding();
void stop_yielding();

}  // namespace harness
