// The record of the segments that this launch created outside its private directory. The runner counts
// and removes no others.
#pragma once

namespace injector {

// Whether creating `path` now would add a file that the ledger must know.
bool is_new_shared_file(const char* path);

void record_file(const char* path, int descriptor);
void record_sysv(int identifier, int mode);

// Appends one line to the file `name` in the launch's report directory.
void append_line(const char* name, const char* format, ...) __attribute__((format(printf, 2, 3)));

}  // namespace injector
