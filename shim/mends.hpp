// The mends, one file each. hooks.cpp shows where each one acts.
#pragma once

#include "text.hpp"

namespace shim {

// unique_names.cpp: writes the name to use in place of `path`, or returns false to keep it.
bool make_unique_name(const char* path, Text& unique);

// tolerate_enoent.cpp: whether an unlink of `path` that failed with ENOENT counts as done.
bool tolerate_enoent(const char* path);

// teardown_gate.cpp
void enter_gate(const char* created_segment);
void pass_gate(const char* unlinked_path);

}  // namespace shim
