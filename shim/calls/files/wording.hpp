// How a loss is put into words, and into an error code.
#pragma once

#include "files/loss.hpp"
#include "files/open_files.hpp"

namespace shim {

// One line on stderr for each file, since errors on files return by default, and many programs never look.
void say_once(OpenFile& file, const Loss& loss);

// Under Open MPI the same sentence is the error's string.
int error_code_for(OpenFile& file, const Loss& loss);

// Calls the file's error handler, and gives the code to return.
inline int raise_on(const OpenFile& file, int code) {
    REAL(File_call_errhandler)(file.handle, code);
    return code;
}

}  // namespace shim
