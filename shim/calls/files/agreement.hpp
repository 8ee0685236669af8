// How the ranks of a file learn of each other's losses. Both calls are collective.
#pragma once

#include "watched_files.hpp"

namespace shim {

// That of the lowest rank that has one.
Loss agreed_loss(WatchedFile& file);

// Counts one collective write, and gives the same answer on every rank. Agreeing costs as much as a write of
// some kilobytes, so in a long stream of quick writes the ranks agree only about once in a millisecond.
bool is_time_to_agree(WatchedFile& file);

}  // namespace shim
