// For `rmaguard run --require-guard`: a rank that has started MPI under both libraries adds a byte to the
// file SIZE.RANK, in the private directory that `run` names.
#pragma once

namespace shim {

void answer_roll_call();

}  // namespace shim
