// Mends that should be on, and cannot be, say so. `run --require-guard` then fails, the report on a job no
// longer calls it clean, and `check` repeats the line.
#pragma once

#include "core/library.hpp"

namespace shim {

// The text follows "goes on without ", as in "the mends of files, since their back end is not known". Each
// text is said once by a process, and once by a whole job for which `rmaguard run` waits.
void say_standing_aside(std::string_view what_and_why);

// For what every rank of a communicator finds: only the first says it.
void say_standing_aside(MPI_Comm communicator, std::string_view what_and_why);

// For what every rank of the job finds.
void say_job_stands_aside(std::string_view what_and_why);

}  // namespace shim
