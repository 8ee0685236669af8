// Every read and write of the standard, chosen by a step.
#pragma once

#include <mpi.h>

#include "program.hpp"

namespace harness::files {

struct Transfer {
    MPI_File file;
    MPI_Offset offset;  // unless the step uses a pointer
    void* buffer;
    int count;
    MPI_Datatype type;
};

// Makes the step's call, and that which completes it. Gives the first error code.
int carry_out(const Step& step, const Transfer& transfer, MPI_Status& status);

}  // namespace harness::files
