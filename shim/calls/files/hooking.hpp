// What the files of hooks share.
#pragma once

#include <list.hpp>  // the family's, and not the one beside this file

#include "core/wrap.hpp"

namespace shim {

// One mend that is awake needs every hook, since they all keep the record of a file.
inline bool watches_files() { return AnyAwake<FILE_MENDS>::holds(); }

// A program may define the reads of libc itself, as a tracer that is linked in does, and go from there
// straight to the kernel. This makes the MPI's own reads come to our hooks first.
void get_ahead_of_other_reads();

}  // namespace shim
