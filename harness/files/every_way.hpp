// Every read and write of the standard, chosen by a step.
#pragma once

#include "program.hpp"

namespace harness::files {

struct Transfer {
    Spelled<MPI_File> file;
    MPI_Offset offset;  // unless the step uses a pointer
    Spelled<void*> buffer;
    int count;
    Spelled<MPI_Datatype> type;
    Spelled<MPI_Status*> status;
};

struct Outcome {
    const char* call;  // the one that starts it, as in "MPI_File_iwrite_at"
    int code;          // the first error
};

// Makes the step's call, and that which completes it.
Outcome carry_out(const Step& step, const Transfer& transfer);

}  // namespace harness::files
