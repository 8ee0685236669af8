// Judges what the ranks saw of the cells that they contended for.
#pragma once

#include "model.hpp"

namespace explore {

// One outcome of each contest, end to end: what this rank saw, and in C where, or else zero.
using Shares = std::vector<Spelled<Value>>;

// Collective over the world. Gives what is wrong with the outcomes of this rank's cells.
std::string objection_to(const Shares& shares, const std::vector<Contest>& contests, const Step& epoch,
                         const ElementType& type, int rank);

}  // namespace explore
